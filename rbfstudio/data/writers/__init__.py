"""Writing files safely, and writing tables."""
