"""An audit's result, and the statistics that follow from it for any max length."""
