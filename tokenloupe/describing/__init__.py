"""What is in a tokenizer: the facts that a model relies on, and its vocabulary."""
