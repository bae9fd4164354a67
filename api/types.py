"""Element types, colour spaces, filters and constants, named as in DALI."""

from typing import Any as _Any

import numpy as _np

from dalliance.augment.tensors.constants import constant as _constant
from dalliance.pipeline.operators.enums import DALIDataType, DALIImageType, DALIInterpType
from dalliance.pipeline.operators.enums import to_dali_type as to_dali_type
from dalliance.pipeline.ported import CPU_ONLY_DEVICE_ID as CPU_ONLY_DEVICE_ID
from dalliance.pipeline.sources.external_feeds import BatchInfo as BatchInfo
from dalliance.pipeline.sources.external_feeds import SampleInfo as SampleInfo

UINT8, UINT16, UINT32, UINT64, INT8, INT16, INT32, INT64, FLOAT16, FLOAT, FLOAT64, BOOL = (
    DALIDataType
)
RGB, BGR, GRAY, YCbCr, ANY_DATA = DALIImageType
(
    INTERP_NN, INTERP_LINEAR, INTERP_CUBIC, INTERP_LANCZOS3, INTERP_TRIANGULAR, INTERP_GAUSSIAN,
    INTERP_AREA,
) = DALIInterpType  # fmt: skip
NCHW, NHWC, NFCHW, NFHWC, SAME = "CHW", "HWC", "FCHW", "FHWC", ""
NO_TYPE = None
TensorLayout = str
Constant = _constant


def ScalarConstant(value: _Any, dtype: _Any = None) -> _Any:
    """Return `Constant(value, dtype)` for one number."""
    if _np.ndim(value):
        raise TypeError(f"a ScalarConstant is one number, not {value!r}")
    return _constant(value, dtype)


def ConstantNode(device: _Any, value: _Any, dtype: _Any, shape: _Any, layout: _Any) -> _Any:
    """`Constant`, with its arguments in another order."""
    return _constant(value, dtype, shape, layout, device)


def to_numpy_type(dali_type: _Any) -> type:
    """Return NumPy's scalar type for a member of `types`, or for a batch's `dtype`."""
    scalar_type: type = _np.dtype(dali_type).type
    return scalar_type
