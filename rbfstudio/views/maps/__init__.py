"""The map of a network over one or two inputs: its plane, its slice, its surface and the lines drawn on it."""
