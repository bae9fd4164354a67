"""Takes nested tuples, lists and dicts apart into their leaves, and puts them together again."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

Structure: TypeAlias = "tuple[type, tuple[Hashable, ...] | None, tuple[Structure, ...]] | None"
"""A container's type, its keys if it has any, and the structures of its items. None is a leaf."""

_NUMBERS = (int, float, np.generic)


def holds_numbers(value: list[Any] | tuple[Any, ...]) -> bool:
    """Whether a list is one array: it is empty, or holds numbers, or lists or tuples of them."""
    return all(
        isinstance(item, _NUMBERS) or (type(item) in (list, tuple) and holds_numbers(item))
        for item in value
    )


def flatten(value: Any, leaves: list[Any]) -> Structure:
    """Add the leaves of a value to a list, and return its structure."""
    if type(value) is np.ndarray:  # the commonest case, and the quickest test
        pass
    elif isinstance(value, tuple) or (isinstance(value, list) and not holds_numbers(value)):
        return type(value), None, tuple([flatten(item, leaves) for item in value])
    elif isinstance(value, Mapping):
        return dict, tuple(value), tuple([flatten(item, leaves) for item in value.values()])
    leaves.append(value)
    return None


def unflatten(structure: Structure, leaves: Iterator[Any]) -> Any:
    """Undo `flatten`. Any mapping comes back as a dict."""
    if structure is None:
        return next(leaves)
    kind, keys, parts = structure
    items = [next(leaves) if part is None else unflatten(part, leaves) for part in parts]
    if keys is not None:
        return dict(zip(keys, items, strict=True))
    return kind(*items) if hasattr(kind, "_fields") else kind(items)


def leaf_names(structure: Structure, name: str) -> list[str]:
    """Spell each leaf as Python would reach it from a name, such as `target['boxes']`."""
    if structure is None:
        return [name]
    _, keys, parts = structure
    places = zip(range(len(parts)) if keys is None else keys, parts, strict=True)
    return [each for key, part in places for each in leaf_names(part, f"{name}[{key!r}]")]
