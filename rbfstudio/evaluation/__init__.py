"""Measuring how good a model is: splits, metrics, cross-validation, baselines, sweeps and diagnoses."""
