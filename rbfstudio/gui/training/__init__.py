"""The training panel, which edits the recipe."""
