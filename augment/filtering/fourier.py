"""Correlation with a large filter, through a Fourier transform down the columns.

A picture is cut into overlapping strips of 64 rows. Two strips are transformed together, as the
real and the imaginary part of one signal. Each frequency is then correlated along its row, so the
work grows with the filter's width and not with its area. Every step runs along rows, in vectors.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F32, Expr, const, fma, loop, minimum, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

_RADIX = 8
_ROWS = _RADIX**2
_TRANSFORM_COST = 160
"""The measured cost of an element's way there and back, in the direct method's multiplications."""
_ANGLES = -2 * np.pi / _ROWS * np.arange(_ROWS)
_ROOTS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], 1).round(12).astype(F32)

Complex = tuple[Expr, Expr]


def is_faster(down: Number, across: Number) -> Number:
    """Whether a filter of this shape takes less work here than directly. It then fits a strip."""
    return down * across * (_ROWS + 1 - down) > _ROWS * (2 * across + _TRANSFORM_COST)


def _product(value: Complex, factor: Sequence[Expr]) -> Complex:
    (a, b), (c, d) = value, factor
    return fma(a, c, -(b * d)), fma(a, d, b * c)


def _transformed(values: Sequence[Complex]) -> list[Complex]:
    """Give the discrete Fourier transform of 1, 2, 4 or 8 values, by Cooley and Tukey's method."""
    if len(values) == 1:
        return list(values)
    even, odd = _transformed(values[::2]), _transformed(values[1::2])
    for k, (real, imaginary) in enumerate(odd[1:], 1):
        root = [const(part, F32) for part in _ROOTS[k * _ROWS // len(values)]]
        odd[k] = (imaginary, -real) if 4 * k == len(values) else _product(odd[k], root)
    pairs = list(zip(even, odd, strict=True))
    return [(a + c, b + d) for (a, b), (c, d) in pairs] + [
        (a - c, b - d) for (a, b), (c, d) in pairs
    ]


@functools.cache
def _cut_kernel(dtype: DType) -> Kernel:
    """Copy each plane's strips, which start `step` rows apart. Past its last row they are 0."""
    kernel = Kernel("cut_strips")
    rows, strips, step = map(kernel.scalar, ("rows", "strips", "step"))
    strip = kernel.row // _ROWS
    y = strip % strips * step + kernel.row % _ROWS
    line = strip // strips * rows + minimum(y, rows - 1)
    value = kernel.buffer("source", dtype)[line * kernel.columns + kernel.column].astype(F32)
    place = kernel.row * kernel.columns + kernel.column
    kernel.buffer("target", F32)[place] = where(y < rows, value, 0.0)
    return kernel


@functools.cache
def _pass_kernel(first: bool) -> Kernel:
    """A cell transforms 8 rows that lie 8 apart. Two passes give the 64 frequencies in order."""
    kernel = Kernel("fourier_pass")
    source, target = kernel.buffer("source", F32), kernel.buffer("target", F32)
    pair, phase = kernel.row // _RADIX, kernel.row % _RADIX

    def places(row: Expr) -> list[Expr]:
        return [
            ((2 * pair + part) * _ROWS + row) * kernel.columns + kernel.column for part in (0, 1)
        ]

    rows = [places(k * _RADIX + phase) for k in range(_RADIX)]
    results = _transformed([(source[real], source[imaginary]) for real, imaginary in rows])
    if first:
        roots = kernel.buffer("roots", F32)
        results = [_product(v, roots.load(2 * k * phase, 2)) for k, v in enumerate(results)]
        rows = [places(phase * _RADIX + k) for k in range(_RADIX)]
    for (real, imaginary), value in zip(rows, results, strict=True):
        target[real], target[imaginary] = value
    return kernel


@functools.cache
def _correlate_kernel() -> Kernel:
    """Correlate each frequency's row with the conjugate of the filter's at that frequency."""
    kernel = Kernel("correlate_frequencies")
    source, weights = kernel.buffer("source", F32), kernel.buffer("weights", F32)
    pitch, lanes, across = map(kernel.scalar, ("pitch", "lanes", "across"))
    frequency = kernel.row % _ROWS
    lines = [2 * kernel.row - frequency + part * _ROWS for part in (0, 1)]

    def add(x: Expr, sums: list[Expr]) -> list[Expr]:
        a, b = (source[line * pitch + x * lanes + kernel.column] for line in lines)
        c, d = (weights[(part * _ROWS + frequency) * across + x] for part in (0, 1))
        return list(map(fma, (a, b, b, a), (c, d, c, d), sums))

    ac, bd, bc, ad = loop(across, [const(0, F32)] * 4, add)
    target = kernel.buffer("target", F32)
    for line, value in zip(lines, (ac + bd, bc - ad), strict=True):
        target[line * kernel.columns + kernel.column] = value
    return kernel


@functools.cache
def _join_kernel(dtype: DType) -> Kernel:
    """Transforming twice leaves a strip's rows in reverse order, and 64 times as large."""
    kernel = Kernel("join_strips")
    height, strips, step = map(kernel.scalar, ("height", "strips", "step"))
    plane, y = kernel.row // height, kernel.row % height
    line = (plane * strips + y // step) * _ROWS + (_ROWS - y % step) % _ROWS
    value = kernel.buffer("source", F32)[line * kernel.columns + kernel.column] * (1 / _ROWS)
    kernel.buffer("target", dtype)[kernel.row * kernel.columns + kernel.column] = value
    return kernel


def _transform(ctx: Context, strips: Sample, spare: Sample) -> None:
    """Overwrite pairs of strips with their frequencies. `spare` is at least as large."""
    count, _, pitch = strips.shape
    grid = count // 2 * _RADIX, pitch
    ctx.launch(_pass_kernel(True), *grid, source=strips, target=spare, roots=ctx.constant(_ROOTS))
    ctx.launch(_pass_kernel(False), *grid, source=spare, target=strips)


def _spectra(ctx: Context, source: Sample, strips: Number, step: Number) -> tuple[Sample, Sample]:
    """Return the frequencies of each plane's strips, and spare memory of the same size."""
    planes, rows, pitch = source.shape
    spectra, spare = (ctx.empty((planes * strips, _ROWS, pitch), F32) for _ in range(2))
    values = {"source": source, "target": spectra, "rows": rows, "strips": strips, "step": step}
    ctx.launch(_cut_kernel(source.dtype), planes * strips * _ROWS, pitch, **values)
    _transform(ctx, spectra, spare)
    return spectra, spare


def correlate(ctx: Context, source: Sample, weights: Sample, target: Sample) -> None:
    """Launch the work on a padded picture."""
    output, (down, across) = Picture(target), weights.shape
    step, length = _ROWS + 1 - down, output.width * output.lanes
    strips = (output.height + 2 * step - 1) // (2 * step) * 2
    response, _ = _spectra(ctx, weights.reshape((1, down, across)), 2, _ROWS)
    spectra, spare = _spectra(ctx, source, strips, step)
    count, _, pitch = spectra.shape
    result = spare.view(0, (count, _ROWS, length))
    values = {"weights": response, "pitch": pitch, "lanes": output.lanes, "across": across}
    ctx.launch(
        _correlate_kernel(), count // 2 * _ROWS, length, source=spectra, target=result, **values
    )
    _transform(ctx, result, spectra)
    values = {"source": result, "height": output.height, "strips": strips, "step": step}
    rows = output.planes * output.height
    ctx.launch(_join_kernel(target.dtype), rows, length, target=target, **values)
