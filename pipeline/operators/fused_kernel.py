"""Joins the results of neighbouring pointwise operators into one kernel.

A pointwise step gives a `Pending` result. When a result must be stored, the kernel is looked up by
the structure of all that is pending before it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from dalliance.kernels.batch import DType
from dalliance.kernels.cached import cached_property
from dalliance.kernels.expr import F64, I32, Expr, cast, const
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import MAX_LANES, Number, few, fixed, size_of
from dalliance.pipeline.operators.arguments import Limits
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample, Shape

_CACHE_LIMIT = 4096
_dtypes: dict[object, DType] = {}
_kernels: dict[object, tuple[Kernel, list[_Binding]]] = {}


class Fusing(Protocol):
    """What a kernel needs of its operators. `Pointwise` describes each part."""

    @property
    def kind(self) -> str: ...
    @property
    def variant(self) -> object: ...
    @property
    def reads_inputs(self) -> bool: ...
    @property
    def prefers_pixels(self) -> bool: ...
    def is_per_pixel(self) -> bool: ...
    def per_sample(self) -> dict[str, Limits]: ...
    def real_type(self, *inputs: Sample) -> DType: ...
    def trace(self, site: Site, operands: dict[str, Any], *inputs: Any) -> Any: ...


class Parameter(NamedTuple):
    """An operand that is one number. Without a dtype it has the operator's real type."""

    value: Number
    dtype: DType | None = None


class Table(NamedTuple):
    """An operand that the operator indexes itself."""

    sample: Sample


class _Binding(NamedTuple):
    """Where a kernel parameter comes from: an operand, or with an axis that operand's extent."""

    parameter: str
    member: int
    operand: str | int | None
    axis: int | None = None


class _Access(NamedTuple):
    """How an operand is read. For a broadcast, `axes` are those along which it varies."""

    mode: str
    dtype: DType | None
    axes: tuple[int, ...] = ()
    channels: int = 0


