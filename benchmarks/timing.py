"""What the benchmarks share."""

import timeit


def seconds(work, repeat=4):
    """The best of `repeat` runs, after one to warm up."""
    work()
    return min(timeit.repeat(work, number=1, repeat=repeat))
