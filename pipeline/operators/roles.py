"""Roles say what a sample holds, and rules say what an operator does with each role.

A sample without a role is a picture or a plain tensor.
"""

import enum
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from dalliance.kernels.batch import DType
from dalliance.kernels.plan.numbers import size_of
from dalliance.pipeline.operators.layout import sides
from dalliance.pipeline.operators.sample import Sample

BoxFormat: TypeAlias = Literal["ltrb", "xywh", "cxcywh"]
"""Left, top, right, bottom; left, top, width, height; or the centre, width and height."""


class Role(ABC):
    kind: ClassVar[str]
    """Its name in messages, and in an operator's `Rules`."""

    def fits(self, output: Sample) -> bool:
        """Whether a sample of this shape can have the role."""
        return output.ndim > 0

    def adapted(self, source: Sample, output: Sample) -> "Role | None":
        """Return the form that the role takes in an output which keeps it, if it has one."""
        return self

    @abstractmethod
    def is_kept(self, source: Sample, output: Sample) -> bool:
        """Whether the output has the source's shape, as far as that matters to the role."""


@dataclass(frozen=True)
class Mask(Role):
    """Label values for each pixel, which are never interpolated or normalised."""

    fill: float = 0
    """The label of pixels that padding or a warp adds."""

    kind = "mask"

    def fill_for(self, dtype: DType) -> float:
        """Return the fill, if a mask of this type can hold it."""
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            if not limits.min <= self.fill <= limits.max or self.fill % 1:
                raise ValueError(f"a mask of {dtype} cannot hold its fill_value {self.fill:.15g}")
        return float(self.fill)

    def is_kept(self, source: Sample, output: Sample) -> bool:
        if output.shape == source.shape:
            return True
        # The output may have gained or lost an axis, and with it the layout.
        wanted, shape = sides(source), output.shape
        return any(shape[axis : axis + 2] == wanted for axis in range(output.ndim - 1))


@dataclass(frozen=True)
class Instances(Mask):
    """A stack of masks (N, H, W), one for each box, which drops out with its box."""

    def adapted(self, source: Sample, output: Sample) -> Role:
        is_stack = output.ndim == 3 and output.layout in ("", "CHW")
        return self if is_stack else Mask(self.fill)

    def is_kept(self, source: Sample, output: Sample) -> bool:
        return super().is_kept(Sample(0, source.shape, source.dtype, "CHW"), output)


@dataclass(frozen=True)
class Boxes(Role):
    """A row of four numbers for each box."""

    format: BoxFormat
    relative: bool
    """Whether the unit is the picture's width and height, not the pixel."""
    labelled: bool = False
    """Whether labels belong to them, which must be at hand wherever a box may drop out."""
    masked: bool = False
    """The same for a stack of masks."""
    has_keypoints: bool = False
    """The same for keypoints."""
    further_labels: int = 0
    """How many more arrays of labels their source gave, such as areas, which must come too."""
    clip: bool = True
    """Whether geometric operators clip them to the picture."""

    kind = "boxes"

    def fits(self, output: Sample) -> bool:
        return output.ndim == 2 and bool(output.shape[1] == 4)

    def is_kept(self, source: Sample, output: Sample) -> bool:
        return self.fits(output) and bool(output.shape[0] == source.shape[0])


@dataclass(frozen=True)
class Labels(Role):
    """A row for each box, which drops out with its box."""

    kind = "labels"

    def is_kept(self, source: Sample, output: Sample) -> bool:
        return output.ndim >= source.ndim > 0 and bool(output.shape[0] == source.shape[0])


@dataclass(frozen=True)
class Keypoints(Role):
    """Rows of x, y and any further columns, in the shape (K, 2+) or (N, K, 2+).

    A third column is the point's visibility.
    """

    relative: bool
    """Whether the unit is the picture's width and height, not the pixel."""
    flip_pairs: tuple[tuple[int, int], ...] = ()
    """The points that change places in a mirror, such as the left and the right eye."""
    per_box: bool = False
    """Whether the first axis has an entry for each box, which drops out with its box."""

    kind = "keypoints"

    def fits(self, output: Sample) -> bool:
        if output.ndim not in (2, 3):
            return False
        return bool((output.shape[-1] >= 2) | (size_of(output.shape[:-1]) == 0))

    def adapted(self, source: Sample, output: Sample) -> Role | None:
        if output.ndim == source.ndim:
            return self
        # `points[0]` is one object's keypoints, but `points[..., 2]` is no keypoints.
        has_columns = source.ndim > 0 and output.shape[-1] == source.shape[-1]
        return replace(self, per_box=output.ndim == 3) if has_columns else None

    def is_kept(self, source: Sample, output: Sample) -> bool:
        return self.fits(output) and output.shape[:-1] == source.shape[:-1]


MASK, LABELS = Mask(), Labels()


class Rule(enum.Enum):
    """What an operator does with an input that has a role."""

    KEPT = enum.auto()
    """The result has the role if it keeps the input's shape: for a mask, the height and width."""
    SELECTED = enum.auto()
    """The operator only picks or reorders elements, so the result has the role if it can."""
    MOVED = enum.auto()
    """The operator moves the input with its picture, and each output has its input's role."""
    SPARED = enum.auto()
    """The operator is meant for pictures, so the input passes through unchanged."""
    SPARED_IN_LIST = enum.auto()
    """As `SPARED` in a list with a picture. Alone, the input counts as numbers and is `KEPT`."""
    DROPPED = enum.auto()
    """The result has no role."""
    REFUSED = enum.auto()
    """The call is an error."""
    ASSIGNED = enum.auto()
    """The operator's purpose is to give roles, so its outputs stay as it marks them."""


class Rules:
    """An operator's rule for each kind of role, such as `Rules(Rule.KEPT, boxes=Rule.DROPPED)`."""

    def __init__(self, others: Rule, **by_kind: Rule):
        self._others, self._by_kind = others, by_kind

    def __getitem__(self, role: Role) -> Rule:
        return self._by_kind.get(role.kind, self._others)


SPARES_ALL = Rules(Rule.SPARED)
SPARES_MASKS = Rules(Rule.SPARED_IN_LIST, mask=Rule.SPARED)
"""For operators such as noise, which also make sense on the numbers of boxes."""
