"""From messages to rows: read them, render the template, and label the replies."""
