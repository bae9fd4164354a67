"""Decoded pictures, kept within a budget.

Nothing is evicted. An epoch uses each picture once, so a new picture is worth no more than a
kept one, and replacing by recency would lose every picture just before its next use.
"""

import hashlib
import threading
import weakref
from collections.abc import Hashable, Sequence

import numpy as np

from dalliance.kernels.batch import Array, Batch, DType
from dalliance.kernels.memory import address_of
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode
from dalliance.pipeline.sources.base import Reader

_OVERHEAD = 640  # bytes of Python objects for each picture
_ABSENT = (0, 0, 0, 0)


def index_keys(ctx: Context, node: DataNode) -> list[Hashable]:
    """Name a reader's files by their places in the data set."""
    return [(node.key, index) for index in ctx.samples.indices.tolist()]


def sample_keys(ctx: Context, files: Batch) -> Sequence[Hashable]:
    """Name the step's files: by their content if users' code gives them, which is free to vary."""
    node = ctx.step.inputs[0]
    if isinstance(node.step.operator, Reader) and not node.step.operator.calls_user:
        return index_keys(ctx, node)
    return [hashlib.sha256(files.sample(index).data).digest() for index in range(ctx.count)]


class PictureCache:
    def __init__(self, budget: int):
        self._free = budget
        self._lock = threading.Lock()
        self._entries: dict[Hashable, tuple[int, ...]] = {}
        self._pictures: list[Array] = []
        # Weak, so that the room of a chunk that fails is free again.
        self._promised: weakref.WeakValueDictionary[Hashable, Array] = weakref.WeakValueDictionary()

    def find(self, keys: Sequence[Hashable]) -> Array:
        """Return each picture's address, height, width and channels, or zeros."""
        return np.array([self._entries.get(key, _ABSENT) for key in keys], np.int64)

    def reserve(self, keys: Sequence[Hashable], shapes: Array, dtype: DType) -> dict[int, Array]:
        """Return memory, by place in `keys`, for those pictures that fit and are not yet here."""
        costs = shapes.prod(axis=1) * dtype.itemsize + _OVERHEAD
        granted: dict[int, Array] = {}
        with self._lock:
            free = self._free - sum(each.nbytes + _OVERHEAD for each in self._promised.values())
            for place in np.flatnonzero(costs <= free).tolist():
                key = keys[place]
                if costs[place] <= free and key not in self._entries and key not in self._promised:
                    granted[place] = self._promised[key] = np.empty(shapes[place], dtype)
                    free -= costs[place]
        return granted

    def keep(self, pictures: dict[Hashable, Array]) -> None:
        """Take in reserved memory, once it holds its picture."""
        with self._lock:
            for key, picture in pictures.items():
                self._pictures.append(self._promised.pop(key))
                self._entries[key] = (address_of(picture), *picture.shape)
                self._free -= picture.nbytes + _OVERHEAD
