"""Checkpoints on the Hugging Face Hub: their addresses, their files in the cache, and why a download failed."""

from tokenloupe.core.errors import TokenloupeError


class HubUnreachableError(TokenloupeError):
    """The Hub, or OpenAI's server, gave no answer, as opposed to saying no."""
