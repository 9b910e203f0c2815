"""Clustering methods: where the centres go."""
