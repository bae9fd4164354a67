"""Takes a chunk's usual JPEGs through the native loops."""

import functools
from typing import NamedTuple

import numpy as np

from dalliance.augment.decoding import cutting, libjpeg
from dalliance.augment.decoding import survey as s
from dalliance.kernels.batch import Array, Batch, DType, Extent
from dalliance.kernels.expr import F64, U8, cast
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.context import Context
from dalliance.pipeline.enums import DALIImageType

# By EXIF orientation: whether the stored rows, and the stored columns, are shown in reverse.
FLIPS_ROWS = np.isin(np.arange(9), (3, 4, 6, 7))
FLIPS_COLUMNS = np.isin(np.arange(9), (2, 3, 7, 8))

_FAILURES = {
    libjpeg.TRUNCATED: "it is truncated",
    libjpeg.TOO_MANY_SCANS: f"it has more than {libjpeg.MAX_SCANS} scans",
}


class Region(NamedTuple):
    """A part of each upright picture, which lies inside it."""

    top: Extent
    left: Extent
    height: Extent
    width: Extent

    def take(self, places: Array) -> "Region":
        return Region(*(each if isinstance(each, int) else each[places] for each in self))


def survey(ctx: Context, files: Batch, upright: bool, reduce_to: int | None = None) -> Array:
    """Return a record for each file. Those that `is_usual` picks are complete."""
    records = np.zeros((ctx.count, s.FIELDS), np.int64)
    ctx.call(s.survey, files, Batch.from_array(records), at_once=True)
    records[:, s.FACTOR] = 1
    if reduce_to:
        room = np.minimum(records[:, s.HEIGHT], records[:, s.WIDTH]) // reduce_to
        records[:, s.FACTOR] = np.array([1, 1, 2, 2, 4, 4, 4, 4, 8])[np.minimum(room, 8)]
    if not upright:
        records[:, s.ORIENTATION] = 1
    return records


def is_usual(records: Array, max_pixels: int) -> Array:
    usual: Array = (records[:, s.SCAN] > 0) & (
        records[:, s.HEIGHT] * records[:, s.WIDTH] <= max_pixels
    )
    return usual


def _reduced(records: Array) -> Array:
    """Return the heights and widths after reducing, and before turning."""
    return -(-records[:, s.HEIGHT : s.WIDTH + 1] // records[:, s.FACTOR, None])


def shapes(records: Array, colors: DALIImageType) -> Array:
    """Return each picture's height, width and channels as the decoder gives them."""
    sizes = _reduced(records)
    result = np.empty((len(records), 3), np.int64)
    result[:, :2] = np.where(records[:, s.ORIENTATION, None] > 4, sizes[:, ::-1], sizes)
    own = colors is DALIImageType.ANY_DATA
    result[:, 2] = records[:, s.COMPONENTS] if own else 1 if colors is DALIImageType.GRAY else 3
    return result


def _as_stored(records: Array) -> None:
    """Turn the records' windows back to where they are in the stored pictures."""
    turns, windows = records[:, s.ORIENTATION], records[:, s.TOP : s.COLUMNS + 1]
    windows[turns > 4] = windows[turns > 4][:, [1, 0, 3, 2]]
    flips = np.stack([FLIPS_ROWS[turns], FLIPS_COLUMNS[turns]], axis=1)
    np.copyto(windows[:, :2], _reduced(records) - windows[:, :2] - windows[:, 2:], where=flips)


@functools.cache
def _rescaling_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("rescale")
    level = cast(kernel.buffer("source", U8)[kernel.column], F64) / 255
    white = 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)
    kernel.buffer("target", dtype)[kernel.column] = level * white
    return kernel


def decode(
    ctx: Context,
    files: Batch,
    records: Array,
    window: Region | None,
    target: Batch,
    colors: DALIImageType,
) -> None:
    """Queue the decoding of pictures or windows, and the error for those that prove damaged.

    The records are used up.
    """
    pixels = target if target.dtype == U8 else ctx.scratch(target.extents, U8)
    fields = records.T
    fields[s.ROWS], fields[s.COLUMNS], fields[s.CHANNELS] = target.extents
    fields[s.TARGET] = pixels.addresses
    if window:
        fields[s.TOP], fields[s.LEFT] = window.top, window.left
    most = records[:, : s.ORIENTATION + 1].max(axis=0).tolist()
    if most[s.ORIENTATION] > 1:
        _as_stored(records)
    jobs = Batch.from_array(records)
    if window:
        smaller = ctx.scratch((cutting.workspace_size(most[s.SIZE]),), U8)
        ctx.call(cutting.cut, jobs, smaller, files)
    api = libjpeg.library()
    assert api is not None
    work = ctx.scratch((libjpeg.workspace_size(most[s.WIDTH]),), U8)
    order = libjpeg.BGR if colors is DALIImageType.BGR else libjpeg.RGB
    ctx.call(libjpeg.decode, jobs, api.ctypes.data, work, order, files, pixels)
    if pixels is not target:
        ctx.launch(_rescaling_kernel(target.dtype), 1, target.sizes, source=pixels, target=target)

    def check() -> None:
        if fields[s.FAILURE].any():
            failed = np.flatnonzero(fields[s.FAILURE]).tolist()
            raise ctx.bad_files({index: _reason(records[index]) for index in failed})

    ctx.host.after(check)


def _reason(record: Array) -> str:
    message = record[s.MESSAGE :].tobytes().split(b"\0")[0].decode("latin-1")
    return _FAILURES.get(record[s.FAILURE], f"it is damaged: {message}")
