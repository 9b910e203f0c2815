"""The editor for a plugin's code."""
