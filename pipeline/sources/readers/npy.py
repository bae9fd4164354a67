"""Views the bytes of a .npy file as its array. Nothing is ever unpickled."""

import functools
import io
import math
import tokenize

import numpy as np

from dalliance.kernels.batch import ELEMENT_TYPES, Array, DType

_MAGIC = b"\x93NUMPY"
_HEADER_LIMIT = 10_000  # bytes; NumPy's own


@functools.lru_cache(maxsize=4096)
def _parsed(header: bytes) -> tuple[tuple[int, ...], bool, DType]:
    """Return the shape, whether the order is Fortran's, and the dtype."""
    formats = np.lib.format
    read = formats.read_array_header_1_0 if header[6] == 1 else formats.read_array_header_2_0
    try:
        shape, fortran, dtype = read(io.BytesIO(header[8:]))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, tokenize.TokenError):
        raise ValueError("its header is damaged") from None
    if min(shape, default=0) < 0:
        raise ValueError("its header is damaged")
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which are never loaded")
    if dtype.newbyteorder("=") not in ELEMENT_TYPES:
        raise ValueError(f"it holds {dtype}, and not booleans, integers or floats")
    return shape, fortran, dtype


def view_npy(data: Array) -> Array:
    """Return the array in a file's uint8 contents, or raise a ValueError that says why not."""
    start = data[:12].tobytes()
    if start.startswith(b"PK"):
        raise ValueError("it is a .npz archive; save each array with numpy.save")
    if len(start) < 12 or not start.startswith(_MAGIC) or start[6] not in (1, 2, 3):
        raise ValueError("it is not a .npy file" if start else "it is empty")
    text = 10 if start[6] == 1 else 12
    end = text + int.from_bytes(start[8:text], "little")
    if end > min(len(data), _HEADER_LIMIT):
        raise ValueError("its header is damaged")
    shape, fortran, dtype = _parsed(data[:end].tobytes())
    needed = end + math.prod(shape) * dtype.itemsize
    if len(data) < needed:
        raise ValueError(f"it is truncated: it has {len(data):,} bytes, and {needed:,} are needed")
    return np.ndarray(shape, dtype, data, end, order="F" if fortran else "C")
