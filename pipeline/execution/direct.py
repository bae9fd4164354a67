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
from dalliance.pipeline.execution.recent_calls import Prepared, RecentCalls, call_key
from dalliance.pipeline.execution.runtime import open_device
from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.operators.arguments import checked_count, static_value
from dalliance.pipeline.operators.errors import blame, user_line
from dalliance.pipeline.operators.keys import fresh_seed
from dalliance.pipeline.operators.node import DataNode, Identity, Step, current_scope, scope
from dalliance.pipeline.operators.operator import Operator, has_node
from dalliance.pipeline.sources.base import has_own_samples, input_node
from dalliance.pipeline.sources.intake import as_batch
from dalliance.pipeline.sources.tensors import Tensor, TensorList

_pool = Pool(keep=2)
_device = functools.cache(open_device)
_recent = RecentCalls()


def call(
    operator: Operator, *inputs: Any, batch_size: int | None = None, layout: str | None = None
) -> Any:
    """Add an operator to the graph or, outside a pipeline and given no node, run it at once.

    A generator that has neither an input nor `batch_size` gives a node, for a later pipeline.
    With `layout`, arrays that `fn.as_mask` and its like have marked count as arrays too.
    """
    operator, inputs = operator.prepare_call(inputs, batch_size)
    current = current_scope()
    outside = current.written is None and current.parent is None and operator.runs_at_once
    data = *inputs, batch_size, layout, *(getattr(operator, name) for name in operator.batch_fields)
    has_data = any(each is not None for each in data)
    if outside and has_data and not any(map(has_node, operator.given.values())):
        has_nodes = any(map(has_node, inputs))
        if not has_nodes or (layout is not None and all(map(_is_at_hand, inputs))):
            try:
                layout = static_value("layout", layout, str | None)
                if has_nodes:
                    return _run_marked(operator, inputs, batch_size, layout or "")
                return _run(operator, inputs, batch_size, layout)
            except Exception as error:
                blame(error, f"{operator.kind} ({user_line()})")
                raise
    if batch_size is not None or layout is not None:
        raise TypeError(
            f"{operator.kind} ({user_line()}): batch_size and layout are for calls on arrays "
            "outside a pipeline; in a graph, the pipeline and the source give them"
        )
    return Operator.__call__(operator, *inputs)


def _is_at_hand(value: Any) -> bool:
    """Whether an input needs no reader or source."""
    if isinstance(value, DataNode):
        return not any(map(has_own_samples, Graph([value]).steps))
    return not has_node(value) or all(map(_is_at_hand, value))


def _run(
    operator: Operator, inputs: Sequence[Any], batch_size: int | None, layout: str | None
) -> Any:
    """Return the results as the first input is: an array, a list of samples, or one sample."""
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
    batches: list[Batch] = []

    def fed(data: Any) -> Any:
        if data is None or (isinstance(data, numbers.Number) and data is not model):
            return data
        own_layout = "" if batches else (layout or "").removeprefix("N")
        batches.append(as_batch([data] if single else data, own_layout, copy=False))
        return batches[-1]

    values = [*map(fed, inputs), *(fed(getattr(operator, name)) for name in operator.batch_fields)]
    counts = {len(batch) for batch in batches}
    counts |= {checked_count("batch_size", batch_size, 1)} - {None}
    if not counts:
        raise TypeError("outside a pipeline, it needs batch_size= or an input")
    if len(counts) > 1:
        raise ValueError(f"the inputs differ in batch size: {sorted(counts)}")
    key = call_key(operator, values)
    prepared = _recent.get(key) or _prepare(operator, values, batches)
    if layout is None and batch_size is None and _is_array(model):
        _refuse_rows_as_samples((len(batches[0]), *batches[0].extents), prepared.executor.graph)
    outputs = _compute(prepared, operator, batches, counts.pop())
    _recent.keep(key, prepared)
    first = model[0] if isinstance(model, list | tuple) else model
    results = tuple(_like(output, model, first, single) for output in outputs)
    return results if isinstance(prepared.results, tuple | list) else results[0]


