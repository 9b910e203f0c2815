"""The `auto` preset: search for the most accurate network that a fixed amount of work can find.

`search` is the entry point. It gives each target a `problem`, and runs these stages on it:

1. `outliers` sets mistyped rows aside, `target_scale` may take a logarithm, and `input_selection` drops idle inputs.
2. `portfolio` trains `candidates` of four kinds: `linear`, `kriged` (by `kriging`), `refined` and `solved`.
3. `stacking` weighs them by their predictions for rows that they did not learn from.
4. `distillation` fits one small network to that blend, at `synthetic` points.
5. `intervals` collects its held-out errors and, for an experiment, `draws` from the posterior.

`input_maps` holds the inputs' curves, and `placement` finds centres that are not training rows.
"""
