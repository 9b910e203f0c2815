"""Parsers that run in a child process, because a damaged file can crash them."""
