"""The numerical methods of the `auto` preset: gradient descent, Gaussian processes and forward selection."""
