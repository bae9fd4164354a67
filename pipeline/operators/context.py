"""What an operator sees while it runs: its samples, its arguments and its device."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from dalliance.kernels.batch import Array, Batch, DType, Extent
from dalliance.kernels.cpu.native import Native
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.queue import Queue
from dalliance.pipeline.operators.errors import BadFile, BadFileError
from dalliance.pipeline.operators.keys import derive_key
from dalliance.pipeline.operators.node import Branch, Step

if TYPE_CHECKING:
    from dalliance.pipeline.execution.evaluation import Evaluation


class Context:
    """One step on some samples of one batch: those at the places `slots` of a chunk."""

    def __init__(self, evaluation: Evaluation, step: Step, slots: Array):
        self.evaluation = evaluation
        self.step = step
        self.slots = slots
        self.count = len(slots)
        whole = self.count == len(evaluation.samples)
        self.samples = evaluation.samples if whole else evaluation.samples.take(slots)
        self.host = evaluation.host
        self.queue: Queue = evaluation.gpu if step in evaluation.graph.on_gpu else self.host
        self.label = evaluation.graph.labels[step.identity]

    @property
    def key(self) -> int:
        """The 64-bit key of this operator's draws in this epoch."""
        seed, name = self.evaluation.graph.streams[self.step.identity]
        return derive_key(self.evaluation.seed if seed is None else seed, self.samples.epoch, name)

    def part(self, places: Array) -> Context:
        """Return this step on some of its samples, given by their rising indices."""
        whole = len(places) == self.count
        return self if whole else Context(self.evaluation, self.step, self.slots[places])

    def arg(self, name: str) -> Any:
        """Return an `Arg`'s checked values, or None if it was not given.

        The first axis is the sample; it has length 1 for a constant, and so broadcasts. An
        argument declared `scalar` has no other axis.
        """
        operator = self.step.operator
        value = getattr(operator, name)
        if value is None:
            return None
        if name in self.step.arguments:
            batch = self.arg_batch(name)
            if not batch.is_uniform:
                raise ValueError(f"{name} must have the same shape for all samples")
            values = batch.array()
        else:
            values = value[None]
        return values.reshape(-1) if operator.per_sample()[name].scalar else values

    def arg_batch(self, name: str) -> Batch:
        """Return a given `Arg`'s checked values as a host batch, which may be ragged."""
        operator = self.step.operator
        if name not in self.step.arguments:
            return Batch.repeat(getattr(operator, name), self.count)
        batch = self.read(self.evaluation.fetch(self.step.arguments[name], self.slots))
        limits = operator.per_sample()[name]
        if batch.is_uniform:
            limits.check_shape(name, batch.extents)
            limits.check(name, batch.array())
        else:
            for index in range(self.count):
                limits.check_shape(name, batch.shape(index))
                limits.check(name, batch.sample(index))
        return batch

    def read(self, batch: Batch) -> Batch:
        """Return a batch on the host with its elements written, running what is queued for it."""
        return self.evaluation.read(batch)

    def place(self, batch: Batch) -> Batch:
        """Return a batch on this step's device."""
        return self.evaluation.place(batch, self.queue.device)

    def constant(self, values: Array) -> Batch:
        """Make a kernel's buffer from an array whose first axis is the sample, or has length 1."""
        if len(values) == 1:
            return Batch.repeat(values[0], self.count)
        return Batch.from_array(values)

    def output(
        self, extents: Sequence[Extent], dtype: DType, layout: str = "", index: int = 0
    ) -> Batch:
        """Allocate the step's output number `index`. If the user gets it, it is never copied.

        Fill it from Python or by launches, not both: launches may be given another place for it.
        """
        return self.evaluation.output(self, index, extents, dtype, layout)

    def empty(self, extents: Sequence[Extent], dtype: DType, layout: str = "") -> Batch:
        """Allocate a batch that is not an output."""
        return self.queue.empty(self.count, extents, dtype, layout)

    def scratch(self, extents: Sequence[Extent], dtype: DType) -> Batch:
        """Allocate a batch that passes values between this step's launches, in cache.

        Nothing may be read between those launches: fetch arguments first.
        """
        return self.queue.scratch(self.count, extents, dtype)

    def launch(self, kernel: Kernel, rows: Extent, columns: Extent, /, **values: Any) -> None:
        """Queue a kernel over each sample's grid, giving its buffers and scalars by name."""
        for buffer in kernel.buffers:
            if values[buffer.name].device != self.queue.device:
                values[buffer.name] = self.place(values[buffer.name])
        self.evaluation.note_kernel(self.step, kernel)
        self.queue.label = self.label
        self.queue.launch(kernel, self.slots, rows, columns, values)

    def launch_on_host(self, kernel: Kernel, columns: int, /, **values: Any) -> None:
        """Queue a kernel of one row whose results steer this step, so that `read` needs no GPU."""
        self.evaluation.note_kernel(self.step, kernel)
        self.host.label = self.label
        self.host.launch(kernel, self.slots, 1, columns, values)

    def call(self, native: Native, *arguments: Any, at_once: bool = False) -> None:
        """Queue a hand-written loop on the host, as `HostQueue.call` describes."""
        self.evaluation.note_kernel(self.step, native)
        self.host.label = self.label
        self.host.call(native, self.slots, arguments, at_once=at_once)

    def report(self, name: str, values: Array) -> None:
        """Tell `replay` and `preview` of a parameter drawn here that no node holds."""
        self.evaluation.report(self, name, values)

    def source(self, index: int) -> str:
        """Name a sample for people: by its file, if this step's input comes from a reader."""
        return self.evaluation.describe(self.step, self.samples, index)

    def bad_files(self, reasons: Mapping[int, str]) -> BadFileError:
        """Return the error to raise for samples that cannot be read or decoded, by their index."""
        samples = self.samples
        files = tuple(
            BadFile(self.source(index), reason, samples.epoch, int(samples.positions[index]))
            for index, reason in sorted(reasons.items())
        )
        return BadFileError(
            f"{self.evaluation.graph.culprit(self.step)}: {files[0].path}: {files[0].reason}. "
            'Mend or remove it, or give the pipeline on_error="skip" or "replace"',
            files,
        )

    def fed(self) -> tuple[Batch, ...]:
        """Return what was pulled from this step's feed."""
        return self.evaluation.feeds[self.step]

    def merged(self, branches: Sequence[Branch], inputs: Sequence[Batch | None]) -> Batch:
        """Join the inputs, each holding its branch's samples, in this step's order."""
        slots = np.concatenate([self.evaluation.members(branch) for branch in branches])
        if len(slots) != self.count:
            raise ValueError(f"the choice of branch must be from 0 to {len(branches) - 1}")
        parts = [self.place(batch) for batch in inputs if batch is not None]
        return Batch.concatenate(parts).take(slots.argsort())
