"""Takes a usual JPEG through the native loops."""

import functools
from typing import NamedTuple

import numpy as np

from dalliance.augment.decoding import cutting, libjpeg
from dalliance.augment.decoding import header as s
from dalliance.kernels.batch import Array, DType
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import F64, I64, U8, cast
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.memory import address_of
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.enums import DALIImageType
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.operators.sample import Sample, Shape

_CHANNELS = {DALIImageType.GRAY: 1, DALIImageType.ANY_DATA: 0}
_FAILURES = {
    libjpeg.TRUNCATED: "it is truncated",
    libjpeg.TOO_MANY_SCANS: f"it has more than {libjpeg.MAX_SCANS} scans",
}


@functools.cache
def _rescaling_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("rescale")
    level = cast(kernel.buffer("source", U8)[kernel.column], F64) / 255
    white = 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)
    kernel.buffer("target", dtype)[kernel.column] = level * white
    return kernel


@Translated
def _aim(row: View) -> None:
    """Put a window in a record, turned back to where it is in the stored picture."""
    record, top, left, rows, columns = (
        view(row[0], s.FIELDS, np.int64),
        row[1],
        row[2],
        row[3],
        row[4],
    )
    turn, factor = record[s.ORIENTATION], record[s.FACTOR]
    if turn > 4:
        top, left, rows, columns = left, top, columns, rows
    if turn == 3 or turn == 4 or turn == 6 or turn == 7:
        top = -(-record[s.HEIGHT] // factor) - top - rows
    if turn == 2 or turn == 3 or turn >= 7:
        left = -(-record[s.WIDTH] // factor) - left - columns
    record[s.TOP], record[s.LEFT], record[s.ROWS], record[s.COLUMNS] = top, left, rows, columns
    record[s.TARGET], record[s.STRIDE] = row[5], row[6]


class Jpeg(NamedTuple):
    """A file whose header says that the loops can decode it."""

    file: Sample
    record: Sample
    shape: Shape
    """The height, width and channels that decoding gives."""
    colors: DALIImageType

    def decode(
        self, ctx: Context, target: Sample, window: Region | None = None, *, in_place: bool = False
    ) -> None:
        """The target has the window's shape or, if the window goes `in_place`, the picture's."""
        pixels = target if target.dtype == U8 else ctx.empty(target.shape, U8)
        (height, width, channels), record, api = target.shape, self.record, libjpeg.library()
        assert api is not None
        wanted = window or Region(0, 0, height, width)
        start = (wanted.top * width + wanted.left) * channels if in_place else 0
        ctx.call(_aim, record.address, *wanted, start, width * channels)
        work = ctx.empty((libjpeg.workspace_size(ctx.load(record, s.WIDTH)),), U8)
        if window:
            words = cutting.workspace_size(self.file.size) // 8 + 1
            ctx.call(cutting.cut, record.address, ctx.empty((words,), I64).address)
        order = libjpeg.BGR if self.colors is DALIImageType.BGR else libjpeg.RGB
        ctx.call(libjpeg.decode, record.address, address_of(api), work, order, pixels)
        if ctx.load(record, s.FAILURE):
            raise BadSample(_reason(ctx.peek(record)))
        if pixels is not target:
            ctx.launch(
                _rescaling_kernel(target.dtype), 1, target.size, source=pixels, target=target
            )


def read_header(
    ctx: Context,
    file: Sample,
    colors: DALIImageType,
    upright: bool,
    reduce_to: int | None = None,
    max_pixels: int = 1 << 32,
) -> Jpeg | None:
    """Return None for a file that is no usual grey or colour JPEG."""
    record, channels = ctx.empty((s.FIELDS,), I64), _CHANNELS.get(colors, 3)
    ctx.call(s.read_header, file, record.address, upright, reduce_to or 0, max_pixels, channels)
    height, width = ctx.load(record, s.GIVEN_HEIGHT), ctx.load(record, s.GIVEN_WIDTH)
    if height == 0:
        return None
    return Jpeg(file, record, (height, width, channels or ctx.load(record, s.CHANNELS)), colors)


def _reason(record: Array) -> str:
    message = record[s.MESSAGE :].tobytes().split(b"\0")[0].decode("latin-1")
    return _FAILURES.get(record[s.FAILURE], f"it is damaged: {message}")
