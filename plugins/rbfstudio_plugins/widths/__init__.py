"""Width rules: how far each unit reaches."""
