import numpy as np

from dalliance import fn, types
from tests.catalog import Case
from tests.running import pictures, tensors

CASES = [
    Case(
        "cast",
        lambda x: [fn.cast(x, dtype=dtype) for dtype in (types.INT8, types.FLOAT16, types.UINT64)],
        lambda dtype: [tensors(dtype)],
        dtypes=(np.float32, np.float16, np.float64, np.uint8, np.int16, np.int64),
    ),
    Case("copy", fn.copy, lambda: [pictures()]),
]