class Pending:
    """A pointwise step's result, described like a `Sample`, that no kernel has computed yet."""

    def __init__(
        self,
        ctx: Context,
        operator: Fusing,
        inputs: Sequence[Any],
        arguments: dict[str, Any],
        shape: Shape,
        layout: str,
    ):
        self.ctx, self.operator = ctx, operator
        self.shape, self.layout, self.ndim = shape, layout, len(shape)
        self.device = ctx.device
        self.role: Any = None
        self.real = operator.real_type(*inputs)
        self.input_count = len(inputs) if operator.reads_inputs else 0
        self.operands: dict[str | int, Any] = {}
        self.access: dict[str | int, _Access] = {}
        named: list[tuple[Any, Any]] = [*enumerate(inputs[: self.input_count]), *arguments.items()]
        for name, value in named:
            self.operands[name], self.access[name] = self._classify(name, value)
        by_channel = any(
            each.mode == "pixel" or each.axes == (self.ndim - 1,) for each in self.access.values()
        )
        self.wants_pixels = operator.is_per_pixel() or (
            (by_channel and self.channels > 1) or (operator.prefers_pixels and self.channels > 0)
        )
        self.signature = (
            operator.variant,
            self.real,
            self.ndim,
            layout,
            self.channels if self.wants_pixels else 0,
            tuple(self.access.items()),
        )
        dtype = _dtypes.get(self.signature)
        if dtype is None:
            traced = _Fusion([self], self.wants_pixels)
            dtype = _remember(_dtypes, self.signature, traced.result[0].dtype)
        self.dtype: DType = dtype
        self._stored: Sample | None = None

    @property
    def size(self) -> Number:
        return size_of(self.shape)

    @cached_property
    def channels(self) -> int:
        """The last extent, if a kernel could handle that many elements together, and else 0."""
        return (few(self.shape[-1]) or 0) if self.shape else 0

    def marked(self, role: Any) -> Pending:
        self.role = role
        return self

    def _classify(self, name: str | int, value: Any) -> tuple[Any, _Access]:
        if isinstance(value, Parameter):
            return value.value, _Access("number", value.dtype)
        if isinstance(value, Table):
            return value.sample, _Access("table", value.sample.dtype)
        if isinstance(name, int) and self.operator.is_per_pixel():
            return value, _Access("same", value.dtype, channels=fixed(value.shape[-1]))
        shape = value.shape
        if isinstance(name, str) and len(shape) == 1 and "C" in self.layout:
            shape += (1,) * (self.ndim - 1 - self.layout.index("C"))
        if len(shape) == self.ndim and shape == self.shape:
            return value, _Access("same", value.dtype)
        shape = (1,) * (self.ndim - len(shape)) + shape
        if isinstance(name, str) and not _fits(shape, self.shape):
            raise ValueError(
                f"{name} has the shape {value.shape}, which does not broadcast to the "
                f"sample's {self.shape}; give one value, or one for each channel"
            )
        axes = tuple(axis for axis, extent in enumerate(shape) if extent != 1)
        one_channel = axes and axes[-1] < self.ndim - 1 and 1 < self.shape[-1] <= MAX_LANES
        if one_channel and shape[:-1] == self.shape[:-1]:
            return value.stored(), _Access("pixel", value.dtype)
        return value.stored().reshape(shape), _Access("broadcast", value.dtype, axes)

    def _collect(self, members: dict[Pending, int]) -> None:
        for value in self.operands.values():
            if isinstance(value, Pending) and value._stored is None and value not in members:
                value._collect(members)
        members[self] = len(members)

    def stored(self) -> Sample:
        """Launch the kernel that computes this result and all that is pending before it."""
        if self._stored is not None:
            return self._stored
        places: dict[Pending, int] = {}
        self._collect(places)
        members = list(places)
        pixels = any(member.wants_pixels for member in members)
        structure = tuple(
            (
                member.signature,
                member.channels if pixels else 0,
                tuple(places.get(v) for v in member.operands.values() if isinstance(v, Pending)),
                tuple(isinstance(v, Pending) for v in member.operands.values()),
            )
            for member in members
        )
        entry = _kernels.get(structure)
        if entry is None:
            entry = _remember(_kernels, structure, _Fusion(members, pixels).finish())
        kernel, bindings = entry
        output = self.ctx.output(self.shape, self.dtype, self.layout).marked(self.role)
        values = {"output": output}
        for parameter, place, operand, axis in bindings:
            value = members[place] if operand is None else members[place].operands[operand]
            if axis is not None:
                value = value.shape[axis]
            values[parameter] = value.stored() if isinstance(value, Pending) else value
        self.ctx.launch(kernel, 1, size_of(self.shape[:-1]) if pixels else self.size, **values)
        self._stored = output
        return output


def _fits(shape: Shape, target: Shape) -> bool:
    return len(shape) == len(target) and all(
        (a == b) | (a == 1) for a, b in zip(shape, target, strict=True)
    )


def _remember(cache: dict[object, Any], key: object, value: Any) -> Any:
    if len(cache) >= _CACHE_LIMIT:
        cache.clear()
    return cache.setdefault(key, value)


@dataclass(frozen=True)
class Site:
    """The element that a pointwise operator is computing.

    The kernel's column is the element, or else the pixel, of which this is channel `lane`.
    """

    fusion: _Fusion
    member: int
    lanes: int
    lane: int
    real: DType
    """The float type to compute in."""
    ndim: int
    layout: str
    memo: dict[object, Any]
    """Shared by the lanes of one operator."""

    @property
    def kernel(self) -> Kernel:
        return self.fusion.kernel

    @property
    def by_pixel(self) -> bool:
        return self.fusion.pixels

    @property
    def index(self) -> Expr:
        """The element's place in the sample, in C order."""
        return self.kernel.column * self.lanes + self.lane

    def _axis(self, axis: int) -> int:
        if not -self.ndim <= axis < self.ndim:
            raise ValueError(f"a {self.ndim}-D sample has no axis {axis}")
        return axis % self.ndim

    def extent(self, axis: int) -> Expr:
        axis = self._axis(axis)
        if self.by_pixel and axis == self.ndim - 1:
            return const(self.lanes, I32)
        return self.fusion.scalar(self.member, None, I32, axis)

    def coordinate(self, axis: int) -> Expr:
        axis = self._axis(axis)
        if self.by_pixel and axis == self.ndim - 1:
            return const(self.lane, I32)
        place = self.kernel.column
        for inner in range(self.ndim - 1 - self.by_pixel, axis, -1):
            place = place // self.extent(inner)
        return place % self.extent(axis) if axis else place


