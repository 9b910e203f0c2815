"""A model as formulas, which every export format prints in its own language."""
