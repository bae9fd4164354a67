"""Arrays whose first axis is the item, read by rows with no Python for each sample."""

import numpy as np

from dalliance.kernels.batch import ELEMENT_TYPES, Array, checked_size
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import I64
from dalliance.kernels.memory import address_of
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

_DIGESTED_ROWS, _DIGESTED_ELEMENTS = 64, 4096
_DIGESTED_WHOLE = 1 << 24  # bytes; enough for most data sets' labels


@Translated
def _gather(row: View) -> None:
    """Copy bytes that lie along some axes, each given as its extent and its stride."""
    source, target, axes = row[0], view(row[1], row[2], np.uint8), view(row[3], row[4], np.int64)
    places, last = view(row[5], row[6], np.int64), row[6] - 1
    for axis in range(last):
        places[axis] = 0
    for start in range(0, row[2], axes[2 * last]):
        for k in range(axes[2 * last]):
            target[start + k] = view(source + k * axes[2 * last + 1], 1, np.uint8)[0]
        outer = last - 1
        while outer >= 0:
            source += axes[2 * outer + 1]
            places[outer] += 1
            if places[outer] < axes[2 * outer]:
                break
            source -= axes[2 * outer] * axes[2 * outer + 1]
            places[outer] = 0
            outer -= 1


class Column:
    """Its rows are not copied, if kernels can read them as they are."""

    def __init__(self, array: Array):
        if array.dtype.newbyteorder("=") not in ELEMENT_TYPES:
            raise TypeError(f"arrays must hold booleans, integers or floats, not {array.dtype}")
        checked_size(array.shape[1:])
        self.array = array
        flags = array[:1].flags
        self._is_plain = array.dtype.isnative and flags.c_contiguous and array.flags.aligned

    def row(self, ctx: Context, layout: str) -> Sample:
        """Return the item at `ctx.index`."""
        array, dtype = self.array, self.array.dtype
        if self._is_plain:
            return ctx.row(array, ctx.index, layout)
        axes = list(zip(array.shape[1:], array.strides[1:], strict=True))
        if dtype.itemsize > 1 or not axes:  # an element's bytes are one more axis
            axes.append((dtype.itemsize, 1 if dtype.isnative else -1))
        first = address_of(array) + (0 if dtype.isnative else dtype.itemsize - 1)
        item = ctx.empty(array.shape[1:], dtype.newbyteorder("="), layout)
        target = item.address, item.size * dtype.itemsize
        table, places = ctx.constant(np.array(axes, I64)), ctx.empty((len(axes),), I64)
        ctx.call(_gather, first + ctx.index * array.strides[0], *target, table, places)
        return item

    def digest(self) -> bytes:
        rows = np.linspace(0, len(self.array) - 1, _DIGESTED_ROWS).astype(np.int64)
        parts = [self.array[row : row + 1].flat[:_DIGESTED_ELEMENTS].tobytes() for row in rows]
        if self.array.nbytes <= _DIGESTED_WHOLE:
            parts = [self.array.tobytes()]
        return f"{self.array.shape} {self.array.dtype}".encode() + b"".join(parts)
