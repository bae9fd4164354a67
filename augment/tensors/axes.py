"""Checks of axes and layouts, and per-sample shapes, that the tensor operators share."""

from collections.abc import Sequence
from typing import Any

from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample, Shape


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


def chosen(x: Sample, axes: Sequence[int] | None, names: str | None) -> list[int]:
    """Return the axes given by number or by name. If neither is given, all."""
    if names is not None:
        return named(names, x.layout)
    return list(range(x.ndim)) if axes is None else numbered(axes, x.ndim)


def without(layout: str, axes: Sequence[int]) -> str:
    return "".join(name for axis, name in enumerate(layout) if axis not in axes)


def vector_argument(ctx: Context, name: str) -> Any:
    """Return an `Arg` as a list of numbers, or None if it was not given."""
    values = ctx.arg(name)
    if values is not None and values.ndim > 1:
        raise ValueError(f"{name} must be a number or a list of numbers")
    return None if values is None else list(values.flat)


def axes_argument(ctx: Context) -> list[int] | None:
    """Return the `Arg` named `axes`. The operator is traced again for each list that occurs."""
    given = vector_argument(ctx, "axes")
    return None if given is None else [n.fixed(n.to_int(axis)) for axis in given]


def shape_argument(ctx: Context, name: str) -> Shape:
    return tuple(map(n.to_int, vector_argument(ctx, name)))
