"""Turn messages into rows: read them, render the chat template, and label the replies."""
