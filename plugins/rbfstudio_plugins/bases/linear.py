from rbfstudio import Array, basis


@basis
def linear(r: Array) -> Array:
    """The distance itself; with one input, straight lines from centre to centre.

    φ(r) = r
    """
    return r
