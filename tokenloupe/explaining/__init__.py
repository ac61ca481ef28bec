"""Say why a result is what it is."""
