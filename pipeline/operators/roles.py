"""The values of `Batch.role`: what tells a geometric operator how to move a batch.

A batch without a role is a picture. Selecting, merging, uploading and pointwise operators pass a
role on.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from dalliance.kernels.batch import Array, DType

BoxFormat: TypeAlias = Literal["ltrb", "xywh", "cxcywh"]
"""Left, top, right, bottom; left, top, width, height; or the centre, width and height."""


@dataclass(frozen=True)
class Mask:
    """Label values for each pixel, which are never interpolated or normalised."""

    fill: float = 0
    """The label of pixels that padding or a warp adds."""

    def fill_for(self, dtype: DType) -> Array:
        """Return the fill in the shape (1, 1), if a mask of this type can hold it."""
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            if not limits.min <= self.fill <= limits.max or self.fill % 1:
                raise ValueError(f"a mask of {dtype} cannot hold its fill_value {self.fill:g}")
        return np.full((1, 1), self.fill, np.float64)


@dataclass(frozen=True)
class Boxes:
    """A row of four numbers for each box."""

    format: BoxFormat
    relative: bool
    """Whether the unit is the picture's width and height, not the pixel."""
    labelled: bool = False
    """Whether labels belong to them, which must be at hand wherever a box may drop out."""


@dataclass(frozen=True)
class Labels:
    """A row for each box, which drops out with its box."""


MASK, LABELS = Mask(), Labels()
