"""Basis functions: a unit's activation at r = distance / width."""
