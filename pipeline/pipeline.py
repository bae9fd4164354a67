"""The pipeline: a graph, its settings, and the methods that deliver its batches."""

from __future__ import annotations

import inspect
import math
import os
import weakref
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, Literal, Self

import numpy as np

from dalliance.pipeline.arguments import Limits, static_value
from dalliance.pipeline.errors import BadFile
from dalliance.pipeline.explain import explain
from dalliance.pipeline.graph import Graph
from dalliance.pipeline.hints import without_hints
from dalliance.pipeline.keys import checked_seed, fresh_seed, is_manual
from dalliance.pipeline.node import Identity, current_scope, scope
from dalliance.pipeline.operator import as_node
from dalliance.pipeline.order import Cursor, LastBatch
from dalliance.pipeline.recovery import OnError
from dalliance.pipeline.runtime import Runtime
from dalliance.pipeline.sharding import OrderRequest, settle_order
from dalliance.pipeline.tensors import TensorList
from dalliance.pipeline.threads import usable_cores


def _count(name: str, value: Any, least: int) -> Any:
    value = static_value(name, value, int | None)
    if value is not None:
        Limits(min=least).check(name, np.asarray(value))
    return value


class Pipeline:
    """Runs a graph of operators over batches. Use it from one thread at a time.

    Args:
        batch_size: Samples in a batch, on each shard.
        num_threads: Worker threads. The default is the cores that this process may use.
        device_id: The GPU to use, if any operator runs on one. The default is 0.
        seed: Fixes every draw. None or -1 takes a fresh seed, which `seed` then holds.
        device: "gpu" runs every operator that can run there on the GPU.
        prefetch_queue_depth: Batches computed ahead. The default is 2, or more for many threads.
        shard_id, num_shards: Shard r of n takes positions r, r + n, ... of each epoch's order.
        last_batch: What to do with an epoch's short last batch: "partial" (the default), "drop"
            or "pad".
        sample_weights: A weight for each item of the reader. Epochs then draw with replacement.
        on_error: What a bad file does: "raise", "skip" or "replace".
        checkpoint: Goes on from where `checkpoint()` was called.
        fuse: Whether neighbouring pointwise operators share a kernel. It never changes a result.
    """

    def __init__(
        self,
        batch_size: int | None = None,
        num_threads: int | None = None,
        device_id: int | None = None,
        seed: int | None = None,
        *,
        device: Literal["cpu", "gpu"] = "cpu",
        prefetch_queue_depth: int | None = None,
        shard_id: int | None = None,
        num_shards: int | None = None,
        last_batch: LastBatch | None = None,
        sample_weights: Any = None,
        on_error: OnError = "raise",
        checkpoint: str | None = None,
        fuse: bool = True,
        **hints: Any,
    ):
        without_hints("Pipeline", hints, PIPELINE_ARGUMENTS)
        if batch_size is None:
            raise TypeError("a pipeline needs batch_size")
        self.batch_size: int = _count("batch_size", batch_size, 1)
        self.max_batch_size = self.batch_size
        self.num_threads: int = _count("num_threads", num_threads, 1) or usable_cores()
        self.device_id: int | None = _count("device_id", device_id, 0)
        self.device: str = static_value("device", device, Literal["cpu", "gpu"])
        given = checked_seed(seed)
        self._request = OrderRequest(
            self.batch_size,
            fresh_seed() if given is None else given,
            given is not None or is_manual(),
            _count("shard_id", shard_id, 0),
            _count("num_shards", num_shards, 1),
            static_value("last_batch", last_batch, LastBatch | None),
            sample_weights,
        )
        self._depth = _count("prefetch_queue_depth", prefetch_queue_depth, 1)
        self._on_error: OnError = static_value("on_error", on_error, OnError)
        self._fuse = static_value("fuse", fuse, bool)
        self._written: list[Identity] = []
        self._scopes = ExitStack()
        self._graph: Graph | None = None
        self._runtime: Runtime | None = None
        self._closed = False
        self._loop_epoch: int | None = None
        """The epoch of the last `for` loop, unless something else has moved the pipeline since."""

    @property
    def seed(self) -> int:
        return self._request.seed

    @staticmethod
    def current() -> Pipeline | None:
        """Return the pipeline whose graph is being written."""
        pipeline: Pipeline | None = current_scope().pipeline
        return pipeline

    def __enter__(self) -> Self:
        changes = {"written": self._written, "pipeline": self, "parent": None, "branch": None}
        self._scopes.enter_context(scope(**changes))
        return self

    def __exit__(self, *_: object) -> None:
        self._scopes.close()

    def set_outputs(self, *outputs: Any) -> None:
        """Name the nodes whose batches `run` returns."""
        if self._runtime:
            raise RuntimeError("the pipeline is built, so its outputs can no longer change")
        if not outputs or any(output is None for output in outputs):
            raise ValueError("a pipeline needs outputs: return nodes from its function")
        nodes = [as_node(output) for output in outputs]
        self._graph = Graph(nodes, self._written, device=self.device, fuse=self._fuse)

    def build(self) -> None:
        """Check the graph and start the threads. The methods that need this do it themselves."""
        self._built()

    def _built(self) -> Runtime:
        if self._closed:
            raise RuntimeError("the pipeline is closed")
        if self._runtime is None:
            if self._graph is None:
                raise RuntimeError("the pipeline has no outputs; call set_outputs first")
            self._runtime = Runtime(
                self._graph,
                settle_order(self._graph, self._request),
                seed=self.seed,
                num_threads=self.num_threads,
                depth=self._depth,
                device_id=self.device_id or 0,
                on_error=self._on_error,
            )
            weakref.finalize(self, self._runtime.close)
        if self._runtime.pid != os.getpid():
            raise RuntimeError(
                "this pipeline was started before the process forked, and threads do not survive "
                "a fork; create the pipeline in the child process"
            )
        return self._runtime

    def close(self) -> None:
        """Stop the threads now, and not when the pipeline is dropped. Batches stay valid."""
        self._closed = True
        if self._runtime:
            self._runtime.close()

    def feed_input(self, name: str, data: Any, layout: str | None = None) -> None:
        """Queue a batch for the `external_source` of that name."""
        feeds = {step.identity.name: feed for step, feed in self._built().schedule.feeds.items()}
        if name not in feeds:
            known = ", ".join(repr(each) for each in feeds if each) or "none"
            raise ValueError(f"no external_source is named {name!r}; the names are {known}")
        feeds[name].give(data, layout)

    def run(self, /, **inputs: Any) -> tuple[TensorList, ...]:
        """Return the next batch of each output, going on from one epoch into the next.

        Keyword arguments are batches for the external sources of those names. At the end of an
        external source that does not cycle, it raises StopIteration once.
        """
        schedule = self._built().schedule
        for name, data in inputs.items():
            self.feed_input(name, data)
        self._loop_epoch = None
        while True:
            fresh = schedule.cursor.position == 0
            ended = schedule.peek() is None
            outputs = schedule.take()
            if outputs is not None:
                return outputs
            if ended and (fresh or not any(feed.cycles for feed in schedule.feeds.values())):
                raise StopIteration

    def __iter__(self) -> Iterator[tuple[TensorList, ...]]:
        """Yield the rest of this epoch, or the next epoch if the last loop was left early."""
        schedule = self._built().schedule
        feeds = schedule.feeds.values()
        has_epochs = schedule.order.size is not None or bool(feeds)
        left_early = self._loop_epoch == schedule.cursor.epoch
        if left_early and has_epochs and all(feed.restartable for feed in feeds):
            schedule.seek(Cursor(schedule.cursor.epoch + 1))
        self._loop_epoch = schedule.cursor.epoch
        return _Epoch(self, schedule.cursor.epoch)

    def __len__(self) -> int:
        """Return this shard's number of batches in a whole epoch."""
        schedule = self._built().schedule
        lengths = [schedule.order.steps_left(), *(feed.length for feed in schedule.feeds.values())]
        if all(length is None for length in lengths):
            raise TypeError("this pipeline has no length, since it has no reader or sized source")
        least = min(length for length in lengths if length is not None)
        return math.floor(least) if schedule.order.last_batch == "drop" else math.ceil(least)

    def __bool__(self) -> bool:
        return True

    @property
    def epoch(self) -> int:
        """The epoch of the next batch."""
        return self._built().schedule.cursor.epoch

    def set_epoch(self, epoch: int) -> None:
        """Make the next batch the first of `epoch`."""
        self._built().schedule.seek(Cursor(_count("epoch", epoch, 0)))
        self._loop_epoch = None

    @property
    def errors(self) -> list[BadFile]:
        """The bad files met so far, each once."""
        return list(self._runtime.recovery.errors.values()) if self._runtime else []

    def explain(self, code: bool = True) -> str:
        """Describe the plan and, unless `code` is false, show the generated kernels.

        Kernels depend on the data's types, so this computes the next batch. It is not consumed.
        """
        runtime = self._built()
        if all(feed.prefetches for feed in runtime.schedule.feeds.values()):
            runtime.schedule.peek()
        return explain(runtime.executor.graph, runtime.executor.kernels.copy(), code)


class _Epoch:
    """Unlike a generator, it goes on after a batch has raised."""

    def __init__(self, pipeline: Pipeline, epoch: int):
        self._pipeline, self._epoch = pipeline, epoch

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[TensorList, ...]:
        schedule = self._pipeline._built().schedule
        while schedule.cursor.epoch == self._epoch:
            outputs = schedule.take()
            if outputs is not None:
                return outputs
        raise StopIteration


PIPELINE_ARGUMENTS = frozenset(inspect.signature(Pipeline).parameters) - {"hints"}
