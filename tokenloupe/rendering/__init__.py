"""From a result to a view model, and from that to a drawing, a table or a CSV file."""
