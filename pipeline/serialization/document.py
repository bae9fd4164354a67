"""The fields of a serialized pipeline, and the operators that it may name."""

from __future__ import annotations

import dataclasses
import json
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import msgspec

from dalliance.pipeline.graph import truth as truth  # otherwise loaded only with conditionals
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
    by_user: bool = True
    """The user wrote it, and not another operator."""
    body: list[Call] | None = None
    """For an operator that takes functions of nodes, as `one_of` does, the calls made inside it."""
    results: list[Any] = []
    """The nodes that a body gave."""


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
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError(f"the serialized pipeline is damaged: {error}") from None


class OwnOperators:
    """The operators that this package declares. Looking one up imports nothing."""

    def __init__(self) -> None:
        self._by_kind: dict[str, list[type[Operator]]] = defaultdict(list)
        classes = Operator.__subclasses__()
        for cls in classes:
            if cls.__module__.startswith("dalliance."):
                self._by_kind[cls.kind].append(cls)
                classes += cls.__subclasses__()

    def find(self, kind: str, arguments: Collection[str]) -> type[Operator] | None:
        """Return the operator of that kind which takes those arguments."""
        for cls in self._by_kind.get(kind, ()):
            fields = dataclasses.fields(cls)
            required = {field.name for field in fields if field.default is dataclasses.MISSING}
            if required <= set(arguments) <= {field.name for field in fields}:
                return cls
        return None
