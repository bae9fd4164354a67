"""Checks of axes and layouts, and per-sample shapes, that the tensor operators share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.kernels.batch import Batch, Extent, as_extent
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.roles import Boxes


def check_layout(layout: str, ndim: int, name: str = "layout") -> str:
    if layout and len(layout) != ndim:
        raise ValueError(f"{name} {layout!r} has {len(layout)} letters, but there are {ndim} axes")
    return layout


def check_letter(axis_name: str | None) -> None:
    if axis_name is not None and len(axis_name) != 1:
        raise ValueError(f"axis_name must be one letter, not {axis_name!r}")


def at_most_one(operator: object, *names: str) -> None:
    given = [name for name in names if getattr(operator, name) is not None]
    if len(given) > 1:
        raise ValueError(f"give {given[0]} or {given[1]}, not both")


def numbered(axes: Sequence[int], ndim: int, name: str = "axes") -> list[int]:
    """Count distinct axes from the front."""
    for axis in axes:
        if not -ndim <= axis < ndim:
            raise ValueError(f"{name} holds {axis}, which is out of range for {ndim} axes")
    result = [axis % ndim for axis in axes]
    if len(set(result)) < len(result):
        raise ValueError(f"{name} must not repeat an axis, as {list(axes)} does")
    return result


def named(names: str, layout: str) -> list[int]:
    """Find axes by their letters."""
    if not set(names) <= set(layout):
        raise ValueError(
            f"the axes {names!r} are not all in the input's layout {layout!r}; give their numbers, "
            "or name the input's axes with fn.reshape(x, layout=...)"
        )
    return numbered([layout.index(name) for name in names], len(layout), "axis_names")


def chosen(x: Batch, axes: Sequence[int] | None, names: str | None) -> list[int]:
    """Return the axes given by number or by name. If neither is given, all."""
    if names is not None:
        return named(names, x.layout)
    return list(range(x.ndim)) if axes is None else numbered(axes, x.ndim)


def without(layout: str, axes: Sequence[int]) -> str:
    return "".join(name for axis, name in enumerate(layout) if axis not in axes)


def vector_argument(ctx: Context, name: str) -> Any:
    """Return an `Arg` with a row for each entry of its vector, and a column for each sample."""
    values = ctx.arg(name)
    if values is None:
        return None
    if values.ndim > 2:
        raise ValueError(f"{name} must be a number or a list of numbers")
    return values.reshape(len(values), values[0].size).T


def shape_argument(ctx: Context, name: str) -> tuple[Extent, ...]:
    return tuple(map(as_extent, vector_argument(ctx, name)))


def first_failure(failed: Any) -> int | None:
    """Return the first sample for which a flag, or an array of one for each sample, is set."""
    if isinstance(failed, np.ndarray):
        return int(failed.argmax()) if failed.any() else None
    return 0 if failed else None


def shape_at(extents: Sequence[Extent], index: int) -> tuple[int, ...]:
    return tuple(int(e[index] if isinstance(e, np.ndarray) else e) for e in extents)


def kept_role(x: Batch, extents: Sequence[Extent]) -> Any:
    """Return the input's role, unless elements rearranged to this shape cannot have it."""
    if isinstance(x.role, Boxes):
        return x.role if len(extents) == 2 and np.all(extents[1] == 4) else None
    return x.role if extents else None
