"""Training, which turns a dataset and a recipe into a model. `pipeline` is the entry point."""
