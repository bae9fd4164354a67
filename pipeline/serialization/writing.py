"""Turns the calls that wrote a graph into a document."""

from __future__ import annotations

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from dalliance.pipeline.graph.digests import own_function
from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.operators.node import Branch, DataNode, Identity, NodeKey
from dalliance.pipeline.serialization.document import FORMAT, VERSION, Call, Document, OwnOperators
from dalliance.pipeline.serialization.values import encoded


def written_document(
    graph: Graph, written: Iterable[Identity], outputs: Any, settings: Mapping[str, Any]
) -> Document:
    writer = _Writer(graph, set(written))
    stored = encoded(outputs, functools.partial(writer.reference, "the outputs"))
    plain = {
        name: encoded(value, functools.partial(writer.reference, name))
        for name, value in settings.items()
    }
    return Document(FORMAT, VERSION, plain, writer.calls(), stored)


def _is_function(value: Any) -> bool:
    return callable(value) and not isinstance(value, type)


def _has_body(identity: Identity) -> bool:
    """Whether it takes functions that it calls on nodes, while the graph is written."""
    values = identity.operator.given.values()
    items = (item for v in values for item in (v if isinstance(v, list | tuple) else [v]))
    return not identity.operator.calls_user and any(map(_is_function, items))


class _Writer:
    def __init__(self, graph: Graph, written: set[Identity]):
        self._written, self._operators = written, OwnOperators()
        self._inside: dict[Identity | None, list[Identity]] = defaultdict(list)
        for identity in sorted({*graph.labels, *written}, key=lambda identity: identity.serial):
            self._inside[identity.parent].append(identity)
        self._ids: dict[Identity, int] = {}
        self._places: dict[NodeKey, tuple[Identity, int]] = {}
        """By a node's key, the first call that returned it, and its place among the results."""
        self._branches: dict[Branch, int] = {}
        self._wanted = [identity for identity in written if identity.sinks]
        self._number(None)

    def _number(self, parent: Identity | None) -> None:
        for identity in self._inside[parent]:
            self._ids[identity] = len(self._ids)
            if _has_body(identity):
                self._number(identity)
            for place, key in enumerate(identity.results):
                self._places.setdefault(key, (identity, place))

    def reference(self, culprit: str, value: Any) -> Any:
        """Encode a node or a branch, and note the call that it needs."""
        if isinstance(value, Branch):
            parts = [value.parent, value.selector, value.value]
            number = self._branches.setdefault(value, len(self._branches))
            return {"branch": [number, *encoded(parts, functools.partial(self.reference, culprit))]}
        if isinstance(value, DataNode) and value.key in self._places:
            return self._node(value.key)
        if _is_function(value):
            raise TypeError(
                f"{culprit} cannot be serialized, since it calls Python code; for an "
                "external_source, leave out source= and feed the loaded pipeline by name"
            )
        raise TypeError(f"{culprit} cannot be serialized, since it holds a {type(value).__name__}")

    def _node(self, key: NodeKey) -> Any:
        identity, place = self._places[key]
        self._wanted.append(identity)
        return {"node": [self._ids[identity], place]}

    def calls(self) -> list[Call]:
        """Return the calls that the references made so far need, and placeholders for the rest."""
        needed: dict[Identity, Call] = {}
        while self._wanted:
            identity = self._wanted.pop()
            if identity not in needed:
                needed[identity] = self._call(identity)
                self._wanted += [identity.parent] if identity.parent else []

        def body(parent: Identity | None) -> list[Call]:
            calls = []
            for identity in self._inside[parent]:
                if call := needed.get(identity):
                    call.body = body(identity) if _has_body(identity) else None
                    calls.append(call)
                elif not identity.operator.is_syntax:
                    # A named call still takes its number, so its name is not needed.
                    calls.append(Call(identity.kind))
            return calls

        return body(None)

    def _call(self, identity: Identity) -> Call:
        operator, has_body = identity.operator, _has_body(identity)
        culprit = f"{identity.kind} ({identity.location})"
        given = {
            field.name: operator.given[field.name]
            for field in dataclasses.fields(operator)
            if operator.given[field.name] is not field.default
        }
        if self._operators.find(type(operator).kind, given) is not type(operator):
            raise TypeError(f"{culprit} cannot be serialized, since it is not dalliance's own")
        if secret := operator.secret_arguments:
            raise ValueError(
                f"{culprit} cannot be serialized, since {secret[0]} may hold a credential; give "
                "credentials by the environment or a profile, and signed URLs in a file_list"
            )

        def other(value: Any) -> Any:
            if has_body and _is_function(value):
                return {"traced": encoded(own_function(value), other)}
            return self.reference(culprit, value)

        return Call(
            type(operator).kind,
            self._ids[identity],
            encoded(list(identity.inputs), other),
            {name: encoded(value, other) for name, value in given.items()},
            encoded(identity.branch, other),
            identity not in self._written,
            identity.by_user,
            results=list(map(self._node, identity.results)) if has_body else [],
        )
