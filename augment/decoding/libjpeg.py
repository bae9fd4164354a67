"""Calls the libjpeg-turbo that Pillow has loaded, without the GIL and into our own memory."""

import ctypes
import functools

import numpy as np

from dalliance.augment.decoding import header as s
from dalliance.kernels.batch import Array
from dalliance.kernels.cpu.jit import load
from dalliance.kernels.cpu.pointers import View, call, memmove, span, view
from dalliance.kernels.cpu.translate import Translated

MAX_SCANS = 500
"""Each scan is a pass over the picture, so a small file of many could take hours."""
DAMAGED, TRUNCATED, TOO_MANY_SCANS = 1, 2, 3
GRAYSCALE, RGB, BGR = 1, 2, 8  # J_COLOR_SPACE

_STRUCT_SIZES = {"6.2": 632, "8.0": 656}  # of jpeg_decompress_struct, by the library's ABI
_NAMES = "std_error CreateDecompress mem_src read_header start_decompress read_scanlines"
_NAMES += " finish_decompress destroy_decompress"
_STD_ERROR, _CREATE, _MEM_SRC, _READ_HEADER, _START, _READ, _FINISH, _DESTROY = range(8)
_GUARD, _ON_ERROR, _ON_END, _ON_PROGRESS, _ON_MESSAGE, _VERSION, _STRUCT_SIZE = range(8, 15)
_ENTRIES = 15

# The workspace, in bytes: the jpeg_decompress_struct, and what it points to.
_ERRORS, _PROGRESS, _LINES, _JUMP = 768, 1024, 1088, 1280
_STRIP = 2048 + 8  # off the vector size: libjpeg-turbo writes aligned rows past the cache
_STRIP_ROWS = 16
# Places in jpeglib.h's structs on 64-bit machines, counted in pointers or in ints.
_ERR_POINTER, _PROGRESS_POINTER, _SRC_POINTER = 0, 2, 5
_OUT_COLOR_SPACE, _SCALE_NUM, _SCALE_DENOM = 16, 17, 18
_OUTPUT_WIDTH, _OUTPUT_HEIGHT, _OUTPUT_COMPONENTS, _INPUT_SCAN_NUMBER = 34, 35, 37, 43
_ERROR_EXIT, _EMIT_MESSAGE, _FORMAT_MESSAGE, _FILL_INPUT_BUFFER = 0, 1, 3, 3


def _leaving(name: str, failure: int, condition: str = "icmp eq i32 0, 0") -> str:
    return f"""
define internal void @{name}(ptr %info) {{
  %place = getelementptr i32, ptr %info, i64 {_INPUT_SCAN_NUMBER}
  %scans = load i32, ptr %place
  %leaves = {condition}
  br i1 %leaves, label %leave, label %stay
leave:
  %jump = getelementptr i8, ptr %info, i64 {_JUMP}
  call void @_longjmp(ptr %jump, i32 {failure})
  unreachable
stay:
  ret void
}}"""


# libjpeg reports an error by a callback that must not return, and loops have no setjmp.
_CALLBACKS = f"""
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn

define internal i64 @guard(ptr %function, ptr %info, i64 %first, i64 %second) {{
  %jump = getelementptr i8, ptr %info, i64 {_JUMP}
  %failure = call i32 @_setjmp(ptr %jump) returns_twice
  %failed = icmp ne i32 %failure, 0
  br i1 %failed, label %fail, label %try
try:
  %result = call i32 %function(ptr %info, i64 %first, i64 %second)
  %wide = zext i32 %result to i64
  ret i64 %wide
fail:
  %code = zext i32 %failure to i64
  %negative = sub i64 0, %code
  ret i64 %negative
}}
{_leaving("on_error", DAMAGED)}
{_leaving("on_end", TRUNCATED)}
{_leaving("on_progress", TOO_MANY_SCANS, f"icmp sgt i32 %scans, {MAX_SCANS}")}

define internal void @on_message(ptr %info, i32 %level) {{
  ret void
}}

define void @kernel(ptr %table) {{
  store [5 x ptr] [ptr @guard, ptr @on_error, ptr @on_end, ptr @on_progress, ptr @on_message],
    ptr %table
  ret void
}}
"""

_TABLE = np.empty(_ENTRIES, np.int64)
"""One for the process: several threads may miss the cache at once, and loops keep its address."""


@functools.cache
def library() -> Array | None:
    """Return the table of functions, or None if this Pillow has no libjpeg-turbo to share."""
    from PIL import _imaging

    version = getattr(_imaging, "jpeglib_version", None)
    if version not in _STRUCT_SIZES or not getattr(_imaging, "HAVE_LIBJPEGTURBO", False):
        return None
    try:
        pillow = ctypes.CDLL(_imaging.__file__)  # its symbols include those of its libraries
        functions = [pillow[f"jpeg_{name}"] for name in _NAMES.split()]
    except (AttributeError, OSError):
        return None
    table = _TABLE
    table[:_GUARD] = [ctypes.cast(function, ctypes.c_void_p).value or 0 for function in functions]
    ctypes.PYFUNCTYPE(None, ctypes.c_int64)(load(_CALLBACKS))(table[_GUARD:].ctypes.data)
    table[_VERSION:] = int(version.replace(".", "")), _STRUCT_SIZES[version]
    return table


