"""Recomputes single samples, keeping what every step gave and drew."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.memory import Pool
from dalliance.pipeline.epochs.order import Cursor
from dalliance.pipeline.execution.executor import Executor, Job
from dalliance.pipeline.execution.plan import Plan
from dalliance.pipeline.execution.runtime import Runtime
from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.sources.base import Source


@dataclass(frozen=True)
class Value:
    """One sample of one node."""

    step: Step
    index: int
    array: Array
    layout: str
    role: Any


@dataclass
class History:
    """One sample's way through the graph."""

    values: list[Value] = field(default_factory=list)
    draws: list[tuple[Step, str, Array]] = field(default_factory=list)
    """The step, the parameter's name unless it is the step's output, and the value."""


@dataclass(frozen=True)
class Replay:
    """One recomputed sample."""

    outputs: tuple[Array, ...]
    """Its part of each of the pipeline's outputs, on the host."""
    parameters: dict[str, Any]
    """What was drawn for it, by operator. Noise that is applied as it is drawn is left out."""
    source: str
    index: int
    """Its place in the data set."""


def require_seekable(graph: Graph, action: str) -> None:
    for step in graph.steps:
        if isinstance(step.operator, Source) and not step.operator.open(1).seekable:
            raise ValueError(
                f"{graph.culprit(step)} can only be read from its start, so this pipeline cannot "
                f"be {action}. Use readers.dataset, or a callable that takes a SampleInfo with "
                "batch=False"
            )


def mixes_samples(graph: Graph) -> bool:
    return any(step.operator.mixes_samples for step in graph.steps)


def retrace(runtime: Runtime, job: Job, positions: list[int]) -> dict[int, History]:
    """Compute a job unfused on this thread, and return the history of some of its samples."""
    attempts: dict[tuple[int, int], History] = defaultdict(History)
    """By position and index, since an item that replaces a bad one has the same position."""

    def observe(
        step: Step, subject: int | str, position: int, index: int, array: Array, *meaning: Any
    ) -> None:
        if position not in positions:
            return
        history, operator = attempts[position, index], step.operator
        if isinstance(subject, str):
            history.draws.append((step, subject, array))
            return
        history.values.append(Value(step, subject, array, *meaning))
        if operator.is_drawing and not (step.inputs and operator.reads_inputs):
            history.draws.append((step, str(subject) if subject else "", array))

    plan = Plan(runtime.executor.graph.unfused(), observe)
    executor = Executor(plan, pool=Pool(0), recovery=runtime.recovery, device=runtime.device)
    executor.submit(job, runtime.schedule.seed)
    runtime.recovery.record(job.bad_files)
    job.raise_error()
    if job.outputs is None:
        return {}
    delivered = zip(job.outputs[0].positions.tolist(), job.outputs[0].indices.tolist(), strict=True)
    return {key[0]: attempts[key] for key in delivered if key[0] in positions}


def parameters(graph: Graph, history: History) -> dict[str, Any]:
    draws = sorted(history.draws, key=lambda draw: draw[0].serial)
    return {
        f"{graph.labels[step.identity]}.{name}".removesuffix("."): value[()]
        for step, name, value in draws
    }


def replay(runtime: Runtime, epoch: int, position: int, start: Cursor) -> Replay:
    """`start` is where the pipeline was resumed, from which that epoch's batches count."""
    graph, order = runtime.executor.graph, runtime.schedule.order
    require_seekable(graph, "replayed")
    stride = order.batch_size * order.num_shards
    resumed = (epoch, position) >= start
    first = order.start_of(epoch, start if resumed else Cursor()).position
    if resumed and epoch == start.epoch:
        first = start.position
    if position < first:
        raise ValueError(
            f"epoch {epoch} starts at position {first}, since the samples before it filled the "
            "last batch of the epoch before; replay them by that batch's epoch and positions"
        )
    if order.size is not None:
        is_filled = order.last_batch in ("pad", "wrap")
        end = order.size + ((first - order.size) % stride if is_filled else 0)
        if position >= end:
            raise ValueError(f"position must be below the epoch's {end} samples, not {position}")
    if mixes_samples(graph):  # its result depends on the batch that it was in
        offset = (position - first) % stride
        samples = order.samples(Cursor(epoch, position - offset), offset % order.num_shards)
    else:
        samples = order.at(epoch, np.array([position]))
    feeds = {}
    for step in graph.steps:
        if isinstance(step.operator, Source):
            fed = step.operator.open(order.batch_size).pull(samples, position // stride)
            if fed is None or position not in samples.positions[: len(fed[0])]:
                raise ValueError(f"{graph.culprit(step)} ends before position {position}")
            feeds[step], samples = fed, samples.take(slice(len(fed[0])))
    job = Job(samples, feeds)
    histories = retrace(runtime, job, [position])
    if job.outputs is None or position not in histories:
        raise ValueError(f"the sample at position {position} is skipped; see pipe.errors")
    batch = job.outputs[0]
    at = batch.positions.tolist().index(position)
    outputs = tuple(output.as_cpu().at(at) for output in job.outputs)
    drawn = parameters(graph, histories[position])
    return Replay(outputs, drawn, batch.sources[at], int(batch.indices[at]))
