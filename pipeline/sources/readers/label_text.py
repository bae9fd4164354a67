"""Reads a class number that is stored as text, such as a tar sample's `.cls` file."""

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import I32
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.readers.text import label_in_file

_ZERO, _NEWLINE = b"0\n"
_MOST_DIGITS = 9  # which an int32 always holds


@Translated
def _plain_label(row: View) -> None:
    """Read a few digits and perhaps a newline. Anything else gives -1."""
    text, size, label = view(row[0], row[1], np.uint8), row[1], view(row[2], 1, np.int32)
    size -= size > 0 and text[size - 1] == _NEWLINE
    value = 0 if 0 < size <= _MOST_DIGITS else -1
    for at in range(size):
        digit = text[at] - _ZERO
        value = 10 * value + digit if value >= 0 and 0 <= digit <= 9 else -1
    label[0] = value


def _any_label(ext: str, data: Array) -> Array:
    try:
        return np.array([label_in_file(data.tobytes())], np.int32)
    except ValueError as error:
        raise BadSample(f"its {ext} file {error}") from None


def parsed_label(ctx: Context, ext: str, data: Sample) -> Sample:
    """Return the integer in a file's bytes, as an int32 of shape (1,)."""
    label = ctx.empty((1,), I32)
    ctx.call(_plain_label, data, label)
    result: Sample = label if ctx.load(label) >= 0 else ctx.python(_any_label, ext, data)
    return result
