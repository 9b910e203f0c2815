from rbfstudio import Array, basis


@basis
def cubic(r: Array, r2: Array) -> Array:
    """Gives a smooth surface, with no width to tune. With one input it is the cubic spline.

    φ(r) = r³
    """
    return r * r2
