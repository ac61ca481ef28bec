"""The course: lesson files, the measurements that they ask the tokenizer for, and their exercises."""
