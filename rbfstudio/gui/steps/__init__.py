"""Stepping through a run: the player, its bar, and the list of steps."""
