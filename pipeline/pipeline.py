"""The pipeline: a graph, its settings, and the methods that deliver its batches."""

from __future__ import annotations

import functools
import inspect
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Literal, NoReturn, Self

from dalliance.pipeline.epochs.checkpoint import Checkpoint
from dalliance.pipeline.epochs.classes import first_classes
from dalliance.pipeline.epochs.order import MAX_PLACE, LastBatch
from dalliance.pipeline.epochs.recovery import OnError
from dalliance.pipeline.epochs.sharding import OrderRequest, reader_meta
from dalliance.pipeline.execution.cores import usable_cores
from dalliance.pipeline.execution.interrupts import GoBack, all_or_nothing
from dalliance.pipeline.execution.runtime import Runtime
from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.inspection.explain import explain
from dalliance.pipeline.inspection.replay import Replay, replay
from dalliance.pipeline.inspection.stats import Stats, stats_of
from dalliance.pipeline.operators import switches
from dalliance.pipeline.operators.arguments import checked_count, static_value
from dalliance.pipeline.operators.errors import BadFile
from dalliance.pipeline.operators.hints import without_hints
from dalliance.pipeline.operators.keys import checked_seed, fresh_seed, is_manual
from dalliance.pipeline.operators.node import DataNode, Identity, current_scope, scope
from dalliance.pipeline.outputs import Declared, output_nodes
from dalliance.pipeline.ported import CPU_ONLY_DEVICE_ID, PortedCalls
from dalliance.pipeline.sources.base import Classes
from dalliance.pipeline.sources.feeding import Feeding
from dalliance.pipeline.sources.feeds import epoch_lengths
from dalliance.pipeline.sources.iter_setup import IterSetup, SetUp
from dalliance.pipeline.sources.structure import Structure, leaves_of, unflatten
from dalliance.pipeline.state import State

if TYPE_CHECKING:
    from PIL.Image import Image


_StartMethod = Literal["fork", "forkserver", "spawn"]


