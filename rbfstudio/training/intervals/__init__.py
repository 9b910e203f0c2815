"""Fit a network's prediction intervals to its errors on rows that it did not learn from.

`held_out` finds those errors for a network that was trained in stages, and `auto/intervals.py` for one of `auto`.
`fitting` turns them into `Intervals`, with the target's `limits`, a model of the `noise`, and conformal `quantiles`.
"""
