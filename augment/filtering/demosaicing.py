"""The ways to estimate the two colours that a cell of a Bayer sensor does not see."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from dalliance.kernels.expr import F32, Expr, cast, floor, maximum, minimum, where

Neighbours: TypeAlias = Callable[[int, int], Expr]
"""Gives the level at an offset (y, x) from the cell, in a type that holds the sum of several."""

_DIRECTIONS = [pair for pair in itertools.product((-1, 0, 1), repeat=2) if any(pair)]


class Colors(NamedTuple):
    in_row: Expr
    """Red or blue, whichever the cell's own row has."""
    green: Expr
    other: Expr


def _total(values: Iterable[Expr]) -> Expr:
    total: Expr = functools.reduce(operator.add, values)
    return total


def _gap(first: Expr, second: Expr) -> Expr:
    return maximum(first, second) - minimum(first, second)


def _sums(at: Neighbours) -> tuple[Expr, Expr, Expr]:
    """Add the neighbours across, those above and below, and those at the corners."""
    corners = _total(at(y, x) for y in (-1, 1) for x in (-1, 1))
    return at(0, -1) + at(0, 1), at(-1, 0) + at(1, 0), corners


def _chosen(is_green: Expr, at_green: Colors, elsewhere: Colors) -> Colors:
    return Colors(*(where(is_green, *pair) for pair in zip(at_green, elsewhere, strict=True)))


def quadrupled(at: Neighbours, is_green: Expr) -> Colors:
    """Give four times the mean of the nearest cells of each colour."""
    across, down, corners = _sums(at)
    own = at(0, 0) * 4
    return _chosen(is_green, Colors(across * 2, own, down * 2), Colors(own, across + down, corners))


def bilinear(at: Neighbours, is_green: Expr) -> Colors:
    return Colors(*(value + 2 >> 2 for value in quadrupled(at, is_green)))


def edge_aware(at: Neighbours, is_green: Expr) -> Colors:
    """Take green from the axis along which it changes less."""
    across, down, _ = _sums(at)
    is_upright = _gap(at(0, -1), at(0, 1)) > _gap(at(-1, 0), at(1, 0))
    green = where(is_green, at(0, 0), where(is_upright, down, across) + 1 >> 1)
    return bilinear(at, is_green)._replace(green=green)


def chroma_correlated(at: Neighbours, is_green: Expr) -> Colors:
    """Take green from the axis along which the cell's own colour changes less, and round down."""
    across, down, _ = _sums(at)
    sideways = _gap(at(0, 0), at(0, -2) + at(0, 2) >> 1)
    upright = _gap(at(0, 0), at(-2, 0) + at(2, 0) >> 1)
    plain = Colors(*(value >> 2 for value in quadrupled(at, is_green)))
    green = where(sideways < upright, across, down) >> 1
    return plain._replace(green=where(is_green | (sideways == upright), plain.green, green))


def _towards(at: Neighbours, is_green: Expr, y: int, x: int) -> tuple[Expr, Colors]:
    """Give twice the gradient in one direction, and four times the colours that lie that way."""

    def change(row: int, column: int, steps: int) -> Expr:
        return _gap(at(row, column), at(row - steps * y, column - steps * x))

    gradient = (change(y, x, 2) + change(2 * y, 2 * x, 2)) * 2
    own, next_cell = (at(0, 0) + at(2 * y, 2 * x)) * 2, at(y, x) * 4
    if y and x:
        near, far = [(y, 0), (0, x)], [(2 * y, x), (y, 2 * x)]
        at_green = _total(change(*place, 2) for place in far) * 2
        gradient += where(is_green, at_green, _total(change(*place, 1) for place in near + far))
        beside = Colors((at(0, x) + at(2 * y, x)) * 2, next_cell, (at(y, 0) + at(y, 2 * x)) * 2)
        green = _total(at(*place) for place in near + far)
        return gradient, _chosen(is_green, beside, Colors(own, green, next_cell))
    sides = [[(k * y + side * x, k * x + side * y) for side in (-1, 1)] for k in range(3)]
    gradient += _total(change(*place, 2) for place in sides[1] + sides[2])
    flanks = _total(at(*place) for place in sides[0] + sides[2])
    beside = Colors(next_cell, own, flanks) if x else Colors(flanks, own, next_cell)
    other = _total(at(*place) for place in sides[1]) * 2
    return gradient, _chosen(is_green, beside, Colors(own, next_cell, other))


def variable_gradients(at: Neighbours, is_green: Expr) -> Colors:
    """Average colour differences over the smooth directions (Chang, Cheung and Pang, 1999).

    The results are float32, and may leave the input's range.
    """
    gradients, colors = zip(*(_towards(at, is_green, *each) for each in _DIRECTIONS), strict=True)
    least, most = (functools.reduce(pick, gradients) for pick in (minimum, maximum))
    are_smooth = [gradient < least + maximum(most >> 1, 1) for gradient in gradients]
    count = _total(where(is_smooth, 4.0, 0.0) for is_smooth in are_smooth)
    sums = Colors(
        *(
            cast(_total(where(*pair, 0) for pair in zip(are_smooth, values, strict=True)), F32)
            for values in zip(*colors, strict=True)
        )
    )
    own = where(is_green, sums.green, sums.in_row)
    return Colors(*(floor((each - own) / count + 0.5) + at(0, 0) for each in sums))
