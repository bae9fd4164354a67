"""Element types, colour spaces, filters and constants, named as in DALI."""

from typing import Any

import numpy as np

from dalliance.pipeline import operator as _operator
from dalliance.pipeline.enums import DALIDataType, DALIImageType, DALIInterpType
from dalliance.pipeline.external import BatchInfo as BatchInfo
from dalliance.pipeline.external import SampleInfo as SampleInfo
from dalliance.pipeline.node import DataNode

UINT8, UINT16, UINT32, UINT64, INT8, INT16, INT32, INT64, FLOAT16, FLOAT, FLOAT64, BOOL = (
    DALIDataType
)
RGB, BGR, GRAY, YCbCr, ANY_DATA = DALIImageType
INTERP_NN, INTERP_LINEAR, INTERP_CUBIC, INTERP_LANCZOS3, INTERP_TRIANGULAR, INTERP_GAUSSIAN = (
    DALIInterpType
)
NCHW, NHWC = "CHW", "HWC"


def Constant(
    value: Any,
    dtype: Any = None,
    shape: Any = None,
    layout: str | None = None,
    device: Any = None,
) -> DataNode:
    """Return a node that gives `value` for every sample, spread or reshaped to `shape`."""
    value = value if dtype is None else np.asarray(value, np.dtype(dtype))
    array = _operator.Constant(value=value).value
    if shape is not None:
        array = np.full(shape, array.flat[0]) if array.size == 1 else array.reshape(shape)
    node: DataNode = _operator.Constant(value=array, layout=layout or "", device=device)()
    return node
