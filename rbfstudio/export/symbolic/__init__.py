"""A model's forward pass as symbolic formulas, which each export format translates into its own language."""
