"""Digests of a graph's operators, by which a checkpoint knows its graph.

Stored checkpoints must open in later releases, so a digest covers only what the user wrote: not the
insides of composite operators, and not arguments left at their defaults.
"""

from __future__ import annotations

import dataclasses
import enum
import functools
import hashlib
import json
import numbers
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.operators.arguments import PathArg
from dalliance.pipeline.operators.declaration import Declaration
from dalliance.pipeline.operators.node import DataNode, Identity, Step

_LISTED = 64  # elements; a larger array is hashed


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


def array_digest(array: Any) -> str:
    return digest([array.shape, hashlib.sha256(array.astype("<f8").tobytes()).hexdigest()])


def own_function(value: Any) -> list[Any] | None:
    """For one of this package's functions, return its name and the arguments bound to it."""
    partial = value if isinstance(value, functools.partial) else functools.partial(value)
    function = partial.func
    if not str(getattr(function, "__module__", "")).startswith("dalliance."):
        return None
    operator = vars(function).get("operator")  # which the functions of `fn` have
    free = (operator or Declaration).free_arguments
    keywords = {k: v for k, v in partial.keywords.items() if k not in free}
    return [operator.kind if operator else function.__name__, partial.args, keywords]


class GraphDigests:
    def __init__(self, graph: Graph):
        self._graph = graph
        self._results: dict[tuple[int, int], tuple[Identity, int]] = {}
        """By a node's key, the call that gave it to the user, and its place in the result."""
        self._inner: dict[Identity, list[str]] = defaultdict(list)
        """What the user's functions added inside a composite such as `one_of`, in order."""
        self._spelled: dict[Step, Any] = {}
        for identity in sorted(graph.labels, key=lambda identity: identity.serial):
            if identity.by_user:
                for place, key in enumerate(identity.results):
                    self._results.setdefault(key, (identity, place))
                if identity.parent is not None and not identity.operator.is_syntax:
                    self._inner[identity.parent.written].append(graph.labels[identity])
        for step in graph.steps:  # in order, so that a long chain of `if` needs no deep recursion
            if step.identity.by_user and step.identity.operator.is_syntax:
                self._spelling(step)

    def by_label(self) -> dict[str, str]:
        """Return a digest for each operator that the user wrote, and one for the outputs."""
        written = {step.identity.written for step in self._graph.steps}
        return {
            self._graph.labels[identity]: digest(self._declaration(identity))
            for identity in sorted(written, key=lambda identity: identity.serial)
            if not identity.operator.is_syntax
        } | {"the outputs": digest(self._plain(self._graph.outputs))}

    def _declaration(self, identity: Identity) -> Any:
        operator = identity.operator
        given = {
            name: identity.seed if name == "seed" else value
            for name, value in operator.given.items()
            if name not in operator.free_arguments and operator.annotations().get(name) != PathArg
        }
        arguments = self._changed(operator, given)
        return [identity.kind, arguments, self._plain(identity.inputs), self._inner[identity]]

    def _changed(self, instance: Any, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return those of a dataclass's public fields that differ from their defaults."""
        changed = {}
        for field in dataclasses.fields(instance):
            if field.name in given and not field.name.startswith("_"):
                factory, plain = field.default_factory, self._plain(given[field.name])
                if plain != self._plain(factory() if callable(factory) else field.default):
                    changed[field.name] = plain
        return changed

    def _reference(self, node: DataNode) -> Any:
        step = node.step
        identity, place = self._results.get(node.key, (step.identity.written, node.index))
        if identity.operator.is_syntax:
            return self._spelling(step)
        return [self._graph.labels.get(identity), place]

    def _spelling(self, step: Step) -> Any:
        if step not in self._spelled:
            spelled, is_long = step.operator.spelling(self._plain(step.inputs), self._plain)
            self._spelled[step] = digest(spelled) if is_long else spelled
        return self._spelled[step]

    def _plain(self, value: Any) -> Any:
        """Reduce an argument to JSON. Objects of unknown types count as None."""
        if isinstance(value, DataNode):
            return self._reference(value)
        if isinstance(value, enum.Enum):
            return self._plain(getattr(value, "dtype", value.value))
        if isinstance(value, np.dtype) or (
            isinstance(value, type) and issubclass(value, np.generic)
        ):
            return np.dtype(value).name
        if isinstance(value, slice) or value is ...:
            return (
                "..." if value is ... else {":": self._plain([value.start, value.stop, value.step])}
            )
        if isinstance(value, Mapping):
            return {str(key): self._plain(item) for key, item in value.items()}
        if type(value).__module__.startswith("dalliance.") and dataclasses.is_dataclass(value):
            given = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return self._changed(value, given)
        if callable(value):
            return self._plain(own_function(value)) or "function"  # users' own are all alike
        if hasattr(value, "__array__"):
            value = np.asarray(value)
            if value.size > _LISTED and value.dtype.kind in "biuf":
                return array_digest(value)
            return self._plain(value.tolist())
        if isinstance(value, list | tuple | range):
            return [self._plain(item) for item in value]
        if isinstance(value, int | float):
            return float(value) if abs(value) < 2**53 else repr(value)
        return value if isinstance(value, str) else None


class DetailedDigests(GraphDigests):
    """Also tells apart what the first release's digests, which cannot change, take for the same."""

    def _declaration(self, identity: Identity) -> Any:
        details = identity.operator.details()
        declaration = super()._declaration(identity)
        return [*declaration, self._plain(details)] if details else declaration

    def _plain(self, value: Any) -> Any:
        if isinstance(value, type) and value in (bool, int, float):
            return np.dtype(value).name
        if isinstance(value, bytes | bytearray):
            return hashlib.sha256(value).hexdigest()
        if isinstance(value, Set):
            return sorted(map(self._plain, value), key=digest)
        if isinstance(value, numbers.Real) and not isinstance(value, int | float | np.generic):
            return float(value)
        if isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.size > _LISTED:
            if max(-int(value.min()), int(value.max())) >= 2**53:  # floats would round them
                return digest(value.tolist())
        elif isinstance(value, Sequence) and not isinstance(value, str):
            value = list(value)
        return super()._plain(value)
