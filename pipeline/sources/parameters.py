"""Names the inputs of a `Transform`'s function, and finds their layouts."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dalliance.pipeline.sources.structure import Path, leaf_paths

Layouts = str | Sequence[str | None] | Mapping[str, str] | None


def _parameters(function: Callable[..., Any]) -> list[str]:
    """Return the names of the parameters that take one input by position."""
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.kind < each.VAR_POSITIONAL]


def is_method(function: Callable[..., Any]) -> bool:
    """Whether a function is still to be bound to an object."""
    return inspect.isfunction(function) and _parameters(function)[:1] == ["self"]


def input_paths(function: Callable[..., Any], structure: Any) -> list[Path]:
    """Return the path to each leaf, which starts with the name of its argument."""
    (_, _, positional), (_, keywords, named) = structure[2]
    known = _parameters(function)
    arguments = [known[at] if at < len(known) else f"#{at}" for at in range(len(positional))]
    pairs = zip([*arguments, *keywords], [*positional, *named], strict=True)
    return [(argument, *path) for argument, part in pairs for path in leaf_paths(part)]


def layouts_by_name(layouts: Layouts, function: Callable[..., Any]) -> dict[str, str]:
    """The empty name stands for every input."""
    if layouts is None or isinstance(layouts, str):
        return {"": layouts} if layouts else {}
    parameters = inspect.signature(function).parameters
    if isinstance(layouts, Mapping):
        takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
        for name in () if takes_any else layouts:
            if str(name).partition("[")[0] not in parameters:
                raise ValueError(f"layouts names {name!r}, but the inputs are {list(parameters)}")
        named = dict(layouts)
    elif isinstance(layouts, list | tuple):
        known = _parameters(function)
        pairs = [(at, each) for at, each in enumerate(layouts) if each is not None]
        named = {known[at] if at < len(known) else f"#{at}": each for at, each in pairs}
    else:
        raise TypeError(f"layouts must be a string, a list or a dict, not {layouts!r}")
    if not all(isinstance(each, str) for each in named.values()):
        raise TypeError(f'each of layouts must be a string such as "HWC", unlike in {layouts!r}')
    return named


def layout_for(
    layouts: Mapping[str, str],
    argument: str,
    name: str,
    ndim: int,
    own: str | None,
    is_first: bool,
) -> str:
    """Return a leaf's layout: the one given for it, its own, or else the usual one."""
    if name in layouts and len(layouts[name]) not in (0, ndim):
        raise ValueError(
            f"the input {name} has {ndim} axes, which its layout {layouts[name]!r} does not fit"
        )
    if name in layouts:
        return layouts[name]
    for given in layouts.get(argument), own, layouts.get(""):
        if given and len(given) == ndim:
            return given
    return "HWC" if ndim == 3 else "HW" if ndim == 2 and is_first else ""
