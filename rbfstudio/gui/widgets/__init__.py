"""Widgets, colours and markers that several panels share."""
