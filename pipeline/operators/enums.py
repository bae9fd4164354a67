"""DALI's enumerations, with its names and numbers."""

import enum
from typing import Any

import numpy as np

from dalliance.pipeline.operators.storable import storable


@storable("data_type")
class DALIDataType(enum.Enum):
    """An element type. NumPy takes it wherever it takes a dtype."""

    UINT8 = 0
    UINT16 = 1
    UINT32 = 2
    UINT64 = 3
    INT8 = 4
    INT16 = 5
    INT32 = 6
    INT64 = 7
    FLOAT16 = 8
    FLOAT = 9
    FLOAT64 = 10
    BOOL = 11

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("float32" if self.name == "FLOAT" else self.name.lower())

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, np.dtype) and other == self.dtype)

    def __hash__(self) -> int:
        return hash(self.dtype)


def to_dali_type(framework_type: Any) -> DALIDataType:
    """Return the member of `types` for a NumPy or PyTorch dtype."""
    is_torch = type(framework_type).__module__ == "torch"
    dtype = np.dtype(str(framework_type).removeprefix("torch.") if is_torch else framework_type)
    for member in DALIDataType:
        if member == dtype:
            return member
    raise TypeError(f"samples cannot have the type {dtype}")


@storable("image_type")
class DALIImageType(enum.Enum):
    """A colour space."""

    RGB = 0
    BGR = 1
    GRAY = 2
    YCbCr = 3
    ANY_DATA = 4


@storable("interp_type")
class DALIInterpType(enum.IntEnum):
    """An interpolation filter. It is an integer, so that a node can choose one for each sample."""

    INTERP_NN = 0
    INTERP_LINEAR = 1
    INTERP_CUBIC = 2
    INTERP_LANCZOS3 = 3
    INTERP_TRIANGULAR = 4
    INTERP_GAUSSIAN = 5
    INTERP_AREA = 6
    """OpenCV's `INTER_AREA`, which DALI does not have."""
