"""Solvers: the weights from the units to the outputs."""
