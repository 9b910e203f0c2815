"""The `auto` preset: the most accurate network that a budget of work can find.

1. `inputs` chooses the scaling, and learns which inputs matter.
2. `members` starts several small networks that share a projection, and refines them by gradient.
3. `blending` solves one more layer in the metric that they learned, averages the two, and thins the result.
"""
