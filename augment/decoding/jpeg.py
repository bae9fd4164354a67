"""Takes a chunk's usual JPEGs through the native loops."""

import functools
from typing import NamedTuple

import numpy as np

from dalliance.augment.decoding import cutting, libjpeg
from dalliance.augment.decoding import survey as s
from dalliance.kernels.batch import Array, Batch, DType, Extent
from dalliance.kernels.expr import F64, U8, cast
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.memory import address_of
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIImageType

# By EXIF orientation: whether the stored rows, and the stored columns, are shown in reverse.
FLIPS_ROWS = np.isin(np.arange(9), (3, 4, 6, 7))
FLIPS_COLUMNS = np.isin(np.arange(9), (2, 3, 7, 8))

_CHANNELS = {DALIImageType.GRAY: 1, DALIImageType.ANY_DATA: 0}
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


def survey(
    ctx: Context,
    files: Batch,
    colors: DALIImageType,
    upright: bool,
    reduce_to: int | None = None,
    max_pixels: int = 1 << 32,
) -> Array:
    """Return a record for each file. Its PICTURE has a shape if the loops can decode it."""
    records = np.zeros((ctx.count, s.FIELDS), np.int64)
    options = upright, reduce_to or 0, max_pixels, _CHANNELS.get(colors, 3)
    ctx.call(s.survey, files, _addresses(records), *options, at_once=True)
    return records


def _addresses(records: Array) -> Array:
    start = address_of(records)
    return np.arange(start, start + records.nbytes, 8 * s.FIELDS)


def _as_stored(records: Array) -> None:
    """Turn the records' windows back to where they are in the stored pictures."""
    turns, windows = records[:, s.ORIENTATION], records[:, s.TOP : s.COLUMNS + 1]
    windows[turns > 4] = windows[turns > 4][:, [1, 0, 3, 2]]
    flips = np.stack([FLIPS_ROWS[turns], FLIPS_COLUMNS[turns]], axis=1)
    reduced = -(-records[:, s.HEIGHT : s.WIDTH + 1] // records[:, s.FACTOR, None])
    np.copyto(windows[:, :2], reduced - windows[:, :2] - windows[:, 2:], where=flips)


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
    in_place: bool,
) -> None:
    """Queue the decoding of pictures or windows, and the error for those that prove damaged.

    The target has the windows' shapes or, if they go `in_place`, the pictures'. The records are
    used up.
    """
    pixels = target if target.dtype == U8 else ctx.scratch(target.extents, U8)
    fields = records.T
    height, width, channels = target.extents
    wanted = window or Region(0, 0, height, width)
    fields[s.TOP], fields[s.LEFT], fields[s.ROWS], fields[s.COLUMNS] = wanted
    fields[s.STRIDE] = width * channels
    if in_place:
        fields[s.TARGET] = (wanted.top * width + wanted.left) * channels
    most = records.max(axis=0).tolist()
    if most[s.ORIENTATION] > 1:
        _as_stored(records)
    api, jobs = libjpeg.library(), _addresses(records)
    assert api is not None
    # Samples take turns, so they share one workspace.
    room = libjpeg.workspace_size(most[s.WIDTH])
    work = ctx.host.allocate(room + (cutting.workspace_size(most[s.SIZE]) if window else 0))
    if window:
        ctx.call(cutting.cut, jobs, work.address + room)
    order = libjpeg.BGR if colors is DALIImageType.BGR else libjpeg.RGB
    ctx.call(libjpeg.decode, jobs, address_of(api), work.address, room, order, pixels)
    if pixels is not target:
        ctx.launch(_rescaling_kernel(target.dtype), 1, target.sizes, source=pixels, target=target)

    ctx.host.after(functools.partial(_check, ctx, records, (files, work)))


def _check(ctx: Context, records: Array, kept_alive: object) -> None:
    if failed := records[:, s.FAILURE].nonzero()[0].tolist():
        raise ctx.bad_files({index: _reason(records[index]) for index in failed})


def _reason(record: Array) -> str:
    message = record[s.MESSAGE :].tobytes().split(b"\0")[0].decode("latin-1")
    return _FAILURES.get(record[s.FAILURE], f"it is damaged: {message}")
