"""Improving a network by gradient descent, and pruning it afterwards."""
