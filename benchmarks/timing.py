"""What the benchmarks share."""

import timeit


def seconds(work, repeat=4, budget=float("inf")):
    """The best of `repeat` runs, after one to warm up. One that takes more than `budget` seconds is not repeated."""
    first = timeit.timeit(work, number=1)
    return first if first > budget else min(timeit.repeat(work, number=1, repeat=repeat))
