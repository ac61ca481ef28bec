"""Fit a vocabulary on training texts, and see how it does on others."""