class Pipeline(PortedCalls):
    """Runs a graph of operators over batches. Use it from one thread at a time.

    The graph comes from `pipeline_def`, from `set_outputs`, or from a subclass's `define_graph`.

    Args:
        batch_size: Samples in a batch, on each shard.
        num_threads: Worker threads. The default is the cores that this process may use, within its
            container's CPU quota, divided among the ranks on this machine.
        device_id: The GPU to use, if any operator runs on one. The default is 0.
        seed: Fixes every draw. None or -1 takes a fresh seed, which `seed` then holds.
        device: "gpu" runs every operator that can run there on the GPU.
        prefetch_queue_depth: Batches computed ahead. The default is 2, or more for many threads.
        shard_id, num_shards: Shard r of n takes positions r, r + n, ... of each epoch's order.
        last_batch: What to do with an epoch's short last batch: "partial" (the default), "drop",
            "pad", or "wrap", which fills it from the next epoch as DALI does. With
            DALLIANCE_LIKE_DALI=1 in the environment, that is the default for readers, and "drop"
            for a source of single samples.
        sample_weights: A weight for each item of the reader. Epochs then draw with replacement.
            "balanced" makes all classes equally likely. A function gets the reader's labels, and
            returns the weights.
        repeats: Repeated augmentation: each item that an epoch takes comes this many times in a
            row, with draws of its own. The epoch keeps its length, so it takes fewer items.
        samples_per_epoch: An epoch's length over all shards; by default the number of items.
        on_error: What a bad file does: "raise", "skip" or "replace".
        checkpoint: Goes on from where `checkpoint()` was called.
        fuse: Whether neighbouring pointwise operators share a kernel. It never changes a result.
        cpu_only: Run everything on the CPU, whatever device the graph asks for. The default is
            whether the environment has DALLIANCE_CPU_ONLY=1.
        py_num_workers, py_start_method: The processes of each `external_source(parallel=True)`:
            by default 1, started by "fork". With 0 the source stays in this process.
        output_dtype, output_ndim, output_layout: What every batch must have; one value for all
            outputs, or one for each. An output that has no layout takes the given one.
    """

    def __init__(
        self,
        batch_size: int | None = None,
        num_threads: int | None = None,
        device_id: int | None = None,
        seed: int | None = None,
        *,
        device: Literal["cpu", "gpu"] = "cpu",
        prefetch_queue_depth: int | Mapping[str, int] | None = None,
        shard_id: int | None = None,
        num_shards: int | None = None,
        last_batch: LastBatch | None = None,
        sample_weights: Any = None,
        repeats: int = 1,
        samples_per_epoch: int | None = None,
        on_error: OnError = "raise",
        checkpoint: str | None = None,
        fuse: bool = True,
        cpu_only: bool | None = None,
        py_num_workers: int | None = None,
        py_start_method: _StartMethod | None = None,
        output_dtype: Any = None,
        output_ndim: Any = None,
        output_layout: Any = None,
        **hints: Any,
    ):
        without_hints("Pipeline", hints, PIPELINE_ARGUMENTS)
        if batch_size is None:
            raise TypeError("a pipeline needs batch_size")
        if isinstance(prefetch_queue_depth, Mapping):  # DALI's {"cpu_size": 2, "gpu_size": 2}
            prefetch_queue_depth = max(prefetch_queue_depth.values(), default=None)
        device_id = None if device_id == CPU_ONLY_DEVICE_ID else device_id
        self._settings = {
            "batch_size": batch_size, "num_threads": num_threads, "device_id": device_id,
            "device": device, "prefetch_queue_depth": prefetch_queue_depth, "shard_id": shard_id,
            "num_shards": num_shards, "last_batch": last_batch, "sample_weights": sample_weights,
            "repeats": repeats, "samples_per_epoch": samples_per_epoch, "on_error": on_error,
            "fuse": fuse, "output_dtype": output_dtype, "output_ndim": output_ndim,
            "output_layout": output_layout,
        }  # fmt: skip
        self.batch_size: int = checked_count("batch_size", batch_size, 1)
        self.max_batch_size = self.batch_size
        self.num_threads: int = checked_count("num_threads", num_threads, 1) or usable_cores()
        self._has_default_threads = num_threads is None
        self.device_id: int | None = checked_count("device_id", device_id, 0)
        self.device: str = static_value("device", device, Literal["cpu", "gpu"])
        given = checked_seed(seed)
        request = OrderRequest(
            self.batch_size,
            fresh_seed() if given is None else given,
            given is not None or is_manual(),
            checked_count("shard_id", shard_id, 0),
            checked_count("num_shards", num_shards, 1),
            static_value("last_batch", last_batch, LastBatch | None),
            sample_weights,
            _checked_length("repeats", repeats) or 1,
            _checked_length("samples_per_epoch", samples_per_epoch),
            like_dali=switches.like_dali(),
        )
        feeding = Feeding(
            1 if py_num_workers is None else checked_count("py_num_workers", py_num_workers, 0),
            static_value("py_start_method", py_start_method or "fork", _StartMethod),
            IterSetup(self),
        )
        self.py_num_workers, self.py_start_method = feeding.num_workers, feeding.start_method
        self._declared = Declared(output_dtype, output_ndim, output_layout)
        open_runtime = functools.partial(
            Runtime,
            depth=checked_count("prefetch_queue_depth", prefetch_queue_depth, 1),
            device_id=self.device_id or 0,
            on_error=static_value("on_error", on_error, OnError),
            feeding=feeding,
        )
        self._state = State(request, checkpoint, self.num_threads, open_runtime)
        if cpu_only is None:
            cpu_only = switches.cpu_only()
        self._make_graph = functools.partial(
            Graph,
            device=self.device,
            fuse=static_value("fuse", fuse, bool),
            cpu_only=static_value("cpu_only", cpu_only, bool),
        )
        self._written: list[Identity] = []
        self._structure: Structure = None
        """That of the outputs, unless they are a plain tuple."""
        self._scopes: list[ExitStack] = []
        self._loop_epoch: int | None = None
        """The epoch of the last batch, if a `for` loop took it and the pipeline is still there."""

    @property
    def seed(self) -> int:
        return self._state.request.seed

    @property
    def num_outputs(self) -> int:
        return len(self._defined().planned().outputs)

    @staticmethod
    def current() -> Pipeline | None:
        """Return the pipeline whose graph is being written."""
        pipeline: Pipeline | None = current_scope().pipeline
        return pipeline

    def __enter__(self) -> Self:
        changes = {"written": self._written, "pipeline": self, "parent": None, "branch": None}
        self._scopes.append(opened := ExitStack())
        opened.enter_context(scope(**changes))
        return self

    def __exit__(self, *_: object) -> None:
        self._scopes.pop().close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a pipeline cannot be pickled or copied: make one in each process, and carry its "
            "place over with checkpoint()"
        )

    def set_outputs(self, *outputs: Any) -> None:
        """Name the nodes whose batches `run` returns, also inside tuples, lists and dicts.

        `run` returns a tuple of the same structure, or for one dict that dict.
        """
        is_dict = len(outputs) == 1 and isinstance(outputs[0], Mapping)
        self._set_result(outputs[0] if is_dict else outputs)

    def _set_result(self, result: Any) -> None:
        """Take what a graph's function returned."""
        if self._state.order:
            raise RuntimeError("the pipeline is built, so its outputs can no longer change")
        nodes, structure = output_nodes(result)
        self._declared.fit(len(nodes))
        self._state.graph = self._make_graph(nodes, self._written)
        self._structure = structure

    def _nested(self, outputs: tuple[Any, ...]) -> Any:
        return outputs if self._structure is None else unflatten(self._structure, iter(outputs))

    def _flat(self, result: Any) -> tuple[Any, ...]:
        """Undo `_nested`."""
        structure = self._structure
        return result if structure is None else tuple(leaves_of(structure, result, "the result"))

    def build(self) -> None:
        """Check the graph and its readers now, and not at the first batch."""
        self._defined().settled()

    def _defined(self) -> State:
        if self._state.graph is None:
            if not hasattr(self, "define_graph"):
                raise RuntimeError("the pipeline has no outputs; call set_outputs first")
            with self:
                self._set_result(self.define_graph())
        return self._state

    def _running(self) -> Runtime:
        return self._defined().running()

    def close(self) -> None:
        """Stop the threads, and wait until none of them uses a source. Batches stay valid."""
        self._state.close()

    def _take(self) -> Any:
        """Deliver the next step, or None if it has no batch."""
        schedule = self._running().schedule
        if self._has_iter_setup and not any(isinstance(f, SetUp) for f in schedule.feeds.values()):
            self.iter_setup()  # since no input asks for it
        if (outputs := schedule.take()) is None:
            return None
        self._declared.check(outputs)
        return self._nested(outputs)

    def _bookmark(self) -> GoBack:
        go_back = self._running().schedule.bookmark()

        def leave_loop() -> None:
            go_back()
            self._loop_epoch = None  # so that a new loop goes on with this epoch

        return leave_loop

    @all_or_nothing
    def run(self, /, **inputs: Any) -> Any:
        """Return the next batch of each output, going on from one epoch into the next.

        Each is a `TensorList`. They come in a tuple, or nested as the graph's function gave them.
        Keyword arguments are batches for the external sources of those names. At the end of an
        external source that does not cycle, it raises StopIteration once. A call that Ctrl-C
        interrupts is as if it had not been made.
        """
        schedule = self._running().schedule
        if inputs:
            go_back = schedule.bookmark()
            try:
                for name, data in inputs.items():
                    self.feed_input(name, data)
                schedule.require_ready()
            except Exception:
                go_back()  # so that no input is a batch ahead of the others
                raise
        self._loop_epoch = None
        while True:
            fresh = schedule.cursor.position == 0
            ended = schedule.peek() is None
            if (outputs := self._take()) is not None:
                return outputs
            if ended and (fresh or not all(feed.cycles for feed in schedule.feeds.values())):
                raise StopIteration

    def __iter__(self) -> Iterator[Any]:
        """Yield the rest of this epoch, or the next epoch if the last loop was left early."""
        schedule = self._running().schedule
        feeds = schedule.feeds.values()
        has_epochs = schedule.order.size is not None or bool(feeds)
        left_early = self._loop_epoch == schedule.cursor.epoch
        if left_early and has_epochs and all(feed.restartable for feed in feeds):
            schedule.seek(schedule.order.start_of(schedule.cursor.epoch + 1, schedule.cursor))
        return _Epoch(self)

    def __len__(self) -> int:
        """Return this shard's number of batches in a whole epoch."""
        schedule = self._running().schedule
        lengths = epoch_lengths(schedule.feeds, schedule.order.steps_left())
        if all(length is None for length in lengths):
            raise TypeError("this pipeline has no length, since it has no reader or sized source")
        least = min(length for length in lengths if length is not None)
        return math.floor(least) if schedule.order.last_batch == "drop" else math.ceil(least)

    def __bool__(self) -> bool:
        return True

    @property
    def epoch(self) -> int:
        """The epoch of the next batch."""
        epoch: int = vars(self)["epoch"] if "epoch" in vars(self) else self._defined().cursor.epoch
        return epoch

    @epoch.setter
    def epoch(self, value: Any) -> None:
        if type(self) is Pipeline:
            raise AttributeError("the epoch cannot be assigned; call set_epoch")
        vars(self)["epoch"] = value  # a subclass's own counter, since DALI leaves this name free

    def set_epoch(self, epoch: int) -> None:
        """Make the next batch the first of `epoch`.

        Just after a restore, the checkpoint's own epoch keeps its place, so a training loop may
        call this at the top of every epoch, before or after `iter`.
        """
        epoch, schedule = _checked_place("epoch", epoch), self._running().schedule
        state = self._state
        if schedule.cursor != state.chosen or epoch != state.chosen.epoch:
            state.start = state.chosen = schedule.order.start_of(epoch)
            schedule.seek(state.start)
        self._loop_epoch = None

    def reader_meta(self, name: str | None = None) -> dict[str, Any]:
        """Return DALI's description of the named reader, or those of all readers by name."""
        state = self._defined()
        return reader_meta(state.planned(), state.settled(), name)

    def checkpoint(self) -> str:
        """Return a short JSON string from which a pipeline goes on with the next batch."""
        return self._defined().checkpoint().dumps()

    def restore(self, checkpoint: str) -> None:
        """Go on from a checkpoint of the same graph and data set, and take over its seed.

        The batch size, the number of threads or ranks and the device may all differ.
        """
        self._defined().restore(Checkpoint.loads(checkpoint))
        self._loop_epoch = None

    def replay(self, epoch: int, position: int) -> Replay:
        """Recompute one sample and report what was drawn for it. The pipeline keeps its place."""
        epoch, position = _checked_place("epoch", epoch), _checked_place("position", position)
        return replay(self._running(), epoch, position, self._state.start)

    def preview(self, path: str | os.PathLike[str] | None = None, rows: int = 6) -> Image:
        """Draw the next batch's first samples, a column for each stage. It is not consumed.

        The picture is saved if `path` is given, and returned, so that a notebook shows it.
        """
        from dalliance.pipeline.inspection.preview import preview

        picture = preview(self._running(), checked_count("rows", rows, 1))
        if path is not None:
            picture.save(path)
        return picture

    def stats(self) -> Stats:
        """Return the time that each operator took, and how long the consumer waited."""
        return stats_of(self._state.runtime)

    @property
    def errors(self) -> list[BadFile]:
        """The bad files met so far, each once."""
        runtime = self._state.runtime
        return list(runtime.recovery.errors.values()) if runtime else []

    def explain(self, code: bool = True) -> str:
        """Describe the recorded plan and, unless `code` is false, list its code and kernels.

        The plan is traced on real samples, so this computes the next batch. It is not consumed.
        """
        runtime = self._running()
        if all(feed.prefetches for feed in runtime.schedule.feeds.values()):
            runtime.schedule.peek()
        return explain(runtime.executor.plan, code)


