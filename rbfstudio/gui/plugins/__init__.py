"""Plugins in the window: the Plugins tab, the workshop with its editor and bench, hot reloading and the watchdog."""
