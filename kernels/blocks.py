"""Block descriptors: the pieces into which every back end cuts a launch.

A sample's grid is numbered row by row, with each row padded to a multiple of four columns, so
that a block starts where a Philox counter does. A descriptor is (sample, offset, count).
"""

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.kernel import COLUMNS_SLOT, ROWS_SLOT

HOST_BLOCK_SIZE = 1 << 20
"""Grid cells in a block on the CPU. A sample of more than two blocks is shared among threads."""


def grid_sizes(table: Array) -> Array:
    """Return the padded size of each sample's grid."""
    sizes: Array = table[:, ROWS_SLOT] * (table[:, COLUMNS_SLOT] + 3 & ~3)
    return sizes


def describe_blocks(table: Array, block_size: int) -> Array:
    """Cut a launch into int64 descriptors of at most `block_size`, a multiple of four."""
    sizes = grid_sizes(table)
    counts = -(-sizes // block_size)
    samples = np.repeat(np.arange(len(table)), counts)
    blocks = np.empty((len(samples), 3), np.int64)
    blocks[:, 0] = samples
    blocks[:, 1] = (np.arange(len(samples)) - (np.cumsum(counts) - counts)[samples]) * block_size
    blocks[:, 2] = np.minimum(sizes[samples] - blocks[:, 1], block_size)
    return blocks
