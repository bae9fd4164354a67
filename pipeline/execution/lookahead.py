"""Tells the readers of remote files which items the coming batches will take."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from dalliance.kernels.batch import Array
from dalliance.pipeline.epochs.order import Cursor, Order
from dalliance.pipeline.epochs.sharding import readers_of
from dalliance.pipeline.graph.graph import Graph

_NEXT_EPOCH = 8  # one part in this many is read ahead, since no further epoch may be wanted


def _batches_from(order: Order, place: tuple[int, int]) -> Iterator[tuple[Cursor, Array]]:
    cursor, stride = Cursor(*place), order.batch_size * order.num_shards
    while True:
        yield cursor, order.samples(cursor).indices
        cursor = order.normalized(Cursor(cursor.epoch, cursor.position + stride))


class Lookahead:
    def __init__(self, graph: Graph, order: Order):
        self._readers = [each for r in readers_of(graph).values() if (each := r.requests_ahead())]
        self._upcoming = partial(_batches_from, replace(order))  # a copy, for another thread
        self._reach = (order.size or 0) // _NEXT_EPOCH
        lanes = order.interleaving.lanes if order.interleaving else 0
        self._cycle = -(-lanes * order.repeats // order.batch_size)
        for reader in self._readers:
            reader.open()

    @property
    def has_readers(self) -> bool:
        return bool(self._readers)

    def move(self, oldest: Cursor, newest: Cursor) -> None:
        """Say which batches are being computed."""
        for reader in self._readers:
            is_early = newest.position < self._reach  # perhaps only prefetching has got here
            horizon = newest.epoch + (not is_early or oldest.epoch == newest.epoch), self._reach
            reader.follow(self._upcoming, oldest, newest, horizon, self._cycle)

    def close(self) -> None:
        readers, self._readers = self._readers, []
        for reader in readers:
            reader.close()
