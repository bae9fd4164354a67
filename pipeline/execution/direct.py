"""Calls an operator: in a graph, or at once on arrays outside any pipeline."""

from __future__ import annotations

import copy
import functools
import importlib
import numbers
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.kernels.batch import Batch
from dalliance.kernels.memory import Pool
from dalliance.pipeline.epochs.order import Order
from dalliance.pipeline.execution.executor import Executor, Job
from dalliance.pipeline.execution.plan import Plan
from dalliance.pipeline.execution.runtime import open_device
from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.operators.arguments import checked_count, static_value
from dalliance.pipeline.operators.errors import blame, user_line
from dalliance.pipeline.operators.keys import fresh_seed
from dalliance.pipeline.operators.node import DataNode, Identity, Step, current_scope, scope
from dalliance.pipeline.operators.operator import Operator, has_node
from dalliance.pipeline.sources.base import Source
from dalliance.pipeline.sources.intake import as_batch
from dalliance.pipeline.sources.tensors import Tensor, TensorList

_pool = Pool(keep=2)
_device = functools.cache(open_device)


class _Input(Source, kind="input"):
    """An array that the caller gave."""


def call(
    operator: Operator, *inputs: Any, batch_size: int | None = None, layout: str | None = None
) -> Any:
    """Add an operator to the graph or, outside a pipeline and given no node, run it at once."""
    operator, inputs = operator.prepare_call(inputs, batch_size)
    current = current_scope()
    outside = current.written is None and current.parent is None and operator.runs_at_once
    if outside and not any(map(has_node, [*inputs, *operator.given.values()])):
        return _run_at_once(operator, inputs, batch_size, layout)
    if batch_size is not None or layout is not None:
        raise TypeError(
            f"{operator.kind} ({user_line()}): batch_size and layout are for calls on arrays "
            "outside a pipeline; in a graph, the pipeline and the source give them"
        )
    return Operator.__call__(operator, *inputs)


def _run_at_once(
    operator: Operator, inputs: Sequence[Any], batch_size: int | None, layout: str | None
) -> Any:
    """Return the results as the first input is: an array, a list of samples, or one sample."""
    try:
        return _run(operator, inputs, batch_size, static_value("layout", layout, str | None))
    except Exception as error:
        blame(error, f"{operator.kind} ({user_line()})")
        raise


def _run(
    operator: Operator, inputs: Sequence[Any], batch_size: int | None, layout: str | None
) -> Any:
    model = inputs[0] if inputs else None
    if isinstance(model, str | os.PathLike):
        raise TypeError(
            "the input must be data, not a path; for a file, give Path(...).read_bytes()"
        )
    if layout is None or isinstance(model, list | tuple | TensorList):
        single = isinstance(model, bytes | bytearray)
    else:
        rank = (
            len(model.shape()) if isinstance(model, Tensor) else np.ndim(inputs[0] if inputs else 0)
        )
        single = not layout.startswith("N") and rank == len(layout)
    layout = (layout or "").removeprefix("N")
    feeds: dict[Step, tuple[Batch, ...]] = {}

    def feed(data: Any) -> Any:
        if data is None or (isinstance(data, numbers.Number) and data is not model):
            return data
        batch = as_batch([data] if single else data, "" if feeds else layout, copy=False)
        node: DataNode = _Input(device="gpu" if batch.device == "gpu" else None)()
        feeds[node.step] = (batch,)
        return node

    written: list[Identity] = []
    with scope(written=written):
        nodes = [feed(data) for data in inputs]
        operator = copy.copy(operator)
        for name in operator.batch_fields:
            setattr(operator, name, feed(getattr(operator, name)))
        results = Operator.__call__(operator, *nodes)
    counts = {len(batch) for (batch,) in feeds.values()}
    counts |= {checked_count("batch_size", batch_size, 1)} - {None}
    if not counts:
        raise TypeError("outside a pipeline, it needs batch_size= or an input")
    if len(counts) > 1:
        raise ValueError(f"the inputs differ in batch size: {sorted(counts)}")
    (count,) = counts
    several = isinstance(results, tuple | list)
    graph = Graph(results if several else [results], written)
    job = Job(Order(count).at(0, np.arange(count)), feeds)
    first = model[0] if isinstance(model, list | tuple) else model
    device = _device(_device_id(feeds)) if graph.uses_gpu else None
    seed = fresh_seed(per_process=True) if _needs_seed(graph) else 0
    Executor(Plan(graph), pool=_pool, device=device).submit(job, seed)
    if job.error is not None:
        raise job.error
    assert job.outputs is not None
    outputs = tuple(_like(output, model, first, single) for output in job.outputs)
    return outputs if several else outputs[0]


def _needs_seed(graph: Graph) -> bool:
    """A call that draws nothing, as in evaluation, must leave `manual_seed`'s sequence alone."""
    unseeded = (step.operator for step in graph.steps if graph.streams[step.identity][0] is None)
    return any(each.is_drawing for each in unseeded)


def _device_id(feeds: dict[Step, tuple[Batch, ...]]) -> int:
    from dalliance.kernels.cuda.intake import device_for

    return device_for(batch for (batch,) in feeds.values())


def _like(output: TensorList, model: Any, first: Any, single: bool) -> Any:
    if isinstance(model, TensorList):
        return output
    wrap: Any = np.asarray
    if type(first).__module__.partition(".")[0] == "torch":
        wrap = importlib.import_module("torch").from_dlpack
    elif output.device == "gpu":
        from dalliance.kernels.cuda import driver

        wrap = driver.library().from_dlpack
    if single:
        return wrap(output[0])
    if isinstance(model, list | tuple) or not output.is_dense_tensor():
        return [wrap(sample) for sample in output]
    return wrap(output)
