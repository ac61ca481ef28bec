"""What everything else is built on: a loaded tokenizer, settings, rows, errors, limits and worker processes."""