class _Epoch:
    """Iterates over one epoch. Unlike a generator, it goes on after a batch has raised."""

    def __init__(self, pipeline: Pipeline):
        self._pipeline, self._bookmark = pipeline, pipeline._bookmark
        self._epoch: int | None = None
        """Fixed by the first batch, since trainers call `set_epoch` after `iter`."""

    def __iter__(self) -> Self:
        return self

    @all_or_nothing
    def __next__(self) -> Any:
        schedule = self._pipeline._running().schedule
        if self._epoch is None:
            self._epoch = schedule.cursor.epoch
        while schedule.cursor.epoch == self._epoch:
            self._pipeline._loop_epoch = self._epoch
            if (outputs := self._pipeline._take()) is not None:
                return outputs
        raise StopIteration


def _checked_place(name: str, value: Any) -> int:
    place: int = static_value(name, value, int)
    if not 0 <= place <= MAX_PLACE:
        raise ValueError(f"{name} must be at least 0 and at most {MAX_PLACE:,}, not {place}")
    return place


def _checked_length(name: str, value: Any) -> int | None:
    return None if value is None else _checked_place(name, checked_count(name, value, 1))


def classes_of(source: Pipeline | DataNode) -> Classes:
    """Return the class names and the labels of `fn.readers.file`.

    Give one of the reader's outputs, or a pipeline, whose first such reader is then meant.
    """
    if not isinstance(source, Pipeline | DataNode):
        raise TypeError(f"give a pipeline or a reader's output, not {source!r:.80}")
    if isinstance(source, DataNode):
        return first_classes([source.step])
    source.build()  # which pairs the readers
    return first_classes(source._state.planned().steps)


PIPELINE_ARGUMENTS = frozenset(inspect.signature(Pipeline).parameters) - {"hints"}
