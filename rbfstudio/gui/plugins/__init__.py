"""The plugins in the window: their list, their editor and the basis bench."""
