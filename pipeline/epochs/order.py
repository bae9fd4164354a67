"""The order of an epoch's samples, computed from their positions, and its division into shards."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from dalliance.kernels.batch import Array, Batch
from dalliance.kernels.cpu.queue import HostQueue
from dalliance.kernels.expr import F64, I64, U64, cast
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.memory import Pool
from dalliance.kernels.permutation import permute, splitmix
from dalliance.pipeline.epochs.interleaving import interleaved
from dalliance.pipeline.operators.keys import derive_key
from dalliance.pipeline.sources.base import Interleaving
from dalliance.pipeline.sources.samples import Samples

LastBatch: TypeAlias = Literal["partial", "drop", "pad", "wrap"]

MAX_PLACE = 1 << 62
"""The largest epoch or position. Kernels count in int64, and a step must fit beyond it."""

_AHEAD = 4096  # positions; computing this many costs little more than computing one
_NO_SAMPLES = Samples(-1, *np.zeros((3, 1), np.int64))
_host = HostQueue(Pool())


class Cursor(NamedTuple):
    """The first position, over all shards, that the next step takes."""

    epoch: int = 0
    position: int = 0


_FIRST = Cursor()


@functools.cache
def _order_kernel(weighted: bool) -> Kernel:
    kernel = Kernel("order")
    position, key = kernel.buffer("positions", I64)[kernel.column], kernel.scalar("key", U64)
    if weighted:
        result = cast(splitmix(key, position) >> 11, F64) * 2.0**-53
    else:
        result = permute(position, kernel.scalar("size", I64), key)
    kernel.buffer("output", F64 if weighted else I64)[kernel.column] = result
    return kernel


@dataclass(frozen=True, eq=False)
class Order:
    batch_size: int
    size: int | None = None
    """Samples in an epoch, over all shards. None without a reader."""
    seed: int | None = None
    """None keeps the data set's own order."""
    shard_id: int = 0
    num_shards: int = 1
    last_batch: LastBatch = "partial"
    cumulative_weights: Array | None = None
    """If given, each pick draws an item with replacement."""
    interleaving: Interleaving | None = field(default=None, kw_only=True)
    """If given, a pass goes through a few archives at a time."""
    item_count: int | None = None
    """The data set's items. None if an epoch has as many samples."""
    repeats: int = 1
    """The number of neighbouring positions that hold one pick from the data set."""

    @property
    def items(self) -> int | None:
        return self.item_count or self.size

    _ahead: list[Samples] = field(default_factory=lambda: [_NO_SAMPLES], init=False)
    """The samples that were last computed, which reach over the next batches."""

    def steps_left(self, position: int = 0, shard_id: int | None = None) -> int | None:
        """Count a shard's batches from a position to the epoch's end."""
        if self.size is None:
            return None
        left, stride = self.size - position, self.batch_size * self.num_shards
        if self.last_batch == "partial":
            left -= self.shard_id if shard_id is None else shard_id
        return max(left // stride if self.last_batch == "drop" else -(-left // stride), 0)

    def normalized(self, cursor: Cursor) -> Cursor:
        """Move on to the next epoch if no shard has a step left, so that all ranks agree."""
        if self.steps_left(cursor.position, 0) == 0:
            return self.start_of(cursor.epoch + 1, cursor)
        return cursor

    def start_of(self, epoch: int, step: Cursor = _FIRST) -> Cursor:
        """Return where an epoch starts, in the run that has a step at `step`.

        With "wrap", that is after the samples which filled the epoch before. A data set that is
        smaller than one step starts afresh, so that no epoch is left without a batch.
        """
        stride = self.batch_size * self.num_shards
        if self.last_batch != "wrap" or self.size is None or self.size < stride:
            return Cursor(epoch)
        return Cursor(epoch, (step.position - (epoch - step.epoch) * self.size) % stride)

    def samples(self, cursor: Cursor, shard_id: int | None = None) -> Samples:
        """Return a shard's batch of the step at `cursor`. In the last step it may be empty."""
        stop = cursor.position + self.batch_size * self.num_shards
        if self.size is not None and self.last_batch == "partial":
            stop = min(stop, self.size)
        first = cursor.position + (self.shard_id if shard_id is None else shard_id)
        count, ahead = len(range(first, stop, self.num_shards)), self._ahead[0]
        skipped, rest = divmod(first - ahead.positions.item(0), self.num_shards)
        if ahead.epoch != cursor.epoch or rest or not 0 <= skipped <= len(ahead) - count:
            stop = first + max(count, min(_AHEAD, self.size or _AHEAD)) * self.num_shards
            ahead = self.at(cursor.epoch, np.arange(first, stop, self.num_shards, dtype=np.int64))
            self._ahead[0], skipped = ahead, 0
        return ahead.take(slice(skipped, skipped + count))

    def at(self, epoch: int, positions: Array) -> Samples:
        if self.size is None:
            return Samples(epoch, positions, positions, np.zeros(len(positions), np.bool_))
        picks, beyond = positions % self.size // self.repeats, positions >= self.size
        indices = self._picked(epoch, picks)
        if self.last_batch == "wrap" and beyond.any():
            indices[beyond] = self._picked(epoch + 1, picks[beyond])
        return Samples(epoch, positions, indices, beyond)

    def _picked(self, epoch: int, picks: Array) -> Array:
        """Return an epoch's picks, which go on through the passes where the last epoch's ended."""
        assert self.size is not None and self.items is not None
        if self.repeats == 1 and self.size == self.items:
            return self.of_pass(epoch, picks)
        first, start = divmod(epoch * -(-self.size // self.repeats), self.items)
        passes, places = np.divmod(picks + start, self.items)
        for later in set(passes.tolist()):
            among = passes == later
            places[among] = self.of_pass(first + later, places[among])
        indices: Array = places
        return indices

    def _permuted(self, number: int, places: Array, size: int, name: str) -> Array:
        """Shuffle a named part of a pass as if it were a data set."""
        seed = None if self.seed is None else derive_key(self.seed, number, name)
        return Order(1, size, seed).of_pass(0, places)

    def of_pass(self, number: int, places: Array) -> Array:
        """Return the items at some places of one pass over the data set."""
        if self.interleaving:
            return interleaved(self.interleaving, places, functools.partial(self._permuted, number))
        if self.seed is None or not len(places):
            return places
        weights = self.cumulative_weights
        result = np.empty(len(places), I64 if weights is None else F64)
        values = {
            "positions": Batch.from_array(places[None]),
            "size": self.items,
            "key": np.uint64(derive_key(self.seed, number, "")).view(np.int64),
            "output": Batch.from_array(result[None]),
        }
        _host.launch(_order_kernel(weights is not None), 1, 1, len(result), values)
        return result if weights is None else weights.searchsorted(result * weights[-1], "right")
