"""`RNGBase`: a random operator as a Generate step and an Apply step."""

from __future__ import annotations

import copy
import dataclasses
import functools
import inspect
import numbers
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F16, F32, F64, U64, Expr, cast, unify
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.execution.direct import call
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, Limits, arg
from dalliance.pipeline.operators.bounds import any_breaks, breaks
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import blame, user_line, warn_user
from dalliance.pipeline.operators.fused_kernel import Parameter, Site
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator, as_node
from dalliance.pipeline.operators.pointwise import Pointwise, broadcast_shapes
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.roles import SPARES_MASKS, Rule, Rules
from dalliance.pipeline.operators.sample import Sample, Shape
from dalliance.pipeline.operators.switches import LIKE_DALI_REMEDY, like_dali
from dalliance.rng.stream import Stream, site_stream, stream_values

_GENERATOR_FIELDS = ("shape", "dtype")
_NOISE_FIELDS = ("noise", "return_noise")
_LARGEST = {real: float(np.finfo(real).max) for real in (F32, F64)}


class RNGBase(Pointwise):
    """Declare arguments as fields, and define `generate` and, if there is an input, `apply`.

    With `generate(self, rng)` alone the operator makes tensors, and takes `dtype=` and `shape=`,
    or an input whose shape it copies; with neither, the shape is that of its arguments. With
    `generate(self, rng, x)` and `apply(self, x, noise)` it changes its input and keeps its dtype;
    `return_noise=True` also gives the noise, and `noise=` applies a given one. The methods run
    once, on traced values.
    """

    seed: int | None = None
    shape: Arg = arg(None, min=0, max=2**31, integer=True)
    dtype: DTypeArg = None
    noise: Any = None
    return_noise: bool = False
    _steps: Literal["both", "generate", "apply"] = "both"

    role_rules = SPARES_MASKS
    batch_fields = ("noise",)
    default_dtype: ClassVar[DType] = F32
    """What a generator gives without `dtype=`."""
    keeps_type: ClassVar[bool] = False
    """The methods see `x` in its own dtype. Otherwise it is a float, as the arguments are."""
    noise_fields: ClassVar[tuple[str, str]] = _NOISE_FIELDS
    """The arguments that give the noise and that ask for it."""

    def __init_subclass__(cls, kind: str | None = None) -> None:
        require_free_names(cls, RNGBase)
        super().__init_subclass__(kind)
        cls.result_form = ResultForm(1, cls.noise_fields[1], 2)
        if cls.is_generator():  # its input gives only a shape
            cls.role_rules = Rules(Rule.DROPPED)
        elif cls.role_rules is not SPARES_MASKS and "role_rules" not in vars(cls):
            cls.role_rules = SPARES_MASKS

    def generate(self, *args: Any, **kwargs: Any) -> Expr:
        """As `generate(rng)` or `generate(rng, x)`, draw one element's value or noise."""
        raise NotImplementedError(f"{type(self).__name__} must define generate")

    def apply(self, x: Expr, noise: Expr) -> Expr:
        """Combine an element with its noise. The result is converted to the input's dtype."""
        raise NotImplementedError

    @classmethod
    def is_generator(cls) -> bool:
        return cls.apply is RNGBase.apply

    @classmethod
    def offered_fields(cls) -> list[dataclasses.Field[Any]]:
        return [field for field in super().offered_fields() if field.name not in cls._unused()]

    @classmethod
    def _unused(cls) -> set[str]:
        used = _GENERATOR_FIELDS if cls.is_generator() else cls.noise_fields
        return {*_GENERATOR_FIELDS, *_NOISE_FIELDS} - set(used)

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        kind = inspect.Parameter.POSITIONAL_ONLY
        if cls.is_generator():
            return [inspect.Parameter("shape_like", kind, default=None)]
        return [inspect.Parameter("x", kind)]

    @property
    def reads_inputs(self) -> bool:
        return not self.is_generator()

    @property
    def output_dtype(self) -> DType:
        """A generator's dtype."""
        dtype: DType = self.default_dtype if self.dtype is None else self.dtype
        return dtype

    @property
    def is_drawing(self) -> bool:
        """False for the Apply step alone."""
        return self._steps != "apply"

    def validate(self) -> None:
        try:
            inspect.signature(self.generate).bind(*[None] * (1 if self.is_generator() else 2))
        except TypeError:
            raise TypeError(
                "define generate(self, rng) alone to make tensors, or generate(self, rng, x) and "
                "apply(self, x, noise) to change an input"
            ) from None
        for name in self._unused():
            if getattr(self, name) is not None and getattr(self, name) is not False:
                raise TypeError(f"the argument {name} is not supported")
        if self.output_dtype == F16:
            raise TypeError("dtype cannot be float16; draw float32 and use fn.cast")
        if self.is_generator():
            for name in self._traced_arguments():
                if isinstance(value := getattr(self, name), np.ndarray):
                    _require_within(name, value, self.largest_argument())

    def largest_argument(self) -> float:
        """Return the largest size of a generator's arguments that its dtype can serve."""
        return _LARGEST[self.real_type()]

    @classmethod
    @functools.cache
    def _traced_arguments(cls) -> list[str]:
        """Name the finite arguments that the methods see as numbers."""
        return [
            name
            for name, limits in cls.per_sample().items()
            if limits.finite and not limits.table and name not in cls.host_arguments()
        ]

    def __call__(
        self, *inputs: Any, batch_size: int | None = None, layout: str | None = None
    ) -> Any:
        """Do what the operator's function does: add it to the graph, or run it on arrays."""
        return call(self, *inputs, batch_size=batch_size, layout=layout)

    def prepare_call(
        self, inputs: tuple[Any, ...], batch_size: int | None
    ) -> tuple[Operator, tuple[Any, ...]]:
        if self.is_generator() and inputs and _is_plain(inputs[0]):
            remedy = f"give arguments by name: {', '.join(sorted(self.per_sample()))}"
            if like_dali():
                warn_user(f"{self.kind} takes only a shape from the input {inputs[0]!r}; {remedy}")
                return self, inputs
            error = TypeError(
                f"the input only gives a shape, so it cannot be {inputs[0]!r}; {remedy}. Or, "
                f"{LIKE_DALI_REMEDY}"
            )
            blame(error, f"{self.kind} ({user_line()})")
            raise error
        return self, inputs

    def noise_request(self) -> tuple[Any, bool]:
        """Return the noise that was given, or None, and whether the noise was asked for."""
        given, wanted = self.noise_fields
        return getattr(self, given), getattr(self, wanted, False)

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        require_one_shape(self.shape, inputs)
        given, wanted = self.noise_request()
        if self._steps != "both" or (given is None and not wanted):
            return super().connect(identity, *inputs)
        if given is None:
            noise = self._only("generate").connect(identity, *inputs)
        else:
            noise = as_node(given)
        result = self._only("apply").connect(identity, *inputs, noise)
        return (result, noise) if wanted else result

    def _only(self, steps: Literal["generate", "apply"]) -> RNGBase:
        part = copy.copy(self)
        vars(part).pop("variant", None)
        vars(part).update(zip(self.noise_fields, (None, False), strict=True), _steps=steps)
        return part

    def output_shape(self, ctx: Context, *inputs: Sample) -> tuple[Shape, str]:
        if self.shape is not None:
            return drawn_shape(ctx), ""
        if not inputs:
            values = {name: getattr(self, name) for name in self._traced_arguments()}
            shapes = [
                value.shape if isinstance(value, np.ndarray) else ctx.arg_sample(name).shape
                for name, value in values.items()
                if value is not None and not self.per_sample()[name].scalar
            ]
            return functools.reduce(broadcast_shapes, shapes, ()), ""
        if super().output_shape(ctx, *inputs)[0] != inputs[0].shape:
            raise ValueError(
                f"{self.noise_fields[0]} must have the input's shape, or one that broadcasts to it"
            )
        return inputs[0].shape, inputs[0].layout

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        return None if self._steps == "generate" else inputs[0]

    def spared(self, ctx: Context, x: Sample) -> Sample:
        return ctx.output((0,), F32) if self._steps == "generate" else x  # there is no noise

    def real_type(self, *inputs: Sample) -> DType:
        if self.is_generator():
            return F32 if self.output_dtype == F32 or self.output_dtype.itemsize < 4 else F64
        return super().real_type(inputs[0])

    def operands(self, ctx: Context, *inputs: Sample) -> dict[str, Any]:
        operands = super().operands(ctx, *inputs)
        ceiling = (
            self.largest_argument() if self.is_generator() else _LARGEST[self.real_type(*inputs)]
        )
        limits = Limits(min=-ceiling, max=ceiling)
        for name in self._traced_arguments():
            value = operands.get(name)
            if isinstance(value, Parameter):
                if breaks(limits, value.value):
                    _require_within(name, n.current(value.value), ceiling)
            elif value is not None and not ctx.is_node(name):
                _require_within(name, getattr(self, name), ceiling)
            elif (
                value is not None
                and _holds_more(value.dtype, ceiling)
                and any_breaks(ctx, limits, value)
            ):
                _require_within(name, ctx.peek(value), ceiling)
        return operands | {f"_{k}": Parameter(v, U64) for k, v in stream_values(ctx).items()}

    @classmethod
    def host_arguments(cls) -> frozenset[str]:
        return frozenset(["shape"])

    def stream(self) -> Stream:
        """Return what `generate` draws from."""
        return site_stream(self.site, vars(self)["_key"], vars(self)["_position"])

    def compute(self, site: Site, x: Expr | None = None, noise: Expr | None = None) -> Expr:
        self.site = site  # this is a copy, made for tracing
        if x is None:
            return traced(self.generate(self.stream())).astype(self.output_dtype)
        value = x if self.keeps_type else cast(x, site.real)
        if noise is None:
            noise = traced(self.generate(self.stream(), value))
        if self._steps == "generate":
            return noise
        return traced(self.apply(value, noise)).astype(x.dtype)


