"""What matters: the Sobol shares of the inputs and their pairs, and the surface of any pair."""
