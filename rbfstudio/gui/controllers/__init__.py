"""The state and the background jobs that the widgets observe and act on. Nothing here draws."""
