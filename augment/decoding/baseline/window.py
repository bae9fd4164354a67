"""Finds the MCUs that a window needs, and turns their samples into its upright pixels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dalliance.augment.decoding.baseline import arguments as a
from dalliance.augment.decoding.baseline import color, exif
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline import workspace as w
from dalliance.augment.decoding.baseline.linking import Module, fill, hot, move, part, primitive
from dalliance.augment.resampling.simd import WIDEST
from dalliance.kernels.cpu.pointers import View, memmove, span, view
from dalliance.kernels.cpu.translate import inline


@dataclass(frozen=True)
class Variant:
    """What a decoder fixes when it is compiled."""

    colors: str = "RGB"
    """What three channels hold: RGB, BGR or YCbCr."""
    reduces: bool = False

    @property
    def block_sizes(self) -> tuple[int, ...]:
        return (8, 4, 2, 1) if self.reduces else (8,)


def _spreads(record: View) -> tuple[int, int]:
    """Return 1 for each axis, down and across, along which colour is upsampled."""
    is_coarser = record[r.LUMA_SIZE] == record[r.CHROMA_SIZE]
    return (record[r.DOWN] - 1) * is_coarser, (record[r.ACROSS] - 1) * is_coarser


def _orient(job: View, record: View, numbers: View) -> None:
    """Find an upright window in the stored picture, and where its pixels go."""
    top, left, rows, columns = numbers[a.TOP], numbers[a.LEFT], numbers[a.ROWS], numbers[a.COLUMNS]
    turn, corner = record[r.ORIENTATION], numbers[a.START]
    down, across = numbers[a.STRIDE], record[r.CHANNELS]
    if turn > 4:
        top, left, rows, columns, down, across = left, top, columns, rows, across, down
    if exif.FLIPS_ROWS >> turn & 1:
        top, corner, down = record[r.STORED_HEIGHT] - top - rows, corner + (rows - 1) * down, -down
    if exif.FLIPS_COLUMNS >> turn & 1:
        left, corner = record[r.STORED_WIDTH] - left - columns, corner + (columns - 1) * across
        across = -across
    job[w.TOP], job[w.LEFT], job[w.ROWS], job[w.COLUMNS] = top, left, rows, columns
    job[w.CORNER], job[w.STEP_DOWN], job[w.STEP_ACROSS] = corner, down, across


def _plan(job: View, record: View, numbers: View) -> bool:
    """Fill a job. Return False for a window that is empty or does not lie inside the picture."""
    for axis in range(2):
        first, extent = numbers[a.TOP + axis], numbers[a.ROWS + axis]
        if not 0 <= first < first + extent <= record[r.HEIGHT + axis]:
            return False
    _orient(job, record, numbers)
    size, has_color = record[r.LUMA_SIZE], record[r.CHANNELS] == record[r.COMPONENTS] == 3
    tall, wide = size * record[r.DOWN], size * record[r.ACROSS]
    below, beside = _spreads(record)
    top, left = max(job[w.TOP] - below, 0) // tall, max(job[w.LEFT] - beside, 0) // wide
    bottom = min((job[w.TOP] + job[w.ROWS] - 1 + below) // tall + 1, record[r.MCU_ROWS])
    right = min((job[w.LEFT] + job[w.COLUMNS] - 1 + beside) // wide + 1, record[r.MCU_COLUMNS])
    job[w.FIRST_ROW], job[w.END_ROW] = top, bottom
    job[w.FIRST_COLUMN], job[w.END_COLUMN] = left, right
    bands = -((top - bottom) // w.band_rows(record, right - left))
    job[w.BAND_ROWS] = -((top - bottom) // bands)

    blue = 2 * w.PLANE_GAP + (right - left) * wide
    chroma = (right - left) * record[r.CHROMA_SIZE] + w.PLANE_GAP
    job[w.BLUE], job[w.RED] = blue * has_color, blue + chroma
    pitch = job[w.PITCH] = blue + 2 * chroma * has_color
    for block in range(record[r.ACROSS] * record[r.DOWN]):
        line, column = block >> record[r.ACROSS] - 1, block & record[r.ACROSS] - 1
        job[w.BLOCK_PLACES + block] = (line * size + 1) * pitch + w.PLANE_GAP + column * size
    return True


@primitive
def begin(module: Module, row: View, target_type: Any) -> tuple[View, View, Any]:
    """Give a loop's arguments, its workspace, and whether the window's job has been planned."""
    given = a.unpack(module, row, target_type)
    lengths = inline(module, w.lengths, [given.record, given.file.count])
    work = w.divide.emit(module, given.memory, lengths)
    return given, work, inline(module, _plan, [work.job, given.record, given.numbers])


def _upsample(work: View, record: View, y: int, band: int, plane: int, target: View) -> None:
    """Give a colour for each pixel of a row, from the even column at or before the window on."""
    job, planes = work.job, work.planes
    below, beside = _spreads(record)
    size, pitch = record[r.CHROMA_SIZE], job[w.PITCH]
    height = record[r.STORED_HEIGHT] + below >> below
    width = record[r.STORED_WIDTH] + beside >> beside
    # libjpeg repeats samples instead where a picture is very narrow, or reduced to an eighth.
    reach = size > 1 and (width > 2 or not beside)
    other = min(max((y >> below) + (2 * (y & 1) - 1) * below * reach, 0), height - 1)
    origin = plane + (1 - band * size) * pitch - job[w.FIRST_COLUMN] * size
    near, far = origin + (y >> below) * pitch, origin + other * pitch
    first, end = job[w.LEFT] >> beside, job[w.LEFT] + job[w.COLUMNS] + beside >> beside
    if first == 0:
        planes[near - 1], planes[far - 1] = planes[near], planes[far]
    if end == width:
        planes[near + end], planes[far + end] = planes[near + end - 1], planes[far + end - 1]
    count = end - first
    nearer = part(planes, near + first - beside, count + WIDEST)
    farther = part(planes, far + first - beside, count + WIDEST)
    if beside:
        color.upsample_across(target, nearer, farther, count, reach, 4 + 4 * below, 8 - below)
    else:
        color.upsample_down(target, nearer, farther, count, 1 + (y & 1))


def _write_row(work: View, record: View, y: int, band: int, target: View) -> None:
    job, planes, upsampled = work.job, work.planes, work.upsampled
    count, pitch, size = job[w.COLUMNS], job[w.PITCH], record[r.LUMA_SIZE]
    left = job[w.LEFT] - job[w.FIRST_COLUMN] * size * record[r.ACROSS]
    start = (y - band * size * record[r.DOWN] + 1) * pitch + left
    if record[r.CHANNELS] == 1:
        memmove(span(target, 0, count), span(planes, start + w.PLANE_GAP, count), count)
        return
    room, (below, beside) = count + w.ROW_MARGIN, _spreads(record)
    blue = span(upsampled, job[w.LEFT] & beside, 0)
    red = span(upsampled, room + (job[w.LEFT] & beside), 0)
    if not job[w.BLUE]:
        for at in range(0, count, WIDEST):
            fill(upsampled, at, WIDEST, 128)
        red = blue
    elif below or beside:
        for plane in range(2):
            target_row = part(upsampled, plane * room, room)
            _upsample(work, record, y, band, job[w.BLUE + plane], target_row)
    else:
        blue = span(planes, start + job[w.BLUE], count + WIDEST)
        red = span(planes, start + job[w.RED], count + WIDEST)
    luma = part(planes, start + w.PLANE_GAP, count + WIDEST)
    blues, reds = view(blue, count + WIDEST, np.uint8), view(red, count + WIDEST, np.uint8)
    color.convert_row(target, luma, blues, reds, count)


def _place(
    job: View, strip: View, stride: int, first: int, count: int, channels: int, pixels: View
) -> None:
    """Move some rows of the stored window from the strip to where they are in the upright one."""
    down, across, size = job[w.STEP_DOWN], job[w.STEP_ACROSS], job[w.COLUMNS] * channels
    corner = job[w.CORNER] + first * down
    if across == channels:
        for y in range(count):
            memmove(span(pixels, corner + y * down, size), span(strip, y * stride, size), size)
        return
    for start in range(0, size, channels):
        at = corner
        for source in range(start, start + count * stride, stride):
            if channels == 3:
                move(pixels, at + 1, strip, source + 1, 2)
            pixels[at] = strip[source]
            at += down
        corner += across


@hot
def write_band(work: View, record: View, top: int, bottom: int, pixels: View) -> None:
    """Write the rows that a band of MCUs completes. Its last row may need the next band."""
    job, channels = work.job, record[r.CHANNELS]
    tall, (below, _) = record[r.LUMA_SIZE] * record[r.DOWN], _spreads(record)
    first, end = max(top * tall - below, job[w.TOP]), job[w.TOP] + job[w.ROWS]
    end = end if bottom == job[w.END_ROW] else min(bottom * tall - below, end)
    size = job[w.COLUMNS] * channels
    is_direct = job[w.STEP_ACROSS] == channels and job[w.COLUMNS] >= WIDEST
    stride = size + w.ROW_MARGIN
    for start in range(first, end, w.STRIP_ROWS):
        count = min(end - start, w.STRIP_ROWS)
        for line in range(count):
            at = job[w.CORNER] + (start + line - job[w.TOP]) * job[w.STEP_DOWN]
            address, room = span(work.strip, line * stride, stride), stride
            if is_direct:
                address, room = span(pixels, at, size), size
            _write_row(work, record, start + line, top, view(address, room, np.uint8))
        if not is_direct:
            _place(job, work.strip, stride, start - job[w.TOP], count, channels, pixels)
    if below:  # the last rows of luma and of colour go to the top, for the next band
        pitch, planes, luma = job[w.PITCH], work.planes, job[w.BLUE] or job[w.PITCH]
        last, colors = (bottom - top) * record[r.CHROMA_SIZE] * pitch, pitch - luma
        memmove(span(planes, 0, luma), span(planes, 2 * last, luma), luma)
        memmove(span(planes, luma, colors), span(planes, last + luma, colors), colors)
