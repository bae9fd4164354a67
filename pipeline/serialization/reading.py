"""Writes a graph again from a document. Only this package's own operators are ever called."""

from __future__ import annotations

import functools
from typing import Any, NoReturn

from dalliance.pipeline.operators.node import Branch, DataNode, Identity, current_scope, scope
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.serialization.document import Call, Document, OwnOperators
from dalliance.pipeline.serialization.values import decoded
from dalliance.pipeline.sources.structure import flatten

_DAMAGE = ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError


class GraphReader:
    def __init__(self, document: Document):
        self._document = document
        self._operators = OwnOperators()
        self._results: dict[int | None, list[DataNode]] = {}
        self._branches: dict[int, Branch] = {}

    def settings(self) -> dict[str, Any]:
        return {name: self._value(value) for name, value in self._document.settings.items()}

    def outputs(self) -> Any:
        """Make the calls in the current pipeline, and return its outputs."""
        for call in self._document.calls:
            self._make(call)
        return self._value(self._document.outputs)

    def _value(self, value: Any, has_body: bool = False) -> Any:
        try:
            return decoded(value, functools.partial(self._tagged, has_body))
        except _DAMAGE as error:
            raise ValueError(f"the serialized pipeline is damaged at {value!r:.80}") from error

    def _tagged(self, has_body: bool, tag: str, body: Any) -> Any:
        if tag == "node":
            return self._results[body[0]][body[1]]
        if tag == "branch":
            number, parent, selector, value = self._value(body)
            if not (isinstance(parent, Branch | None) and isinstance(selector, DataNode)):
                raise TypeError("a branch needs a node to select it")
            return self._branches.setdefault(number, Branch(parent, selector, int(value)))
        if tag == "traced" and has_body:
            return _stand_in(self._value(body, has_body))
        raise ValueError(f"{tag!r} is no known kind of value")

    def _make(self, call: Call) -> None:
        if call.id is None:
            _count(call.operator)
            return
        cls = self._operators.find(call.operator, call.arguments)
        if cls is None:
            raise ValueError(
                f"the serialized pipeline calls {call.operator!r} with {sorted(call.arguments)}, "
                "which this release of dalliance does not have"
            )
        branch, inputs = self._value(call.branch), self._value(call.inputs)
        if not isinstance(branch, Branch | None):
            raise ValueError(f"the serialized pipeline is damaged at {call.branch!r:.80}")
        has_body = call.body is not None
        written = [] if call.outside else current_scope().written
        assert written is not None
        place = len(written)
        with scope(branch=branch, written=written):
            operator = cls(**{k: self._value(v, has_body) for k, v in call.arguments.items()})
            if has_body:
                connect = functools.partial(self._make_body, call)
                vars(operator).update(connect=connect, connect_group=connect)
            leaves: list[Any] = []
            flatten(Operator.__call__(operator, *inputs), leaves)
        vars(written[place])["by_user"] = call.by_user  # which was guessed from the call stack
        self._results[call.id] = [leaf for leaf in leaves if isinstance(leaf, DataNode)]

    def _make_body(self, call: Call, *_: Any) -> Any:
        for inner in call.body or ():
            self._make(inner)
        return self._value(call.results)


def _count(kind: str) -> None:
    """Count a call that is not made, so that the others keep their names and draws."""
    current = current_scope()
    identity = Identity(kind, None, None, "serialized", current.parent, Operator(), (), True)
    if current.written is not None:
        current.written.append(identity)


def _stand_in(description: Any) -> Any:
    """Stand for a function whose calls are stored as a body. Only checkpoints look at it."""

    def function(*_: Any, **__: Any) -> NoReturn:
        raise ValueError("the serialized pipeline is damaged, since it lacks a function's calls")

    if description is None:
        function.__module__ = "serialized"
        return function
    function.__name__, arguments, keywords = description
    return functools.partial(function, *arguments, **keywords)
