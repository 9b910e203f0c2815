from rbfstudio import Array, basis


@basis
def cubic(r: Array, r2: Array) -> Array:
    """A smooth spline with no width to tune; with one input, the cubic spline.

    φ(r) = r³
    """
    return r * r2
