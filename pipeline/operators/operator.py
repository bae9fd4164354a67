"""The base of all operators: a declaration of arguments, and what to do with a batch."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import typing
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, dataclass_transform

import numpy as np

from dalliance.kernels.batch import Array, Batch
from dalliance.pipeline.operators.arguments import Arg, Limits, numeric_constant, static_value
from dalliance.pipeline.operators.errors import blame, own_frames, user_line
from dalliance.pipeline.operators.keys import checked_seed
from dalliance.pipeline.operators.node import DataNode, Identity, Step, current_scope, scope

if TYPE_CHECKING:
    from dalliance.pipeline.operators.context import Context


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(dataclasses.field,))
class _Declared:
    """Makes every subclass a dataclass with keyword-only fields."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(kw_only=True, eq=False, repr=False)(cls)


class Operator(_Declared):
    """Fields declare the arguments, and the parameters of `run` the inputs.

    `Operator(arguments)(inputs)` adds it to the graph. Once checked, an `Arg` field holds None, a
    NumPy array or a node; `Context.arg` gives its values. Threads share an operator, so `run`
    must not change it.
    """

    name: str | None = None
    device: Literal["cpu", "gpu", "mixed"] | None = None

    kind: ClassVar[str] = "Operator"
    """The dotted type, as in `fn`. It names random streams, so it never changes."""
    positional: ClassVar[tuple[str, ...]] = ()
    """Arguments that may follow the inputs without a keyword."""
    host_only: ClassVar[bool] = False
    """It runs on the CPU whatever the device, and its results are uploaded as needed."""
    mixes_samples: ClassVar[bool] = False
    """It sees the whole batch at once. Other operators see any few samples of it."""
    by_channels: ClassVar[bool] = False
    """Samples are sorted into runs, so that the first input's channel count is an int."""
    calls_user: ClassVar[bool] = False
    """Its errors come from users' code, and their messages stay untouched."""
    batch_fields: ClassVar[tuple[str, ...]] = ()
    """Arguments that hold a batch, like an input, when the operator runs at once."""
    runs_at_once: ClassVar[bool] = True
    fuses: ClassVar[bool] = False

    def __init_subclass__(cls, kind: str | None = None) -> None:
        cls.kind = kind or cls.__name__
        super().__init_subclass__()

    def __post_init__(self) -> None:
        self.given = dict(vars(self))
        """The arguments before they were checked and converted."""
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
        if name not in self.per_sample():
            if isinstance(value, DataNode) and self.annotations()[name] is not Any:
                raise TypeError(f"{name} is the same for all samples, so it cannot be a graph node")
            value = static_value(name, value, self.annotations()[name])
            if "limits" in field.metadata and value is not None:
                field.metadata["limits"].check(name, np.asarray(value))
            return value
        if isinstance(value, DataNode) or (value is None and field.default is None):
            return value
        if isinstance(value, list | tuple) and any(isinstance(item, DataNode) for item in value):
            return _Vector()(*(v if isinstance(v, DataNode) else np.asarray(v) for v in value))
        return numeric_constant(name, value, self.per_sample()[name])

    @classmethod
    @functools.cache
    def annotations(cls) -> dict[str, Any]:
        return typing.get_type_hints(cls, include_extras=True)

    @classmethod
    @functools.cache
    def per_sample(cls) -> dict[str, Limits]:
        """Return the limits of each `Arg` field."""
        return {
            field.name: field.metadata.get("limits", Limits())
            for field in dataclasses.fields(cls)
            if cls.annotations()[field.name] == Arg
        }

    @classmethod
    def offered_fields(cls) -> list[dataclasses.Field[Any]]:
        """Return the fields that the operator's function takes."""
        return [field for field in dataclasses.fields(cls) if not field.name.startswith("_")]

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return list(inspect.signature(cls.run).parameters.values())[2:]

    @property
    def output_count(self) -> int:
        return 1

    @property
    def reads_inputs(self) -> bool:
        """False if only the inputs' shapes matter, so they need not be on this device."""
        return True

    def remembers(self, ctx: Context) -> Array | None:
        """Given its reader's step, tell which samples it can compute without their being read."""
        return None

    def validate(self) -> None:
        """Check what the fields' own declarations cannot, when the graph is built."""

    def run(self, *args: Any, **kwargs: Any) -> Batch | Sequence[Batch]:
        """As `run(ctx, *inputs)`, compute some samples. Kernels are queued to run later."""
        raise NotImplementedError(f"{type(self).__name__} does not define run")

    def __call__(
        self, *inputs: Any, batch_size: int | None = None, layout: str | None = None
    ) -> Any:
        """Add the operator to the graph. A list of nodes as an input gives a list of results.

        Outside a pipeline and given no node, it runs at once, which the keywords are for.
        """
        current = current_scope()
        outside = current.written is None and current.parent is None and self.runs_at_once
        if outside and not any(map(_has_node, [*inputs, *self.given.values()])):
            from dalliance.pipeline.execution.direct import run_at_once

            return run_at_once(self, inputs, batch_size, layout)
        if batch_size is not None or layout is not None:
            raise TypeError(
                f"{self.kind} ({user_line()}): batch_size and layout are for calls on arrays "
                "outside a pipeline; in a graph, the pipeline and the source give them"
            )
        callers = [frame.f_code for frame in own_frames()]
        by_user = callers.count(Operator.__call__.__code__) == 1
        seed = getattr(self, "seed", None)
        identity = Identity(
            self.kind, self.name, seed, user_line(), current.parent, self, inputs, by_user
        )
        if current.written is not None:
            current.written.append(identity)
        try:
            inspect.Signature(self.input_parameters()).bind(*inputs)
            if any(_is_group(each) and hasattr(each, "to_dense") for each in inputs):
                raise TypeError("the input is a CSR batch; give its .to_dense() or its .data")
            lengths = {len(each) for each in inputs if _is_group(each)}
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


def _keys(result: Any) -> list[tuple[int, int]]:
    if isinstance(result, dict | list | tuple):
        items = result.values() if isinstance(result, dict) else result
        return [key for item in items for key in _keys(item)]
    return [result.key] if isinstance(result, DataNode) else []


def _has_node(value: Any) -> bool:
    return isinstance(value, DataNode) or _is_group(value)


class Constant(Operator, kind="constant"):
    """The same array for every sample."""

    value: Any
    layout: str = ""

    host_only = True
    runs_at_once = False

    def validate(self) -> None:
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

    def run(self, ctx: Context) -> Batch:
        return Batch.repeat(self.value, ctx.count, self.layout)


class _Vector(Operator, kind="vector"):
    """Joins the items of an argument such as `(0, node)`."""

    host_only = True

    def run(self, ctx: Context, *items: Batch) -> Batch:
        if any(np.any(item.sizes != 1) for item in items):
            raise ValueError("a node inside a list of values must give one number for each sample")
        columns = [ctx.read(item.reshape(())).array() for item in items]
        return Batch.from_array(np.stack(columns, axis=1))


def as_node(value: Any) -> DataNode:
    node: DataNode = value if isinstance(value, DataNode) else Constant(value=value)()
    return node
