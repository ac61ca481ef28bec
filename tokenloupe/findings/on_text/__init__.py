"""Rules that read the text behind the tokens."""
