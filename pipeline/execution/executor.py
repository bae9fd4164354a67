"""Computes batches on the threads: the sample stage in chunks, then the batch stage."""

from __future__ import annotations

import itertools
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from dalliance.kernels.batch import Array, Batch
from dalliance.kernels.cpu.program import Spread
from dalliance.kernels.cpu.queue import HostQueue
from dalliance.kernels.memory import Pool
from dalliance.kernels.queue import Device
from dalliance.pipeline.epochs.recovery import Recovery
from dalliance.pipeline.execution.chunking import Chunking
from dalliance.pipeline.execution.evaluation import Destination, Evaluation, NodeKey
from dalliance.pipeline.execution.threads import ThreadPool
from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.operators.errors import BadFileError, blame
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.sources.samples import Samples
from dalliance.pipeline.sources.tensors import TensorList


@dataclass(frozen=True)
class _Part:
    """A chunk that has passed the sample stage."""

    samples: Samples
    values: dict[NodeKey, Batch]
    bad: int


@dataclass(eq=False)
class Job:
    """One batch on its way. Once `done`, it has outputs or an error, unless all was skipped."""

    samples: Samples
    feeds: Mapping[Step, tuple[Batch, ...]] = field(default_factory=dict)
    outputs: tuple[TensorList, ...] | None = None
    error: BaseException | None = None
    bad: int = 0
    cancelled: bool = False
    done: threading.Event = field(default_factory=threading.Event)
    observe: Callable[[Evaluation, list[Step]], None] | None = None
    """Is shown each stage's values."""
    parts: dict[int, _Part | BaseException] = field(default_factory=dict)
    finished: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    buffers: dict[NodeKey, Batch] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Executor:
    def __init__(
        self,
        graph: Graph,
        seed: int,
        *,
        pool: Pool,
        recovery: Recovery | None = None,
        threads: ThreadPool | None = None,
        device: Device | None = None,
        chunking: Chunking | None = None,
    ):
        """Without threads, `submit` computes the batch before it returns."""
        self.graph, self.seed = graph, seed
        self.kernels: dict[tuple[Step, Any], None] = {}
        """The kernels and native loops that each step has used, in order."""
        # By thread, not under one lock: a worker that lost the GIL holding it would stall the rest.
        self._seconds: dict[int, dict[str, float]] = {}
        self._pool, self._recovery, self._threads, self._device = pool, recovery, threads, device
        self._spread: Spread | None = threads.spread if threads and threads.size > 1 else None
        self._chunking = chunking
        self._early = [
            node
            for node, device in zip(graph.outputs, graph.output_devices, strict=True)
            if device == "cpu" and node.key in graph.crossing
        ]

    def submit(self, job: Job) -> None:
        count = len(job.samples)
        chunks = -(-count // self._chunking.size) if self._chunking else min(count, 1)
        if not chunks:
            job.done.set()
        for index in range(chunks):
            span = slice(count * index // chunks, count * (index + 1) // chunks)
            task = partial(self._work, job, span, chunks)
            if self._threads:
                self._threads.submit(task)
            else:
                task()

    def _work(self, job: Job, span: slice, chunks: int) -> None:
        if job.cancelled:
            return
        try:
            job.parts[span.start] = self._sample_stage(job, span)
        except BaseException as error:
            job.parts[span.start] = error
        if next(job.finished) < chunks:
            return
        try:
            self._finish(job)
        except BaseException as error:
            job.error = error
        job.parts, job.buffers = {}, {}
        job.done.set()

    def evaluation(self, samples: Samples, **options: Any) -> Evaluation:
        host = HostQueue(self._pool, self._spread)
        options["gpu"] = self._device.queue() if self._device else None
        return Evaluation(self.graph, self.seed, samples, host, kernels=self.kernels, **options)

    def _sample_stage(self, job: Job, span: slice) -> _Part:
        samples, feeds = job.samples, job.feeds
        kept: Array | slice = span
        samples = samples.take(span)
        tries: Counter[int] = Counter()
        while len(samples):
            start = time.thread_time()
            feeds = {step: tuple(each.take(kept) for each in fed) for step, fed in feeds.items()}
            destination = Destination(len(job.samples), span.start, job.buffers, job.lock)
            evaluation = self.evaluation(samples, feeds=feeds, destination=destination)
            evaluation.reports = [] if job.observe else None
            try:
                evaluation.run(self.graph.sample_stage)
                for node in self._early:
                    evaluation.deliver(node, "cpu")
                values = evaluation.values
                crossing = {key: values[key] for key in self.graph.crossing if key in values}
                if not job.observe:
                    evaluation.host.overlay(crossing.values())
                evaluation.host.flush()
                if job.observe:
                    job.observe(evaluation, self.graph.sample_stage)
            except BadFileError as error:
                if self._recovery is None:
                    raise
                samples, kept = self._recovery.mend(samples, error, tries)
                continue
            finally:
                self._retire(evaluation)
            if self._chunking:
                spent = sum(evaluation.host.seconds.values())
                self._chunking.note(len(samples), time.thread_time() - start, spent)
            return _Part(samples, crossing, len(tries))
        return _Part(samples, {}, len(tries))

    def _retire(self, evaluation: Evaluation) -> None:
        # Pending results refer back to their evaluation; without this, memory would return to
        # the pool only when the cycle collector runs.
        evaluation.values.clear()
        totals = self._seconds.setdefault(threading.get_ident(), defaultdict(float))
        for label, seconds in evaluation.host.seconds.items():
            totals[label] += seconds

    def seconds(self) -> list[tuple[str, float]]:
        """Return each operator's label and time, once for each thread that ran it."""
        return [item for totals in self._seconds.copy().values() for item in totals.copy().items()]

    def _finish(self, job: Job) -> None:
        parts = []
        for _, part in sorted(job.parts.items()):
            if isinstance(part, BaseException):
                raise part
            job.bad += part.bad
            parts.append(part)
        samples = Samples.concatenate([part.samples for part in parts])
        if not len(samples):
            return
        evaluation = self.evaluation(samples)
        evaluation.reports = [] if job.observe else None
        try:
            self._join(parts, evaluation)
            evaluation.run(self.graph.batch_stage)
            if job.observe:
                job.observe(evaluation, self.graph.batch_stage)
            job.outputs = self.outputs(evaluation)
        finally:
            self._retire(evaluation)

    def _join(self, parts: list[_Part], evaluation: Evaluation) -> None:
        for key in self.graph.crossing:
            pieces = [part.values[key] for part in parts if key in part.values]
            try:
                if pieces:
                    evaluation.values[key] = Batch.concatenate(pieces)
            except ValueError as error:
                step = next(step for step in self.graph.steps if step.serial == key[0])
                blame(error, self.graph.culprit(step))
                raise
        for node in self._early:
            batch = evaluation.values[node.key]
            if batch.is_dense or not batch.is_uniform:
                evaluation.owned[node.key] = batch.addresses

    def outputs(self, evaluation: Evaluation) -> tuple[TensorList, ...]:
        """Finish an evaluation that has run all steps, and wrap what the user gets."""
        graph = self.graph
        batches = list(map(evaluation.deliver, graph.outputs, graph.output_devices))
        evaluation.host.flush()
        if self._device:
            evaluation.gpu.flush()
        return tuple(
            TensorList(
                batch,
                evaluation.samples,
                partial(Evaluation.describe, node.step),
                evaluation.gpu.publish(batch) if batch.device == "gpu" else None,
            )
            for node, batch in zip(graph.outputs, batches, strict=True)
        )
