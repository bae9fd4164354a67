"""An order in which each rank needs only its own archives, and only a few of them at a time.

The archives are laid end to end, and that row is cut into lanes of equal length. Position p takes
the next item of lane p modulo the number of lanes. If the number of ranks divides that of the
lanes, each lane therefore belongs to one rank, though the order does not depend on the ranks.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.sources.base import Interleaving


def interleaved(
    layout: Interleaving, places: Array, permute: Callable[[Array, int, str], Array]
) -> Array:
    """Return the items at some places of a pass. `permute` takes places, a size and a name."""
    sizes = layout.sizes
    archives = permute(np.arange(len(sizes), dtype=np.int64), len(sizes), "archives")
    starts = np.append(0, np.cumsum(sizes[archives]))
    length, longer = divmod(int(starts[-1]), layout.lanes)
    steps, lanes = np.divmod(places, layout.lanes)
    in_row = lanes * length + np.minimum(lanes, longer) + steps
    turns = starts.searchsorted(in_row, "right") - 1
    inside = in_row - starts[turns]
    for turn in set(turns.tolist()):
        archive, among = archives.item(turn), turns == turn
        inside[among] = permute(inside[among], sizes.item(archive), f"archive {archive}")
    items: Array = (np.cumsum(sizes) - sizes)[archives[turns]] + inside
    return items
