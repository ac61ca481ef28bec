"""Rules that need only the rows and the settings, so that they serve IDs from anywhere."""
