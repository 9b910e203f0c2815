"""The pictures of the README and the manual, taken of the real window."""
