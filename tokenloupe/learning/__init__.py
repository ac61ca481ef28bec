"""The course: lesson files, the figures that they ask the tokenizer for, and their exercises."""
