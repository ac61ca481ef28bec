"""Rules for one kind of input: a conversation, a completion, or given IDs."""
