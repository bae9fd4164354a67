"""Arithmetic on the host for stacks of affine matrices, each of n rows and n + 1 columns."""

import numpy as np

from dalliance.kernels.batch import Array


def cos_sin(degrees: Array) -> tuple[Array, Array]:
    """Return the cosine and sine, which are exact at right angles."""
    radians = np.radians(np.fmod(degrees, 360, dtype=np.float64))
    both = np.array([np.cos(radians), np.sin(radians)])
    both[np.abs(both) < 1e-14] = 0
    return both[0], both[1]


def inverted(matrices: Array, purpose: str) -> Array:
    """Invert (count, 2, 3) matrices. `purpose` tells the user why that was needed."""
    a, b, x, c, d, y = matrices.reshape(-1, 6).T
    with np.errstate(all="ignore"):
        inverse = np.array([d, -b, b * y - d * x, -c, a, c * x - a * y]) / (a * d - b * c)
    if not np.isfinite(inverse).all():
        culprit = matrices[np.isfinite(inverse).all(axis=0).argmin()].tolist()
        raise ValueError(f"the matrix {culprit} has no inverse, which is needed {purpose}")
    result: Array = inverse.T.reshape(-1, 2, 3)
    return result
