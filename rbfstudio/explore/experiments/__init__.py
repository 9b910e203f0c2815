"""Design of experiments: a space-filling plan to start from, and the next runs by Bayesian optimisation."""
