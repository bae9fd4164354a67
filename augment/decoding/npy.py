"""`decoders.numpy`: the array in the bytes of a .npy file."""

import numpy as np

from dalliance.augment.tensors.strided import gathered, strides
from dalliance.kernels.batch import ELEMENT_TYPES, MAX_SAMPLE_SIZE, Array
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import I64, U8
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import DTypeArg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.readers.npy import view_npy

# The texts of the header that numpy.save writes, each with a NUL after it.
_TEXTS = [
    b"\x93NUMPY\x01", b"{'descr': '", b"', 'fortran_order': ", b"False", b"True", b", 'shape': (",
    b", ", b",", b"), }",
]  # fmt: skip
_TEXT_SIZE = 24
_MAGIC, _DESCR, _ORDER, _FALSE, _TRUE, _SHAPE, _SEPARATOR, _COMMA, _CLOSE = range(len(_TEXTS))
_TEXT_TABLE = np.array(_TEXTS, f"S{_TEXT_SIZE}").view(np.uint8)
_TYPES = {int.from_bytes(each.str.encode(), "little"): each for each in ELEMENT_TYPES}
_ZERO, _SPACE, _NEWLINE = b"0 \n"
_PREFIX, _MOST_AXES = 10, 6
_START, _TYPE, _IS_FORTRAN, _RANK, _EXTENTS = range(5)


def _after(data: View, at: int, end: int, texts: View, number: int) -> int:
    """Return the place after a text, or a place beyond `end` if that text is not at `at`."""
    place = number * _TEXT_SIZE
    while texts[place]:
        if at >= end or data[at] != texts[place]:
            return end + 1
        at, place = at + 1, place + 1
    return at


def _after_either(data: View, at: int, end: int, texts: View, first: int, second: int) -> int:
    after = _after(data, at, end, texts, first)
    return after if after <= end else _after(data, at, end, texts, second)


@Translated
def _parse_header(row: View) -> None:
    """Read a header as numpy.save writes it. Any other, or a cut file, gives the start 0."""
    data, texts = view(row[0], row[1], np.uint8), view(row[2], row[3], np.uint8)
    found = view(row[4], row[5], np.int64)
    found[_START] = 0
    if data.count < _PREFIX or _after(data, 0, _PREFIX, texts, _MAGIC) > _PREFIX:
        return
    end = _PREFIX + data[8] + 256 * data[9]
    at = _after(data, _PREFIX, min(end, data.count), texts, _DESCR)
    if end > data.count or at + 3 > end:
        return
    found[_TYPE] = data[at] | data[at + 1] << 8 | data[at + 2] << 16
    size = max(data[at + 2] - _ZERO, 1)
    at = _after(data, at + 3, end, texts, _ORDER)
    found[_IS_FORTRAN] = _after(data, at, end, texts, _TRUE) <= end
    at = _after(data, _after_either(data, at, end, texts, _FALSE, _TRUE), end, texts, _SHAPE)
    rank, is_empty = 0, 0
    while rank < _MOST_AXES and at < end and 0 <= data[at] - _ZERO <= 9:
        extent = 0
        while at < end and 0 <= data[at] - _ZERO <= 9 and extent <= MAX_SAMPLE_SIZE:
            extent, at = 10 * extent + data[at] - _ZERO, at + 1
        if extent > MAX_SAMPLE_SIZE // size:
            return
        found[_EXTENTS + rank], rank = extent, rank + 1
        size, is_empty = size * max(extent, 1), is_empty or not extent
        after = _after_either(data, at, end, texts, _SEPARATOR, _COMMA)
        at = after if after <= end or rank == 1 else at
    at = _after(data, at, end, texts, _CLOSE)
    while at < end and (data[at] == _SPACE or data[at] == _NEWLINE):
        at += 1
    if at == end and (is_empty or size <= data.count - end):
        found[_START], found[_RANK] = end, rank


def _any_array(data: Array) -> Array:
    try:
        return view_npy(data).copy()
    except ValueError as error:
        raise BadSample(str(error)) from None


class NumpyDecoder(Operator, kind="decoders.numpy"):
    """Give the array in the bytes of a .npy file, in its own shape.

    Any byte order and Fortran order are read. A file of objects counts as a bad file: nothing is
    unpickled.

    Args:
        dtype: The output's type, to which values are rounded and saturated; by default the file's.
    """

    dtype: DTypeArg = None

    role_rules = Rules(Rule.DROPPED)
    host_only = True

    def run(self, ctx: Context, data: Sample) -> Sample:
        if data.ndim != 1 or data.dtype != U8:
            raise TypeError(
                f"the input must be a file's bytes, a vector of uint8, not {data.dtype} of shape "
                f"{data.shape}"
            )
        found = ctx.empty((_EXTENTS + _MOST_AXES,), I64)
        ctx.call(_parse_header, data, ctx.constant(_TEXT_TABLE), found)
        start = ctx.load(found, _START)
        dtype = _TYPES.get(n.fixed(ctx.load(found, _TYPE))) if start else None
        if dtype is None:
            array: Sample = ctx.python(_any_array, data)
            return array if self.dtype is None else ctx.converted(array, self.dtype)
        shape = [ctx.load(found, _EXTENTS + k) for k in range(n.fixed(ctx.load(found, _RANK)))]
        values = data.view(start, (n.size_of(shape) * dtype.itemsize,))
        if values.address % dtype.itemsize:
            source, values = values, ctx.empty(values.shape, U8)
            ctx.launch(copy_kernel(U8), 1, source.size, source=source, target=values)
        array = values.view(0, shape, dtype=dtype)
        if ctx.load(found, _IS_FORTRAN):
            return gathered(ctx, array, 0, shape, strides(shape[::-1])[::-1], "", self.dtype)
        if self.dtype is None or self.dtype == dtype:
            return array
        output = ctx.output(shape, self.dtype)
        ctx.launch(copy_kernel(dtype, self.dtype), 1, array.size, source=array, target=output)
        return output
