"""Inferring what a table's cells and columns mean: their kinds, missing values, labels and roles."""