def require_free_names(cls: type, base: type[Pointwise]) -> None:
    """Refuse an argument that would hide an attribute of the base class."""
    fields = {field.name for field in dataclasses.fields(base)}
    for name, annotation in inspect.get_annotations(cls).items():
        taken = name in ("given", "site") or hasattr(base, name)
        if taken and name not in fields and "ClassVar" not in str(annotation):
            raise TypeError(f"{base.__name__} uses the name {name}, so rename it in {cls.__name__}")


def require_one_shape(shape: Any, shape_like: Sequence[DataNode]) -> None:
    if shape is not None and shape_like:
        raise ValueError("give shape or an input whose shape to copy, not both")


def drawn_shape(ctx: Context) -> Shape:
    """Return the extents that the argument `shape` asks for."""
    shape = ctx.arg("shape")
    if shape is None:
        return ()
    if shape.ndim > 1:
        raise ValueError("shape must be a number or a list of numbers")
    return tuple(map(n.to_int, shape.flat))


def _is_plain(value: Any) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return all(isinstance(item, numbers.Real) for item in items)


@functools.cache
def _holds_more(dtype: DType, ceiling: float) -> bool:
    if dtype.kind == "f":
        return float(np.finfo(dtype).max) > ceiling
    return dtype.kind != "b" and np.iinfo(dtype).max > ceiling


def _require_within(name: str, values: Any, ceiling: float) -> None:
    if isinstance(values, np.ndarray):
        values = abs(values).max(initial=0).item() if _holds_more(values.dtype, ceiling) else 0
    if abs(values) > ceiling:
        raise ValueError(
            f"{name} must be at most {ceiling:.10g} in size for this dtype, not {values:.10g}; "
            "use a wider dtype"
        )


def traced(value: Any) -> Expr:
    if value is None:
        raise TypeError("generate and apply must return a value")
    return value if isinstance(value, Expr) else unify(value)[0]
