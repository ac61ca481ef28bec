"""The server around the pages: its options for each host, its routes, and whom it answers."""
