"""Divides the memory that one file's decoding works in. None of it needs to be cleared."""

import numpy as np

from dalliance.augment.decoding.baseline import huffman, lanes, stream
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline.linking import dividing
from dalliance.augment.resampling.simd import WIDEST
from dalliance.kernels.cpu.pointers import View

ENTRY_SIZE = 5
"""The uint16 of a segment in the index: two for its first bit, and three DC values."""

MOST_SPANS, SPAN_FIELDS, PROGRESS_FIELDS = 512, 5, 7
LONGEST_SPAN = 33_344
"""In bits. With a power of two, all lanes would compete for the same cache lines."""
LIST_MARGIN = 64
"""Spare places after a list of block starts: a lane runs past its stop, and vectors are whole."""

MOST_SCANS, SCAN_FIELDS = 32, 21
"""Of a progressive file. Usual ones have a dozen."""

LANE_COEFFICIENTS = 64 * r.SEGMENT_BLOCKS + 32
"""A lane's segment, and a place for what it writes when it has finished."""
TASK_FIELDS, TASK_SIZES = 5, 16
"""Tasks are sorted into so many sizes."""
TARGETS = 2 * r.SEGMENT_BLOCKS
"""Where a segment's blocks go: those of luma's size, and then any larger ones."""
BAND_BLOCKS = 8192
"""Large windows are decoded in bands of MCU rows, which stay in the cache."""
PLANE_GAP = 16
"""Bytes before each component's samples in a row of the planes."""
ROW_MARGIN = 192
"""Bytes after a row, for its last vectors."""
STRIP_ROWS = 16
"""Rows of pixels that are turned at once."""

# The fields of `job`, which describes the window.
TOP, LEFT, ROWS, COLUMNS = range(4)
"""The window in the stored picture."""
FIRST_ROW, END_ROW, FIRST_COLUMN, END_COLUMN = range(4, 8)
"""The MCUs that it needs."""
BAND_ROWS, PITCH, BLUE, RED = range(8, 12)
"""The MCU rows in a band, the bytes in a row of the planes, and where the colours begin in it.
BLUE is 0 if no colour is needed."""
CORNER, STEP_DOWN, STEP_ACROSS = range(12, 15)
"""Where the stored window's first pixel goes in the target, and the bytes to its neighbours."""
BLOCK_PLACES = 15
"""For each luma block of an MCU, its offset in the planes."""
JOB_FIELDS = BLOCK_PLACES + 4

measure, divide = dividing(
    # For every file.
    job=np.int64,
    stream=np.uint8,
    bounds=np.int32,
    tables=np.uint32,
    coefficients=np.int16,
    quantizers=np.int16,
    targets=np.int32,
    planes=np.uint8,
    upsampled=np.uint8,
    strip=np.uint8,
    # For a sequential file's window.
    lanes=np.int32,
    tasks=np.int32,
    heads=np.int32,
    index=np.uint16,
    # For finding its index.
    tail=np.uint8,
    leaps=np.uint32,
    progress=np.int64,
    spans=np.int32,
    starts=np.int32,
    differences=np.int32,
    # For a progressive file.
    scans=np.int64,
    codes=np.int32,
    missing=np.uint8,
    masks=np.int64,
)


def index_length(record: View) -> int:
    """Return the uint16 in an index. One more follows the entries, so that each has a next."""
    length: int = ENTRY_SIZE * record[r.SEGMENTS] + 1
    return length


def band_rows(record: View, mcu_columns: int) -> int:
    rows: int = min(BAND_BLOCKS // (mcu_columns * record[r.BLOCKS]) + 1, record[r.MCU_ROWS])
    return rows


def lengths(record: View, size: int) -> tuple[int, ...]:
    """Return the lengths of the parts, which are enough for any window."""
    columns, blocks = record[r.MCU_COLUMNS], record[r.BLOCKS]
    band = min(BAND_BLOCKS // blocks + columns, columns * record[r.MCU_ROWS])  # in MCUs
    width, lines = 8 * record[r.ACROSS] * columns, 8 * record[r.DOWN]
    margins = (3 * PLANE_GAP + ROW_MARGIN) * (band_rows(record, 1) * lines + 9)
    planes = (band * lines + 9 * columns) * 8 * (record[r.ACROSS] + 2) + margins
    in_band = band * blocks + r.SEGMENT_BLOCKS * (band_rows(record, 1) + 1)
    is_sequential = record[r.KIND] == r.SEQUENTIAL
    # Spans overlap by up to a half, and a block has at least two bits.
    listed = min(8 * size, (lanes.MOST + 2) * LONGEST_SPAN) * 3 // 4
    listed = (listed + LIST_MARGIN * (MOST_SPANS + 2)) * is_sequential
    return (
        JOB_FIELDS,
        size + stream.PADDING,
        record[r.INTERVALS] + 1 if is_sequential else size + 2 * MOST_SCANS,  # bounds
        huffman.TABLES_SIZE if is_sequential else MOST_SCANS * huffman.TABLE_SIZE,
        lanes.MOST * LANE_COEFFICIENTS if is_sequential else 64 * in_band,
        2 * 64 * r.SEGMENT_BLOCKS,  # quantizers
        TARGETS,
        planes,
        2 * (width + ROW_MARGIN),  # upsampled
        STRIP_ROWS * (3 * width + ROW_MARGIN),
        lanes.STATE_SIZE,
        TASK_FIELDS * band,
        2 * TASK_SIZES,  # heads
        index_length(record),
        WIDEST,  # tail
        huffman.TABLES_SIZE,  # leaps
        PROGRESS_FIELDS,
        MOST_SPANS * SPAN_FIELDS,
        listed,  # starts
        listed,  # differences
        MOST_SCANS * SCAN_FIELDS,
        8,  # codes
        3 * 64,  # missing
        0 if is_sequential else columns * record[r.MCU_ROWS] * blocks,  # masks
    )
