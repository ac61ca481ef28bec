"""What surrounds every page: the frame, links, a visitor's state and the bridge to the browser."""
