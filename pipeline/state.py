"""Holds a pipeline's graph, order of samples and threads, and its place in the epochs."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable
from dataclasses import replace

from dalliance.pipeline.epochs.checkpoint import Checkpoint, describe_start
from dalliance.pipeline.epochs.order import Cursor, Order
from dalliance.pipeline.epochs.sharding import (
    OrderRequest,
    require_runnable,
    settle_order,
    would_overlap,
)
from dalliance.pipeline.execution.runtime import Runtime
from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.inspection.replay import require_seekable
from dalliance.pipeline.operators.errors import warn_user


class State:
    """Each part is made when it is first needed, since a loader may still change the order."""

    def __init__(
        self,
        request: OrderRequest,
        checkpoint: str | None,
        num_threads: int,
        open_runtime: Callable[..., Runtime],
    ):
        self._saved = None if checkpoint is None else Checkpoint.loads(checkpoint)
        self.request = replace(request, seed=self._saved.seed) if self._saved else request
        self.graph: Graph | None = None
        self.order: Order | None = None
        self.runtime: Runtime | None = None
        self.start = Cursor()
        """Where the pipeline was last put: by a restore, by `set_epoch` or by a new order."""
        self.chosen = Cursor()
        """Where the user last put it, by a restore or by `set_epoch`."""
        self.num_threads = num_threads
        self._open_runtime = open_runtime
        self._origin: Checkpoint | None = None
        self._finalizer: weakref.finalize[[], State] | None = None
        self._closed = False

    def planned(self) -> Graph:
        assert self.graph is not None
        return self.graph

    def settled(self) -> Order:
        if self.order is None:
            if self._saved:
                self.restore(self._saved)
            else:
                self.order = settle_order(self.planned(), self.request)
        assert self.order is not None
        return self.order

    def running(self) -> Runtime:
        if self._closed:
            raise RuntimeError("the pipeline is closed")
        if self.runtime is None:
            if would_overlap(self.planned(), self.request, self.settled()):
                warn_user(
                    "shuffled shards need one common seed, and these have none, so they take the "
                    "same order in every run; give every rank's pipeline the same seed="
                )
                self.reorder(replace(self.request, order_seed=0), self.start)
            order = self.settled()
            require_runnable(self.request, order, self.start.position)
            runtime = self._open_runtime(
                self.planned(), order, self.request.seed, num_threads=self.num_threads
            )
            runtime.schedule.seek(self.start)
            self._finalizer = weakref.finalize(self, runtime.close)
            self.runtime = runtime
        if self.runtime.pid != os.getpid():
            raise RuntimeError(
                "this pipeline was started before the process forked, and threads do not survive "
                "a fork; create the pipeline in the child process"
            )
        return self.runtime

    def close(self) -> None:
        self._closed = True
        self._stop(self.runtime)

    def _stop(self, runtime: Runtime | None) -> None:
        if runtime and self._finalizer:
            runtime.close(wait=True)
            self._finalizer.detach()

    @property
    def cursor(self) -> Cursor:
        order = self.settled()
        return self.runtime.schedule.cursor if self.runtime else order.normalized(self.start)

    def reorder(self, request: OrderRequest, start: Cursor) -> None:
        """Take another order or seed, and go on from `start`."""
        order, runtime = settle_order(self.planned(), request), self.runtime
        # One call, so that Ctrl-C cannot leave the new order with the old place.
        vars(self).update(order=order, request=request, start=start, _origin=None, runtime=None)
        self._stop(runtime)

    def checkpoint(self) -> Checkpoint:
        epoch, position = self.cursor
        if self._origin is None:
            self._origin = describe_start(self.planned(), self.settled(), self.request.seed)
        return replace(self._origin, epoch=epoch, position=position)

    def restore(self, saved: Checkpoint) -> None:
        graph = self.planned()
        order = self.order or settle_order(graph, self.request)
        saved.require_match(self._origin or describe_start(graph, order, self.request.seed))
        require_seekable(graph, "resumed")
        request = replace(
            self.request, seed=saved.seed, order_seed=saved.order_seed, seed_is_common=True
        )
        self.chosen = Cursor(saved.epoch, saved.position)
        self.reorder(request, self.chosen)
