"""The Best settings panel, which asks the model for the inputs that best meet a goal."""
