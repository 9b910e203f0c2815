"""The NumPy engine: arrays and callables in, arrays out."""
