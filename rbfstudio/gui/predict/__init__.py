"""The Predict page, with its panels for a typed row and for a file."""
