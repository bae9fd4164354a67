"""Small volumes and clips in any layout."""

import numpy as np

EXTENTS = ({"F": 3, "D": 9, "H": 12, "W": 35}, {"F": 3, "D": 8, "H": 15, "W": 11})


def volumes(layout, dtype=np.float32, channels=3):
    """Return two samples of different sizes, with levels from 0 to 255."""
    rng = np.random.default_rng(0)
    shapes = [[sizes.get(name, channels) for name in layout] for sizes in EXTENTS]
    return [rng.integers(0, 256, shape).astype(dtype) for shape in shapes]


def cut(x, layout, **slices):
    return x[tuple(slices.get(name, slice(None)) for name in layout)]
