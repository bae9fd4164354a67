"""Shuffles items that are stored in groups, so that a pass needs only a few groups at a time."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.sources.base import Groups

Permute = Callable[[Array, int, str], Array]
"""Maps places to places, in the permutation of some size that has some name."""


class GroupedPass:
    """The groups are shuffled and cut into windows, and each window's items are shuffled."""

    def __init__(self, groups: Groups, permute: Permute):
        count, self._permute = len(groups.sizes), permute
        shuffled = permute(np.arange(count, dtype=np.int64), count, "groups")
        self._first_items = (np.cumsum(groups.sizes) - groups.sizes)[shuffled]
        self._group_starts = np.append(0, np.cumsum(groups.sizes[shuffled]))
        windows = -(-count // groups.mixed)
        self._window_starts = self._group_starts[np.arange(windows + 1) * count // windows]

    def items(self, places: Array) -> Array:
        windows = self._window_starts.searchsorted(places, "right") - 1
        mixed = np.empty_like(places)
        for window in set(windows.tolist()):
            (start, stop), among = self._window_starts[window : window + 2], windows == window
            name = f"window {window}"
            mixed[among] = start + self._permute(places[among] - start, int(stop - start), name)
        groups = self._group_starts.searchsorted(mixed, "right") - 1
        items: Array = self._first_items[groups] + mixed - self._group_starts[groups]
        return items
