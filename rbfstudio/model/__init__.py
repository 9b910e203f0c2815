"""From a table and a recipe to a model: presets, scores, what plots show, and the .rbf file."""
