"""`node[...]`: NumPy's basic indexing and one list, where an index or a bound may be a node."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dalliance.augment.tensors.axes import check_letter
from dalliance.augment.tensors.strided import gathered, strides
from dalliance.augment.tensors.taking import taken
from dalliance.kernels.batch import MAX_SAMPLE_SIZE
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import blame, user_line
from dalliance.pipeline.operators.node import DataNode
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.operators.storable import storable

_BEYOND = MAX_SAMPLE_SIZE + 1  # any larger index acts as this one does


@storable("new_axis")
@dataclass(frozen=True)
class NewAxis:
    """Adds an axis of extent 1 in an index. `newaxis("C")` also names it in the layout."""

    name: str | None = None

    def __call__(self, name: str | None = None) -> NewAxis:
        check_letter(name)
        return NewAxis(name)


newaxis = NewAxis()


@storable("index_from_node")
@dataclass(frozen=True)
class _FromNode:
    place: int


@storable("listed_indices")
@dataclass(frozen=True)
class _Listed:
    indices: tuple[int, ...]


class Subscript(Operator, kind="subscript"):
    """Select elements by integers, slices, a list, new axes and an ellipsis."""

    items: Any
    indices: Arg = arg(None, integer=True)
    """The values of the nodes among the items."""

    role_rules = Rules(Rule.SELECTED)

    def run(self, ctx: Context, x: Sample) -> Sample:
        given = ctx.arg("indices")

        def value(item: Any) -> Any:
            return (
                n.to_int(n.clamp(given[item.place], -_BEYOND, _BEYOND))
                if isinstance(item, _FromNode)
                else item
            )

        start, axis, sizes = 0, 0, strides(x.shape)
        extents: list[Number] = []
        gaps, names, listed = [], [], None
        for item in self._expanded(x):
            if isinstance(item, NewAxis):
                extent, gap, name = 1, 0, item.name or ""
            else:
                if isinstance(item, slice):
                    bounds = map(value, (item.start, item.stop, item.step))
                    first, extent, step = _range(x.shape[axis], *bounds)
                elif isinstance(item, _Listed):
                    first, extent, step = 0, x.shape[axis], 1
                    listed = len(extents), item.indices
                    for index in (min(item.indices), max(item.indices)) if item.indices else ():
                        _position(x, axis, index, index)
                else:
                    first, extent, step = value(item), None, 0
                    written = given[item.place] if isinstance(item, _FromNode) else item
                    first = _position(x, axis, first, written)
                start, gap = start + first * sizes[axis], step * sizes[axis]
                name, axis = x.layout[axis : axis + 1], axis + 1
            if extent is not None:
                extents.append(extent)
                gaps.append(gap)
                names.append(name)
        if listed and self._puts_list_first():
            order = sorted(range(len(extents)), key=listed[0].__ne__)
            extents, gaps = [extents[at] for at in order], [gaps[at] for at in order]
            names = [names[at] for at in order]
            listed = 0, listed[1]
        layout = "".join(names) if all(names) else ""
        if listed is None:
            return gathered(ctx, x, start, extents, gaps, layout)
        # The step has no output 1, so a copy made here stays out of the user's batch.
        return taken(ctx, gathered(ctx, x, start, extents, gaps, layout, index=1), *listed)

    def _puts_list_first(self) -> bool:
        """NumPy does so if a slice, a new axis or an ellipsis parts the list from an integer."""
        kinds = int, _FromNode, _Listed
        places = [place for place, item in enumerate(self.items) if isinstance(item, kinds)]
        return places[-1] - places[0] >= len(places)

    def _expanded(self, x: Sample) -> list[Any]:
        """Return the items with one for every axis of the input."""
        items = list(self.items)
        count = sum(item is not ... and not isinstance(item, NewAxis) for item in items)
        if count > x.ndim:
            raise IndexError(f"{count} indices are too many for a sample of shape {x.shape}")
        place = items.index(...) if ... in items else len(items)
        items[place : place + 1] = [slice(None)] * (x.ndim - count)
        return items


def _position(x: Sample, axis: int, index: Number, written: Number) -> Number:
    size = x.shape[axis]
    if (isinstance(index, int) and abs(index) > _BEYOND) or (index < -size) | (index >= size):
        raise IndexError(
            f"the index {written} is out of range for axis {axis} of a sample of shape {x.shape}"
        )
    return index % size


def _range(size: Number, start: Any, stop: Any, step: Any) -> tuple[Number, Number, Number]:
    """Return the first index, the count and the step of a slice, as Python reads it."""
    step = 1 if step is None else step
    if start is None and stop is None and isinstance(step, int) and step == 1:
        return 0, size, 1
    if step == 0:
        raise ValueError("a slice's step must not be 0")
    if not n.varies(size, start, stop, step):
        places = range(size)[start:stop:step]
        return places.start, len(places), step if len(places) > 1 else 1
    backwards = (step < 0) * 1

    def bound(given: Any, at_end: Any) -> Any:
        if given is None:
            return size * at_end - backwards
        return n.clamp(given + size * (given < 0), -backwards, size - backwards)

    first, last = bound(start, backwards), bound(stop, 1 - backwards)
    count = n.maximum(-((first - last) // step), 0)
    return first, count, step


def _listed(value: Any) -> _Listed:
    items = value.tolist() if isinstance(value, np.ndarray) else list(value)
    for item in items:
        if isinstance(item, bool) or not isinstance(item, int | np.integer):
            raise TypeError(
                f"a list in an index must hold integers, not {item!r}; to choose by booleans, "
                "use math.where"
            )
    return _Listed(tuple(map(int, items)))


def subscript(node: DataNode, index: Any) -> Any:
    nodes: list[DataNode] = []

    def number(value: Any) -> Any:
        if isinstance(value, DataNode):
            nodes.append(value)
            return _FromNode(len(nodes) - 1)
        if isinstance(value, bool) or not isinstance(value, int | np.integer):
            raise TypeError(
                "an index must be an integer, a scalar node, a slice of those, a list of "
                f"integers, newaxis or ..., not {value!r}"
            )
        return operator.index(value)

    def bound(value: Any) -> Any:
        given = None if value is None else number(value)
        return min(max(given, -_BEYOND), _BEYOND) if isinstance(given, int) else given

    def item(value: Any) -> Any:
        if isinstance(value, slice):
            return slice(*map(bound, (value.start, value.stop, value.step)))
        if isinstance(value, list | range) or (isinstance(value, np.ndarray) and value.ndim):
            return _listed(value)
        value = newaxis if value is None else value
        return value if value is ... or isinstance(value, NewAxis) else number(value)

    try:
        items = tuple(map(item, index if isinstance(index, tuple) else (index,)))
        if items.count(...) > 1:
            raise ValueError("an index can have only one ellipsis")
        if sum(isinstance(each, _Listed) for each in items) > 1:
            raise ValueError("an index can have only one list; write x[rows][:, columns]")
        if any(isinstance(each, slice) and each.step == 0 for each in items):
            raise ValueError("a slice's step must not be 0")
    except (TypeError, ValueError) as error:
        blame(error, f"{Subscript.kind} ({user_line()})")
        raise
    return Subscript(items=items, indices=nodes or None)(node)
