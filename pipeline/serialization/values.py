"""Arguments as JSON. Lists and plain values stand for themselves, and others are `{tag: body}`."""

from __future__ import annotations

import base64
import dataclasses
import enum
import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from dalliance.pipeline.operators.arguments import as_dtype
from dalliance.pipeline.operators.storable import STORABLE


def encoded(value: Any, other: Callable[[Any], Any]) -> Any:
    """Return a value as JSON. `other` is given whatever is no plain data, such as a node."""

    def each(items: Any) -> list[Any]:
        return [encoded(item, other) for item in items]

    for name, cls in STORABLE.items():
        if type(value) is cls and isinstance(value, enum.Enum):
            return {name: value.name}
        if type(value) is cls:
            names = [field.name for field in dataclasses.fields(cls)]
            return {name: {key: encoded(getattr(value, key), other) for key in names}}
    match value:
        case str():
            return str(value)
        case np.generic() if value.dtype.kind in "biuf":
            return {"scalar": _array(np.asarray(value))}
        case float() if not math.isfinite(value):
            return {"float": repr(value)}
        case None | bool() | int() | float():
            return value
        case os.PathLike():
            return os.fsdecode(value)
        case bytes():
            return {"bytes": base64.b64encode(value).decode()}
        case list():
            return each(value)
        case tuple() if type(value) is tuple:
            return {"tuple": each(value)}
        case dict():
            return {"dict": [each(pair) for pair in value.items()]}
        case slice() | range():
            return {type(value).__name__: each([value.start, value.stop, value.step])}
        case np.dtype():
            return {"dtype": value.name}
        case type() if issubclass(value, np.generic | int | float):
            return {"dtype": np.dtype(value).name}
    if value is ...:
        return {"ellipsis": None}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        return {"array": _array(array)} if array.dtype.kind in "biuf" else each(array.tolist())
    return other(value)


def _array(array: Any) -> list[Any]:
    data = array.astype(array.dtype.newbyteorder("<")).tobytes()
    return [array.dtype.name, list(array.shape), base64.b64encode(data).decode()]


def decoded(value: Any, other: Callable[[str, Any], Any]) -> Any:
    """Undo `encoded`. `other` is given the tags that are not known here, with their bodies."""
    if isinstance(value, list):
        return [decoded(item, other) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, body),) = value.items()
    if cls := STORABLE.get(tag):
        if issubclass(cls, enum.Enum):
            return cls[body]
        return cls(**{key: decoded(item, other) for key, item in body.items()})
    match tag:
        case "array" | "scalar":
            name, shape, data = body
            dtype = as_dtype("an array's type", name)
            array = np.frombuffer(base64.b64decode(data), dtype.newbyteorder("<")).astype(dtype)
            return array.reshape(shape) if tag == "array" else array[0]
        case "float":
            return float(body)
        case "bytes":
            return base64.b64decode(body)
        case "tuple":
            return tuple(decoded(body, other))
        case "dict":
            return dict(decoded(body, other))
        case "slice":
            return slice(*decoded(body, other))
        case "range":
            return range(*body)
        case "dtype":
            return as_dtype("a dtype", body)
        case "ellipsis":
            return ...
    return other(tag, body)
