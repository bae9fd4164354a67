"""Takes each operator of the catalog's graphs by itself, with other inputs or arguments."""

import functools
import re
from dataclasses import dataclass
from typing import Any

from dalliance import Pipeline
from dalliance.pipeline.operators.node import DataNode
from tests.catalog import Case, all_cases
from tests.running import make


@dataclass
class Call:
    """One call of an operator in a case's graph."""

    case: Case
    place: int
    operator: Any
    has_inputs: bool

    def numeric_arguments(self):
        annotations = self.operator.annotations()
        return {
            field.name: self.operator.given[field.name]
            for field in self.operator.offered_fields()
            if re.search(r"per sample|\b(int|float)\b", str(annotations[field.name]))
        }

    def pipeline(self, change_input=lambda node: node, **arguments):
        """Return a pipeline that ends with this call. An argument may be a function of nothing."""

        def changed(value):
            if isinstance(value, list | tuple) and any(isinstance(x, DataNode) for x in value):
                return [changed(each) for each in value]
            return change_input(value) if isinstance(value, DataNode) else value

        def graph(*inputs):
            self.case.graph(*inputs)
            identity = Pipeline.current()._written[self.place]
            given = {
                name: value() if callable(value) else value for name, value in arguments.items()
            }
            operator = type(identity.operator)(**identity.operator.given | {"name": None} | given)
            return list(_nodes(operator(*map(changed, identity.inputs))))

        data = [samples[:2] for samples in self.case.data()]
        return make(graph, *data, layout=self.case.layout, batch_size=2, prefetch_queue_depth=1)


def _nodes(result):
    if isinstance(result, DataNode):
        yield result
    else:
        for each in result.values() if isinstance(result, dict) else result:
            yield from _nodes(each)


def calls_of(case):
    return [
        Call(case, place, identity.operator, bool(identity.inputs))
        for place, identity in enumerate(case.pipeline(case.data())._written)
        if identity.by_user
        and identity.parent is None
        and not identity.operator.is_syntax
        and not identity.operator.is_fed
    ]


@functools.cache
def _first_calls():
    calls = [call for case in all_cases() for call in calls_of(case)]
    return {type(call.operator): call for call in reversed(calls)}.values()


def first_calls(case):
    """Return a case's calls of the operators that no earlier call in the catalog has."""
    return [call for call in _first_calls() if call.case.name == case.name]
