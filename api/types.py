"""Element types, colour spaces, filters and constants, named as in DALI."""

from dalliance.augment.tensors.constants import constant as _constant
from dalliance.pipeline.operators.enums import DALIDataType, DALIImageType, DALIInterpType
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
NCHW, NHWC = "CHW", "HWC"
Constant = _constant
