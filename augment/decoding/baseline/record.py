"""The record of int64 fields in which `read_header` describes a file to the other loops."""

KIND = 0
"""Which loop can decode the file."""
FOR_PILLOW, SEQUENTIAL, PROGRESSIVE = range(3)

HEIGHT, WIDTH, CHANNELS = 1, 2, 3
"""The shape that the decoder gives: reduced and upright."""
STORED_HEIGHT, STORED_WIDTH, ORIENTATION = 4, 5, 6
"""The reduced picture before it is turned, and its EXIF orientation."""

COMPONENTS, ACROSS, DOWN, BLOCKS = range(7, 11)
"""An MCU: its components, its luma blocks across and down, and all its blocks."""
MCU_COLUMNS, MCU_ROWS = 11, 12
LUMA_SIZE, CHROMA_SIZE = 13, 14
"""The samples along the side of a decoded block: 8, or fewer when the picture is reduced."""

INTERVAL, INTERVALS = 15, 16
"""The MCUs from one restart to the next, or all of them, and the number of such intervals."""
SEGMENT_MCUS, INTERVAL_SEGMENTS, SEGMENTS = range(17, 20)
"""Each interval is cut into segments, which the index lets one decode apart from each other."""
SEGMENT_BLOCKS = 12
"""The blocks in a full segment, which are whole MCUs with any sampling."""

FRAME, SCAN = 20, 21
"""The offsets in the file of the frame's and the first scan's marker."""
QUANTIZERS = 22
"""The offsets of the four quantization tables, or 0."""
CODES = 26
"""The offsets of the eight Huffman tables, DC then AC, or 0."""

RESTART = 34
"""The restart interval as the header gives it."""

WORKSPACE = 35
"""The bytes of memory that decoding needs."""
DECODED = 36
"""A loop sets this once it has done its work. It stays 0 if the file is for Pillow after all."""
FIELDS = 37
