"""Where tokenizers, or texts, differ."""