def workspace_size(width: int) -> int:
    """Return the bytes that `decode` needs for pictures up to a width."""
    return _STRIP + _STRIP_ROWS * (3 * width + 63 & ~63)


def _place(
    strip: View, stride: int, first: int, last: int, start: int, record: View, pixels: View
) -> None:
    """Write the window's rows `first` to `last` upright. Its row 0 would begin at `start`."""
    rows, columns, channels = record[s.ROWS], record[s.COLUMNS], record[s.CHANNELS]
    turn, size, step = record[s.ORIENTATION], columns * channels, record[s.STRIDE]
    reach = (columns - 1) * step + rows * channels if turn > 4 else (rows - 1) * step + size
    target = view(span(pixels, record[s.TARGET], reach), reach, np.uint8)
    if turn == 1:
        for y in range(first, last):
            memmove(span(target, y * step, size), span(strip, start + y * stride, size), size)
        return
    corner, down, across = 0, step, channels
    if turn > 4:
        down, across = across, down
    if turn == 3 or turn == 4 or turn == 6 or turn == 7:
        corner, down = (rows - 1) * down, -down
    if turn == 2 or turn == 3 or turn >= 7:
        corner, across = corner + (columns - 1) * across, -across
    green = channels >> 1  # a grey pixel is written three times over
    for x in range(columns):
        for y in range(first, last):
            source, at = start + y * stride + x * channels, corner + y * down + x * across
            target[at] = strip[source]
            target[at + green] = strip[source + green]
            target[at + 2 * green] = strip[source + 2 * green]


@Translated
def decode(row: View) -> None:
    """Decode a record's window to its target, or note the failure in the record."""
    record, api = view(row[0], s.FIELDS, np.int64), view(row[1], _ENTRIES, np.int64)
    info, guard = row[2], api[_GUARD]
    pointers, ints = view(info, _STRIP // 8, np.int64), view(info, _STRIP // 4, np.int32)
    strip = view(info + _STRIP, row[3] - _STRIP, np.uint8)
    factor, top, channels = record[s.FACTOR], record[s.TOP], record[s.CHANNELS]
    height, width = -(-record[s.HEIGHT] // factor), -(-record[s.WIDTH] // factor)
    stride = width * channels + 63 & ~63
    for line in range(_STRIP_ROWS):
        pointers[_LINES // 8 + line] = span(strip, line * stride, stride)
    pointers[_ERR_POINTER] = call(api[_STD_ERROR], info + _ERRORS)
    pointers[_ERRORS // 8 + _ERROR_EXIT] = api[_ON_ERROR]
    pointers[_ERRORS // 8 + _EMIT_MESSAGE] = api[_ON_MESSAGE]
    pointers[_PROGRESS // 8] = api[_ON_PROGRESS]

    result = call(guard, api[_CREATE], info, api[_VERSION], api[_STRUCT_SIZE])
    if result >= 0:
        result = call(guard, api[_MEM_SRC], info, record[s.DATA], record[s.SIZE])
    if result >= 0:
        pointers[_PROGRESS_POINTER] = info + _PROGRESS
        view(pointers[_SRC_POINTER], 7, np.int64)[_FILL_INPUT_BUFFER] = api[_ON_END]
        result = call(guard, api[_READ_HEADER], info, 1, 0)
    if result >= 0:
        ints[_OUT_COLOR_SPACE] = GRAYSCALE if channels == 1 else row[4]
        ints[_SCALE_NUM], ints[_SCALE_DENOM] = 1, factor
        result = call(guard, api[_START], info, 0, 0)
    expected = ints[_OUTPUT_HEIGHT] == height and ints[_OUTPUT_WIDTH] == width
    if result >= 0 and not (expected and ints[_OUTPUT_COMPONENTS] == channels):
        result = -DAMAGED

    # Damage below the window must be found too. Cutting has seen to that, and so has libjpeg
    # if it has reached the end already, as it must for a progressive file.
    is_whole = result >= 0 and (record[s.IS_CUT] > 0 or ints[_INPUT_SCAN_NUMBER] > 1)
    bottom = top + record[s.ROWS]
    end, done, filled = bottom if is_whole else height, 0, 0
    while result >= 0 and done < end:
        lines, wanted = info + _LINES + 8 * filled, min(_STRIP_ROWS - filled, end - done)
        result = call(guard, api[_READ], info, lines, wanted)
        if result <= 0:
            result = result if result else -DAMAGED
            break
        done += result
        filled += result
        if result == wanted:
            start = (top - done + filled) * stride + record[s.LEFT] * channels
            first, last = max(done - filled, top) - top, min(done, bottom) - top
            _place(strip, stride, first, last, start, record, view(row[5], row[6], np.uint8))
            filled = 0
    if result >= 0 and not is_whole:
        result = call(guard, api[_FINISH], info, 0, 0)
        result = 0 if result == -TRUNCATED else result  # no pixel is missing; Pillow agrees
    if result < 0:
        record[s.FAILURE] = -result
        message = span(record, s.MESSAGE, s.MESSAGE_SIZE // 8)
        call(pointers[_ERRORS // 8 + _FORMAT_MESSAGE], info, message)
    call(api[_DESTROY], info)
