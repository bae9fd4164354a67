"""The base of all operators: how a call is checked, and joins the graph."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from dalliance.kernels.expr import I64, U64
from dalliance.pipeline.operators.arguments import numeric_constant, static_value
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.declaration import Declaration
from dalliance.pipeline.operators.errors import blame, own_frames, user_line
from dalliance.pipeline.operators.keys import checked_seed
from dalliance.pipeline.operators.node import DataNode, Identity, Step, current_scope, scope
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample


class Operator(Declaration):
    """`Operator(arguments)(inputs)` adds it to the graph."""

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            for field in dataclasses.fields(self):
                setattr(self, field.name, self._checked(field, getattr(self, field.name)))
            if self.name == "":
                raise ValueError("name must not be empty")
            self.validate()
        except Exception as error:
            blame(error, f"{self.kind} ({user_line()})")
            raise

    def _checked(self, field: dataclasses.Field[Any], value: Any) -> Any:
        name = field.name
        if name == "seed":
            return checked_seed(value)
        if value is None and field.default is not dataclasses.MISSING:
            has_own_meaning = type(None) in typing.get_args(self.annotations()[name])
            if field.default is not None and (name in self.per_sample() or not has_own_meaning):
                value = self.given[name] = field.default
        if name not in self.per_sample():
            if isinstance(value, DataNode) and self.annotations()[name] is not Any:
                if not isinstance(value.step.operator, Constant):
                    raise TypeError(
                        f"{name} is the same for all samples, so it cannot be a graph node"
                    )
                value = value.step.operator.value.tolist()
            value = static_value(name, value, self.annotations()[name])
            if "limits" in field.metadata and value is not None:
                field.metadata["limits"].check(name, np.asarray(value))
            return value
        if isinstance(value, DataNode) or (value is None and field.default is None):
            return value
        if isinstance(value, list | tuple) and any(isinstance(item, DataNode) for item in value):
            return _Vector()(*(v if isinstance(v, DataNode) else np.asarray(v) for v in value))
        return numeric_constant(name, value, self.per_sample()[name])

    def prepare_call(
        self, inputs: tuple[Any, ...], batch_size: int | None
    ) -> tuple[Operator, tuple[Any, ...]]:
        """Check or rearrange the inputs that a user gave. Return the operator to call on them."""
        return self, inputs

    def __call__(self, *inputs: Any) -> Any:
        """Add the operator to the graph. A list of nodes as an input gives a list of results."""
        current = current_scope()
        callers = [frame.f_code for frame in own_frames()]
        by_user = callers.count(Operator.__call__.__code__) == 1
        identity = Identity(
            self.kind, self.name, self.own_seed, user_line(), current.parent, self, inputs, by_user
        )
        if current.written is not None:
            current.written.append(identity)
        try:
            inspect.Signature(self.input_parameters()).bind(*inputs)
            lengths = {group_length(each) for each in inputs if _is_group(each)}
            if len(lengths) > 1:
                raise ValueError("lists of inputs must have one length")
            with scope(parent=identity):
                if lengths:
                    columns = [
                        each if _is_group(each) else [each] * max(lengths) for each in inputs
                    ]
                    groups = [list(map(as_node, row)) for row in zip(*columns, strict=True)]
                    result = self.connect_group(identity, groups)
                else:
                    result = self.connect(identity, *map(as_node, inputs))
            identity.results.extend(_keys(result))
            return result
        except Exception as error:
            blame(error, f"{self.kind} ({identity.location})", from_user=self.calls_user)
            raise

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        """Record a step. A composite calls other operators instead, which are named under it."""
        fields = {name: getattr(self, name) for name in self.per_sample()}
        arguments = {name: value for name, value in fields.items() if isinstance(value, DataNode)}
        step = Step(self, identity, inputs, arguments, current_scope().branch)
        outputs = tuple(DataNode(step, index) for index in range(self.output_count))
        return outputs[0] if len(outputs) == 1 else outputs

    def connect_group(self, identity: Identity, groups: list[list[DataNode]]) -> Any:
        """Apply the operator, with the same draws, to each set of inputs."""
        results = [self.connect(identity, *inputs) for inputs in groups]
        if isinstance(results[0], tuple):
            return tuple(map(list, zip(*results, strict=True)))
        return results


def _is_group(value: Any) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(item, DataNode) for item in value)


@functools.singledispatch
def group_length(nodes: Sequence[Any]) -> int:
    """Count a list of inputs. A tuple of nodes that is no such list registers its refusal here."""
    return len(nodes)


def _keys(result: Any) -> list[tuple[int, int]]:
    if isinstance(result, dict | list | tuple):
        items = result.values() if isinstance(result, dict) else result
        return [key for item in items for key in _keys(item)]
    return [result.key] if isinstance(result, DataNode) else []


def has_node(value: Any) -> bool:
    return isinstance(value, DataNode) or _is_group(value)


class Constant(Operator, kind="constant"):
    """The same array for every sample."""

    value: Any
    layout: str = ""

    host_only = True
    runs_at_once = False
    is_syntax = True

    def validate(self) -> None:
        if isinstance(self.value, Mapping):
            raise TypeError(
                'an input cannot be a dict; list its nodes, as in [image, target["boxes"], '
                'target["labels"]]'
            )
        if _is_group(self.value):
            raise TypeError("a list of inputs cannot hold a list; unpack it, as in [image, *masks]")
        array = np.array(self.value)
        # As in DALI, Python's numbers are 32 bits wide.
        if not isinstance(self.value, np.ndarray | np.generic):
            if array.dtype.kind == "f":
                array = array.astype(np.float32)
            elif array.dtype.kind == "i" and (array == array.astype(np.int32)).all():
                array = array.astype(np.int32)
        if array.dtype.kind not in "biuf":
            raise TypeError(f"an input must be a graph node or numbers, not {self.value!r}")
        self.value = array

    def spelling(self, inputs: list[Any], plain: Callable[[Any], Any]) -> tuple[Any, bool]:
        return [self.value.dtype.name, self.layout or "", plain(self.value)], True

    def run(self, ctx: Context) -> Sample:
        return ctx.constant(self.value, self.layout)


class _Vector(Operator, kind="vector"):
    """Joins the items of an argument such as `(0, node)`."""

    role_rules = Rules(Rule.DROPPED)
    host_only = True
    is_syntax = True

    def run(self, ctx: Context, *items: Sample) -> Sample:
        if any(item.size != 1 for item in items):
            raise ValueError("a node inside a list of values must give one number for each sample")
        dtype = np.result_type(*(item.dtype for item in items))
        if dtype == U64:  # `load` would round large values to floats, so their bits are moved
            words = [ctx.load(ctx.converted(item, U64).view(0, (), dtype=I64)) for item in items]
            return ctx.tensor(words, I64).view(0, (len(items),), dtype=U64)
        return ctx.tensor([ctx.load(item) for item in items], dtype)


def as_node(value: Any) -> DataNode:
    node: DataNode = value if isinstance(value, DataNode) else Constant(value=value)()
    return node