def _is_array(value: Any) -> bool:
    return hasattr(value, "ndim") and not isinstance(value, Tensor | TensorList)


def _refuse_rows_as_samples(shape: tuple[int, ...], graph: Graph) -> None:
    """Each row of a picture would take a branch of its own."""
    if len(shape) == 3 and shape[2] in (1, 3, 4) and any(step.branch for step in graph.steps):
        raise ValueError(
            f"an array of shape {shape} would be taken for a batch of {shape[0]} samples; "
            f'give layout="HWC" if it is one picture, or else batch_size={shape[0]}'
        )


def _run_marked(
    operator: Operator, inputs: Sequence[Any], batch_size: int | None, layout: str
) -> Any:
    """Run on one sample that has marked parts, such as `[picture, fn.as_mask(mask)]`."""
    if layout.startswith("N") or batch_size not in (None, 1):
        raise ValueError("marked arrays belong to one sample; for batches, use a pipeline")
    arrays: list[Any] = []
    batches: list[Batch] = []

    def fed(value: Any) -> Any:
        if isinstance(value, DataNode | numbers.Number):
            return value
        if has_node(value):
            return list(map(fed, value))
        arrays.append(value)
        batches.append(as_batch([value], layout * (np.ndim(value) == len(layout)), copy=False))
        return batches[-1]

    values = [*map(fed, inputs), *(getattr(operator, name) for name in operator.batch_fields)]
    prepared = _prepare(operator, values, batches)
    outputs = iter(_compute(prepared, operator, batches, 1))

    def filled(result: Any) -> Any:
        if isinstance(result, DataNode):
            return _like(next(outputs), None, arrays[0] if arrays else None, single=True)
        return type(result)(map(filled, result))

    return filled(prepared.results)


def _prepare(operator: Operator, values: Sequence[Any], batches: Sequence[Batch]) -> Prepared:
    """Write the graph of a call, whose inputs and then `batch_fields` are given as batches."""
    steps: list[Step] = []

    def node_for(value: Any) -> Any:
        if not isinstance(value, Batch):
            return list(map(node_for, value)) if isinstance(value, list) else value
        node = input_node(value.device)
        steps.append(node.step)
        return node

    written: list[Identity] = []
    with scope(written=written):
        nodes, operator = list(map(node_for, values)), copy.copy(operator)
        for name in reversed(operator.batch_fields):
            setattr(operator, name, nodes.pop())
        results = Operator.__call__(operator, *nodes)
    graph = Graph(_nodes(results), written)
    # A call that draws nothing, as in evaluation, must leave `manual_seed`'s sequence alone.
    unseeded = (step for step in graph.steps if graph.streams[step.identity][0] is None)
    needs_seed = any(step.operator.is_drawing for step in unseeded)
    if not needs_seed:  # then the operator's seed can be the batch's, so that it may change
        for identity, (seed, name) in graph.streams.items():
            graph.streams[identity] = None if seed == operator.own_seed else seed, name
    device = _device(_device_id(batches)) if graph.uses_gpu else None
    return Prepared(Executor(Plan(graph), pool=_pool, device=device), steps, results, needs_seed)


def _nodes(results: Any) -> list[DataNode]:
    if isinstance(results, tuple | list):
        return [node for each in results for node in _nodes(each)]
    return [results]


def _compute(
    prepared: Prepared, operator: Operator, batches: Sequence[Batch], count: int
) -> tuple[TensorList, ...]:
    feeds = {step: (batch,) for step, batch in zip(prepared.inputs, batches, strict=True)}
    job = Job(Order(count).at(0, np.arange(count)), feeds)
    seed = fresh_seed(per_process=True) if prepared.needs_seed else operator.own_seed or 0
    prepared.executor.submit(job, seed)
    job.raise_error()
    assert job.outputs is not None
    return job.outputs


def _device_id(batches: Sequence[Batch]) -> int:
    from dalliance.kernels.cuda.intake import device_for

    return device_for(batches)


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
