"""From a dataset and a recipe to a model. `pipeline` is the entry point."""
