"""Changing single units of a trained network, and solving for the weights again."""
