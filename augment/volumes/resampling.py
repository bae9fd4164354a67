"""Resamples any axes of a tensor, one after another."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from dalliance.augment.geometry.picture import Picture
from dalliance.augment.resampling import separable
from dalliance.augment.resampling.filters import Axis, centre, weights
from dalliance.augment.tensors.strided import row_coordinates
from dalliance.augment.volumes.volume import Volume
from dalliance.kernels.batch import DType
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.expr import F32, F64, I32, U8, Expr, cast, const, fma, minimum, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType as Interp
from dalliance.pipeline.operators.sample import Sample

_UNROLLED = 4  # taps, which a cubic filter has where it enlarges


class VolumeResampling(NamedTuple):
    """How a volume's three axes are resampled, and all filters that samples may use."""

    z: Axis
    y: Axis
    x: Axis
    filters: frozenset[int]

    @property
    def height(self) -> Number:
        return self.y.size

    @property
    def width(self) -> Number:
        return self.x.size


def _is_kept(axis: Axis) -> Number:
    """Whether an axis is copied. A Gaussian has no weight at the next pixel's centre either."""
    return (axis.size == axis.extent) & (axis.start == 0) & (axis.length == axis.extent)


@functools.cache
def _pass_kernel(source_type: DType, dtype: DType, lanes: int, taps: int | None) -> Kernel:
    """Filter the middle of (outer, extent, inner).

    With `lanes`, which is `inner`, the columns run along the filtered axis, and else along `inner`.
    """
    kernel = Kernel("resample_axis")
    source, size, extent = (
        kernel.buffer("source", source_type),
        *map(kernel.scalar, ("size", "extent")),
    )
    outer, index = (kernel.row, kernel.column) if lanes else (kernel.row // size, kernel.row % size)
    first, table = kernel.buffer("first", I32)[index], kernel.buffer("values", F32)
    inner = lanes or kernel.columns
    start = (outer * extent + first) * inner + (0 if lanes else kernel.column)

    def term(tap: Expr) -> tuple[Expr, list[Expr]]:
        even, odd = table.load((tap >> 1) * (size + 3 & -4) * 2 + index * 2, 2)
        return where(tap & 1, odd, even), source.load(start + tap * inner, lanes or 1)

    if taps is None:
        sums = separable.weighted_sums(kernel.scalar("taps"), term, lanes or 1, None, F32)
        return separable.store_pixels(kernel, dtype, sums)
    sums = [const(0, F32)] * (lanes or 1)
    for weight, values in (term(const(tap, I32)) for tap in range(taps)):
        # A NaN or an infinity must not spread through a tap that has no weight.
        pairs = zip(sums, values, strict=True)
        sums = [where(weight == 0.0, s, fma(weight, cast(v, F32), s)) for s, v in pairs]
    return separable.store_pixels(kernel, dtype, sums)


def _filter_axis(
    ctx: Context, x: Sample, place: int, axis: Axis, filters: frozenset[int], target: Sample
) -> None:
    outer, inner = n.size_of(x.shape[:place]), n.size_of(x.shape[place + 1 :])
    lanes = n.few(inner) or 0
    kernel = _pass_kernel(x.dtype, target.dtype, lanes, n.few(axis.taps, _UNROLLED))
    given = axis._asdict() | weights(ctx, axis, filters, F32)._asdict()
    rows, columns = (outer, axis.size) if lanes else (outer * axis.size, inner)
    ctx.launch(kernel, rows, columns, source=x, target=target, **given)


def _as_planes(x: Sample, place: int) -> Picture:
    """See the axes `place` and the next as the height and width of a clip."""
    outer, inner = n.size_of(x.shape[:place]), n.size_of(x.shape[place + 2 :])
    return Volume(x.reshape((outer, *x.shape[place : place + 2], inner), "FHWC"))


def _filter_axes(
    ctx: Context, x: Sample, axes: Mapping[int, Axis], filters: frozenset[int], output: Sample
) -> None:
    """Filter the given axes, by their numbers. Between the passes, values are float32 or bytes."""
    places = sorted(axes)
    if not places:
        ctx.launch(copy_kernel(x.dtype, output.dtype), 1, x.size, source=x, target=output)
        return
    passes = [[place] for place in places]
    is_bytes = x.dtype == output.dtype == U8 and places[-1] - 1 in places
    is_bytes = is_bytes and bool(n.size_of(x.shape[places[-1] + 1 :]) <= MAX_LANES)
    if is_bytes:  # the CPU has a routine for a picture's two axes
        passes[-2:] = [places[-2:]]
    # The innermost axis costs most for each element, so it is filtered where there are fewest.
    if axes[places[-1]].size >= axes[places[-1]].extent:
        passes.reverse()
    for each in passes:
        shape = [axes[at].size if at in each else extent for at, extent in enumerate(x.shape)]
        target = output if each is passes[-1] else ctx.empty(shape, U8 if is_bytes else F32)
        if len(each) == 2:
            plan = separable.Resampling(axes[each[0]], axes[each[1]], filters)
            separable.resample(ctx, _as_planes(x, each[0]), plan, target)
        else:
            _filter_axis(ctx, x, each[0], axes[each[0]], filters, target)
        x = target


@functools.cache
def _nearest_kernel() -> Kernel:
    kernel = Kernel("nearest_places")
    start, length, size, extent = (
        kernel.scalar(name, F64) for name in ("start", "length", "size", "extent")
    )
    nearest = minimum(centre(kernel.column, start, length, size, extent), extent - 1.0)
    kernel.buffer("places", I32)[kernel.column] = cast(nearest, I32)
    return kernel


@functools.cache
def _picking_kernel(dtypes: tuple[DType, DType], picked: tuple[bool, ...], lanes: int) -> Kernel:
    """The last axis runs along the columns, and `lanes` elements after it stay together."""
    kernel = Kernel("pick")
    index = const(0, I32)
    coordinates = [*row_coordinates(kernel, len(picked) - 1), kernel.column]
    for axis, (coordinate, is_picked) in enumerate(zip(coordinates, picked, strict=True)):
        place = kernel.buffer(f"places{axis}", I32)[coordinate] if is_picked else coordinate
        index = index * kernel.scalar(f"extent{axis}") + place
    values = kernel.buffer("source", dtypes[0]).load(index * lanes, lanes)
    return separable.store_pixels(kernel, dtypes[1], values)


def pick(ctx: Context, x: Sample, places: Mapping[int, Sample], output: Sample) -> None:
    """Copy the elements at the given int32 places along some axes, which must be in range."""
    ndim = max(places) + 1
    extents, steps = list(x.shape[:ndim]), list(output.shape[:ndim])
    inner = n.size_of(x.shape[ndim:])
    lanes = n.few(inner)
    if not lanes:
        extents, steps = [*extents, inner], [*steps, inner]
    values = {f"places{axis}": each for axis, each in places.items()}
    for axis, pair in enumerate(zip(extents, steps, strict=True)):
        values[f"extent{axis}"], values[f"steps{axis}"] = pair
    picked = tuple(axis in places for axis in range(len(steps)))
    kernel = _picking_kernel((x.dtype, output.dtype), picked, lanes or 1)
    ctx.launch(kernel, n.size_of(steps[:-1]), steps[-1], source=x, target=output, **values)


def resize_axes(
    ctx: Context,
    x: Sample,
    axes: Mapping[int, Axis],
    filters: frozenset[int],
    dtype: DType,
    index: int,
) -> Sample:
    """Return the step's output number `index`. With `INTERP_NN` alone, any type is taken."""
    nearest = filters == {Interp.INTERP_NN}
    if not nearest or dtype not in (x.dtype, F32):
        separable.check_filtered_type(x.dtype, dtype)
    shape = [axes[at].size if at in axes else extent for at, extent in enumerate(x.shape)]
    output = ctx.output(shape, dtype, x.layout, index)
    changed = {at: axis for at, axis in axes.items() if not _is_kept(axis)}
    if not nearest or not changed:
        _filter_axes(ctx, x, changed, filters, output)
        return output
    places = {at: ctx.empty((axis.size,), I32) for at, axis in changed.items()}
    for at, axis in changed.items():
        ctx.launch(_nearest_kernel(), 1, axis.size, places=places[at], **axis._asdict())
    pick(ctx, x, places, output)
    return output
