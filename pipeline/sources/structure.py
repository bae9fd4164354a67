"""Takes nested tuples, lists and dicts apart into their leaves, and puts them together again."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

Structure: TypeAlias = "tuple[type, tuple[Hashable, ...] | None, tuple[Structure, ...]] | None"
"""A container's type, its keys if it has any, and the structures of its items. None is a leaf."""

Path: TypeAlias = tuple[Hashable, ...]
"""The keys and places that lead to a leaf."""

_NUMBERS = (int, float, np.generic)
_CONTAINERS = (tuple, list, Mapping)


def holds_numbers(value: list[Any] | tuple[Any, ...]) -> bool:
    """Whether a list is one array: it is empty, or holds numbers, or lists or tuples of them."""
    return all(
        isinstance(item, _NUMBERS) or (type(item) in (list, tuple) and holds_numbers(item))
        for item in value
    )


def _is_list_of_numbers(value: Any) -> bool:
    return isinstance(value, list) and holds_numbers(value)


def flatten(
    value: Any, leaves: list[Any], is_leaf: Callable[[Any], bool] = _is_list_of_numbers
) -> Structure:
    """Add the leaves of a value to a list, and return its structure.

    `is_leaf` is asked of each tuple, list and mapping inside the value, and of the value itself.
    """
    # An array is the commonest case, and the quickest test.
    if type(value) is np.ndarray or not isinstance(value, _CONTAINERS) or is_leaf(value):
        leaves.append(value)
        return None
    if isinstance(value, tuple | list):
        return type(value), None, tuple([flatten(item, leaves, is_leaf) for item in value])
    return dict, tuple(value), tuple([flatten(item, leaves, is_leaf) for item in value.values()])


def leaves_of(structure: Structure, value: Any, name: str) -> list[Any]:
    """Take a value apart by a known structure. A mapping may have more keys, and in any order."""
    if structure is None:
        return [value]
    _, keys, parts = structure
    if keys is None and not (isinstance(value, tuple | list) and len(value) == len(parts)):
        raise ValueError(f"{name} must be a tuple of {len(parts)} values")
    try:
        items = value if keys is None else [value[key] for key in keys]
    except (LookupError, TypeError):
        found = list(value) if isinstance(value, Mapping) else f"a {type(value).__name__}"
        raise ValueError(f"{name} must have the keys {keys}, not {found}") from None
    if not any(parts):
        return list(items)
    leaves = []
    for key, part, item in zip(keys or range(len(parts)), parts, items, strict=True):
        leaves += [item] if part is None else leaves_of(part, item, f"{name}[{key!r}]")
    return leaves


def unflatten(structure: Structure, leaves: Iterator[Any]) -> Any:
    """Undo `flatten`. Any mapping comes back as a dict."""
    if structure is None:
        return next(leaves)
    kind, keys, parts = structure
    items = [next(leaves) if part is None else unflatten(part, leaves) for part in parts]
    if keys is not None:
        return dict(zip(keys, items, strict=True))
    return kind(*items) if hasattr(kind, "_fields") else kind(items)


def leaf_paths(structure: Structure) -> list[Path]:
    if structure is None:
        return [()]
    _, keys, parts = structure
    places = zip(range(len(parts)) if keys is None else keys, parts, strict=True)
    return [(key, *path) for key, part in places for path in leaf_paths(part)]


def spelled(name: object, *path: Hashable) -> str:
    """Spell a leaf as Python would reach it from a name, such as `target['boxes']`."""
    return f"{name}" + "".join(f"[{key!r}]" for key in path)
