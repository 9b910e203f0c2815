"""The panels that predict a file or a typed row."""
