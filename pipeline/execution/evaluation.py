"""Takes some samples through one stage of a graph."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from dalliance.kernels.batch import Array, Batch, DType, Extent, as_extent, checked_size
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.cpu.queue import HostQueue
from dalliance.kernels.queue import DeviceQueue
from dalliance.pipeline.graph.graph import Graph, input_branches
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import blame
from dalliance.pipeline.operators.node import Branch, DataNode, Step
from dalliance.pipeline.sources.base import Reader
from dalliance.pipeline.sources.samples import Samples

NodeKey: TypeAlias = tuple[int, int]

_SHARED_LIMIT = 1 << 32  # bytes; one huge sample must not reserve that much for all the others


@dataclass(frozen=True)
class Destination:
    """A chunk's part of the dense output buffers of its batch."""

    count: int
    start: int = 0
    buffers: dict[NodeKey, Batch] = field(default_factory=dict)
    """Shared by the batch's chunks. The first to need one decides its shape."""
    lock: threading.Lock = field(default_factory=threading.Lock)


class Evaluation:
    def __init__(
        self,
        graph: Graph,
        seed: int,
        samples: Samples,
        host: HostQueue,
        *,
        gpu: DeviceQueue | None = None,
        feeds: Mapping[Step, tuple[Batch, ...]] | None = None,
        destination: Destination | None = None,
        kernels: dict[tuple[Step, Any], None] | None = None,
    ):
        self.graph = graph
        self.seed = seed
        self.samples = samples
        self.host = host
        self._gpu = gpu
        self.feeds = feeds or {}
        self.values: dict[NodeKey, Any] = {}
        """Each node's batch, holding its branch's samples. An untaken branch has none."""
        self.reports: list[tuple[Context, str, Array]] | None = None
        """Set it to a list to collect what operators report."""
        self.owned: dict[NodeKey, Array] = {}
        """The addresses that were allocated for a pipeline output, and belong to nothing else."""
        self._destination = destination or Destination(len(samples))
        self._kernels = {} if kernels is None else kernels
        self._output_keys = {node.key for node in graph.outputs}
        self._members: dict[Branch | None, Array] = {None: np.arange(len(samples))}
        self._moved: dict[int, tuple[Batch, Batch]] = {}

    @property
    def gpu(self) -> DeviceQueue:
        if self._gpu is None:
            raise ValueError('data is on the GPU; give its source, or the pipeline, device="gpu"')
        return self._gpu

    def run(self, steps: Sequence[Step]) -> None:
        seconds = self.host.seconds
        for step in steps:
            start = time.perf_counter() - sum(seconds.values())
            try:
                self._step(step)
            except Exception as error:
                blame(error, self.graph.culprit(step), from_user=step.operator.calls_user)
                raise
            own = time.perf_counter() - sum(seconds.values()) - start
            seconds[self.graph.labels[step.identity]] += own

    def _step(self, step: Step) -> None:
        slots, operator = self.members(step.branch), step.operator
        if not len(slots):
            return
        if operator.mixes_samples:
            self.host.flush()  # until now, one sample may be finished before the next is begun
        inputs: list[Any] = []
        for node, branch in zip(step.inputs, input_branches(step), strict=True):
            wanted = self.members(branch)
            value = self.fetch(node, wanted) if len(wanted) else None
            if value is not None and step not in self.graph.on_gpu and operator.reads_inputs:
                value = self.place(value, "cpu")
            inputs.append(value)
        channels = _channels(inputs[0]) if operator.by_channels and inputs else 0
        if isinstance(channels, int):
            outputs = _as_tuple(operator.run(Context(self, step, slots), *inputs))
        else:
            outputs = self._by_channels(step, slots, inputs, channels)
        for index, batch in enumerate(outputs):
            self.values[step.serial, index] = batch

    def _by_channels(
        self, step: Step, slots: Array, inputs: list[Any], channels: Array
    ) -> tuple[Batch, ...]:
        runs = [np.flatnonzero(channels == count) for count in np.unique(channels)]
        results = []
        for run in runs:
            ctx = Context(self, step, slots[run])
            outputs = step.operator.run(ctx, *(each.stored().take(run) for each in inputs))
            results.append([output.stored() for output in _as_tuple(outputs)])
        order = np.concatenate(runs).argsort()
        return tuple(Batch.concatenate(parts).take(order) for parts in zip(*results, strict=True))

    def members(self, branch: Branch | None) -> Array:
        """Return the rising places in the chunk of the samples that take a branch."""
        if branch not in self._members:
            assert branch is not None
            slots = self.members(branch.parent)
            if len(slots):
                selector = self.read(self.fetch(branch.selector, slots))
                if np.any(selector.sizes != 1):
                    raise ValueError("a condition must be one value for each sample")
                slots = slots[selector.reshape(()).array() == branch.value]
            self._members[branch] = slots
        return self._members[branch]

    def fetch(self, node: DataNode, slots: Array) -> Any:
        """Return a node's value for some of the samples that it has."""
        value, held = self.values[node.key], self.members(node.step.branch)
        return value if len(held) == len(slots) else value.stored().take(held.searchsorted(slots))

    def place(self, batch: Batch, device: str) -> Batch:
        if batch.device == device:
            return batch
        if id(batch) not in self._moved:
            moved = (
                self.gpu.upload(self.read(batch)) if device == "gpu" else self.gpu.download(batch)
            )
            moved.role = batch.role
            self._moved[id(batch)] = batch, moved
        return self._moved[id(batch)][1]

    def read(self, batch: Batch) -> Batch:
        batch = self.place(batch.stored(), "cpu")
        if not self.host.is_ready(batch):
            self.host.flush()
        return batch

    def output(
        self, ctx: Context, index: int, extents: Sequence[Extent], dtype: DType, layout: str
    ) -> Batch:
        key = ctx.step.serial, index
        if key not in self._output_keys or ctx.count != len(self.samples):
            result = ctx.empty(extents, dtype, layout)
            if ctx.queue is self.host:
                self.host.note_result(result, ctx.label)
            return result
        batch = None if ctx.queue is not self.host else self._shared(key, extents, dtype, layout)
        batch = ctx.empty(extents, dtype, layout) if batch is None else batch
        self.owned[key] = batch.addresses
        return batch

    def _shared(
        self, key: NodeKey, extents: Sequence[Extent], dtype: DType, layout: str
    ) -> Batch | None:
        """Return this chunk's part of its batch's buffer, if its samples have the shape for it."""
        shape, target = tuple(map(as_extent, extents)), self._destination
        size = checked_size(shape)
        if not isinstance(size, int) or size * dtype.itemsize * target.count > _SHARED_LIMIT:
            return None
        with target.lock:
            if key not in target.buffers:
                target.buffers[key] = self.host.empty(target.count, shape, dtype)
        whole = target.buffers[key]
        if (whole.extents, whole.dtype) != (shape, dtype):
            return None
        addresses = whole.addresses[target.start : target.start + len(self.samples)]
        return Batch(addresses, shape, dtype, whole.owners, layout)

    def deliver(self, node: DataNode, device: str) -> Batch:
        """Give an output memory of its own, so that the user may keep it and write to it."""
        batch: Batch = self.values[node.key]
        if batch.device != device and device == "cpu":
            return self.place(batch, device)
        owned = batch.device == device and batch.addresses is self.owned.get(node.key)
        if owned and (device == "cpu" or batch.is_dense or not batch.is_uniform):
            return batch
        source = self.place(batch, device)
        queue = self.gpu if device == "gpu" else self.host
        shape = batch.extents, batch.dtype, batch.layout
        target = self._shared(node.key, *shape) if device == "cpu" else None
        target = queue.empty(len(batch), *shape) if target is None else target
        target.role = batch.role
        queue.label = self.graph.labels[node.step.identity]
        values = {"source": source, "target": target}
        queue.launch(copy_kernel(batch.dtype), self._members[None], 1, batch.sizes, values)
        self.values[node.key], self.owned[node.key] = target, target.addresses
        return target

    def note_kernel(self, step: Step, kernel: Any) -> None:
        self._kernels[step, kernel] = None

    def report(self, ctx: Context, name: str, values: Array) -> None:
        if self.reports is not None:
            self.reports.append((ctx, name, values))

    @staticmethod
    def describe(step: Step, samples: Samples, index: int) -> str:
        while step.inputs:
            step = step.inputs[0].step
        if isinstance(step.operator, Reader):
            return step.operator.describe(int(samples.indices[index]))
        return f"the sample at position {samples.positions[index]}"


def _as_tuple(outputs: Any) -> tuple[Any, ...]:
    return tuple(outputs) if isinstance(outputs, tuple | list) else (outputs,)


def _channels(batch: Batch) -> Extent:
    return batch.extents[batch.layout.find("C")] if batch.extents else 0
