"""The controls for playing a training run back."""
