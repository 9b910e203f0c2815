from rbfstudio import Array, basis


@basis
def linear(r: Array) -> Array:
    """The distance itself, with no width to tune. With one input it draws straight lines between the centres.

    φ(r) = r
    """
    return r
