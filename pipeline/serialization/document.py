"""The fields of a serialized pipeline, and the operators that it may name."""

from __future__ import annotations

import dataclasses
import functools
import json
from collections.abc import Collection, Iterator
from typing import Any

import msgspec

from dalliance.pipeline.operators.operator import Operator

FORMAT, VERSION = "dalliance pipeline", 1


class Call(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """One call of an operator. A node is `{"node": [a call's id, a place among its results]}`."""

    operator: str
    id: int | None = None
    """None for a call whose results are not used. It is kept, since it numbers those after it."""
    inputs: list[Any] = []
    arguments: dict[str, Any] = {}
    branch: Any = None
    outside: bool = False
    """It was made before its pipeline."""
    body: list[Call] | None = None
    """For an operator that takes functions of nodes, as `one_of` does, the calls made inside it."""


class Document(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    version: int
    settings: dict[str, Any]
    calls: list[Call]
    outputs: Any

    def dumps(self) -> bytes:
        return json.dumps(msgspec.to_builtins(self), allow_nan=False).encode()


def parsed(data: bytes | str) -> Document:
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError(
            "this is not the whole JSON that dalliance's serialize() gives. DALI's own protobuf "
            "cannot be read; run the script that made it with dalliance, and serialize again"
        )
    if content.get("version") != VERSION:
        raise ValueError(
            f"the pipeline was serialized in version {content.get('version')!r} of the format, "
            f"and this release reads version {VERSION}; upgrade dalliance"
        )
    try:
        return msgspec.convert(content, Document)
    except msgspec.ValidationError as error:
        raise ValueError(f"the serialized pipeline is damaged: {error}") from None


def _own_operators(base: type[Operator] = Operator) -> Iterator[type[Operator]]:
    for cls in base.__subclasses__():
        if cls.__module__.startswith("dalliance."):
            yield cls
            yield from _own_operators(cls)


@functools.cache
def _with_kind(kind: str) -> list[type[Operator]]:
    if kind == "condition":  # its module loads the rewriter of `if`, which is slow to import
        import dalliance.pipeline.graph.conditionals  # noqa: F401
    return list(dict.fromkeys(cls for cls in _own_operators() if cls.kind == kind))


def operator_for(kind: str, arguments: Collection[str]) -> type[Operator] | None:
    """Return this package's operator of that kind which takes those arguments."""
    for cls in _with_kind(kind):
        fields = dataclasses.fields(cls)
        required = {field.name for field in fields if field.default is dataclasses.MISSING}
        if required <= set(arguments) <= {field.name for field in fields}:
            return cls
    return None
