"""Which condition a recording is in, and its quality measures."""
