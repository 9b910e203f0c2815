"""What a network does, in the table's words. It is measured on a sample of rows, and never read off the weights.

`inputs` measures each column's importance and curve. `rules` finds conditions such as `bmi above 30`, `effects` says
what the network or one unit does on the rows of a rule, and `bundles` gathers the units under such descriptions.
"""