class _Fusion:
    """Traces pending results, each after those that it uses, into one kernel."""

    def __init__(self, members: list[Pending], pixels: bool):
        self.kernel = Kernel(
            " + ".join(member.operator.kind for member in members), vectorize=members[-1].ndim > 0
        )
        self.pixels = self.kernel.prefetches = pixels
        self._bindings: list[_Binding] = []
        self._declared: dict[tuple[int, str | int | None, int | None], Any] = {}
        self._results: dict[Pending, list[Expr]] = {}
        for place, member in enumerate(members):
            self.result = self._results[member] = self._trace(place, member)

    def finish(self) -> tuple[Kernel, list[_Binding]]:
        output = self.kernel.buffer("output", self.result[0].dtype)
        output.store(self.kernel.column * len(self.result), self.result)
        return self.kernel, self._bindings

    def _declare(self, declare: Any, dtype: Any, *source: Any) -> Any:
        if source not in self._declared:
            self._bindings.append(_Binding(f"p{len(self._bindings)}", *source))
            self._declared[source] = declare(self._bindings[-1].parameter, dtype)
        return self._declared[source]

    def scalar(self, member: int, operand: Any, dtype: DType, axis: int | None = None) -> Expr:
        value: Expr = self._declare(self.kernel.scalar, dtype, member, operand, axis)
        return value

    def _trace(self, place: int, member: Pending) -> list[Expr]:
        lanes = member.channels if self.pixels else 1
        memo: dict[object, Any] = {}
        sites = [
            Site(self, place, lanes, lane, member.real, member.ndim, member.layout, memo)
            for lane in range(lanes)
        ]
        values = {name: self._read(sites, member, name) for name in member.operands}
        inputs = [values.pop(index) for index in range(member.input_count)]
        arguments = [{str(k): each[lane] for k, each in values.items()} for lane in range(lanes)]
        if member.operator.is_per_pixel():
            return list(member.operator.trace(sites[0], arguments[0], *inputs))
        return [
            member.operator.trace(site, arguments[lane], *(each[lane] for each in inputs))
            for lane, site in enumerate(sites)
        ]

    def _read(self, sites: list[Site], member: Pending, name: str | int) -> list[Any]:
        """Return an operand's value at each site."""
        access, value, place = member.access[name], member.operands[name], sites[0].member
        limits = member.operator.per_sample().get(str(name))
        real = F64 if limits and limits.precise else member.real
        if access.mode == "number":
            dtype = real if access.dtype is None else access.dtype
            return [self.scalar(place, name, dtype)] * len(sites)
        if isinstance(value, Pending) and value in self._results:
            return self._results[value]
        buffer = self._declare(self.kernel.buffer, access.dtype, place, name, None)
        if access.mode == "table":
            return [buffer] * len(sites)
        if access.mode == "same":
            count = access.channels or len(sites)
            values = buffer.load(self.kernel.column * count, count)
        elif access.mode == "pixel":
            values = [buffer[self.kernel.column]] * len(sites)
        else:
            values = [buffer[self._broadcast_index(site, name, access.axes)] for site in sites]
        return values if isinstance(name, int) else [cast(each, real) for each in values]

    def _broadcast_index(self, site: Site, name: str | int, axes: tuple[int, ...]) -> Expr:
        index = const(0, I32)
        for axis in axes:
            index = index * self.scalar(site.member, name, I32, axis) + site.coordinate(axis)
        return index
