"""The `auto` preset: search for the most accurate network that a fixed amount of work can find.

`search` is the entry point. It runs these stages on a `problem`, which holds the standardised training rows:

1. `input_selection` estimates each input's relevance (ARD), and drops the inputs that do not help.
2. `ensemble_setup` initialises several small networks that share a projection, which Adam then refines.
3. `blending` fits one more network by ridge regression in the learned metric, averages the two, and prunes the result.

`unrefined` is the fallback for data on which gradient descent would only fit noise.
"""
