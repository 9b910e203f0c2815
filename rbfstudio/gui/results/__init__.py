"""The panels that show how good the model is."""
