"""The row of arguments that every decoding loop takes."""

from typing import Any

import numpy as np

from dalliance.augment.decoding.baseline.linking import Module, Parts
from dalliance.kernels.cpu.pointers import Memory

TOP, LEFT, ROWS, COLUMNS = range(4)
"""The numbers that follow the buffers begin with the window of the upright picture."""
START, STRIDE, RESULT_ROWS = range(4, 7)
"""The window's offset in the result, the bytes in a row of that, and its rows."""
_NUMBERS = 7


def unpack(module: Module, row: Memory, target_type: Any) -> Parts:
    """Give the views `file`, `record`, `memory`, `indexes` and `target`, and then the `numbers`.

    `memory` has the bytes that the record asks for. The store of indexes may be empty.
    """
    kinds = {"file": np.uint8, "record": np.int64, "memory": np.uint8, "indexes": np.int64}
    views = {}
    for at, (name, kind) in enumerate((kinds | {"target": target_type}).items()):
        address, count = row.load(module, 2 * at), row.load(module, 2 * at + 1)
        views[name] = Memory(module.pointer(address), count, np.dtype(kind))
    views["numbers"] = Memory(row.locate(module, 2 * len(views), _NUMBERS), _NUMBERS, row.dtype)
    return Parts(row.pointer, row.count, row.dtype, views)
