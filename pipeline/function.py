"""Makes an operator's `fn` function, with its signature and help text, from its declaration."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, cast, overload

from dalliance.pipeline.execution.direct import call
from dalliance.pipeline.operators.errors import blame, user_line
from dalliance.pipeline.operators.hints import without_hints
from dalliance.pipeline.operators.operator import Operator

P = ParamSpec("P")


class Function(Protocol[P]):
    """What a type checker sees: the inputs, then the declared arguments."""

    operator: type[Operator]

    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Any: ...
    @overload
    def __call__(self, x: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any: ...
    @overload
    def __call__(self, x: Any, y: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any: ...
    @overload
    def __call__(self, x: Any, y: Any, z: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any: ...
    @overload
    def __call__(
        self, x: Any, y: Any, z: Any, w: Any, /, *args: P.args, **kwargs: P.kwargs
    ) -> Any: ...


def _signature(operator: type[Operator]) -> inspect.Signature:
    parameter = inspect.Parameter
    parameters = [
        each.replace(
            kind=each.kind if each.kind == each.VAR_POSITIONAL else each.POSITIONAL_ONLY,
            annotation=each.empty,
        )
        for each in operator.input_parameters()
    ]
    fields = {field.name: field for field in operator.offered_fields()}
    required = [name for name, field in fields.items() if field.default is dataclasses.MISSING]
    own_first = [name for base in operator.__mro__ for name in inspect.get_annotations(base)]
    names = dict.fromkeys([*operator.positional, *required, *own_first])
    for field in (fields[name] for name in names if name in fields):
        by_place = field.name in operator.positional
        kind = parameter.POSITIONAL_OR_KEYWORD if by_place else parameter.KEYWORD_ONLY
        default = parameter.empty if field.default is dataclasses.MISSING else field.default
        parameters.append(parameter(field.name, kind, default=default))
    return inspect.Signature(parameters)


def as_function(declaration: Callable[P, Operator]) -> Function[P]:
    """Return `f(inputs, arguments)` for an operator class, as the functions in `fn` are."""
    operator = cast(type[Operator], declaration)
    signature = _signature(operator)
    known = {field.name for field in operator.offered_fields()}
    call_only = {"batch_size", "layout"} - known if operator.runs_at_once else set()
    input_count = len(operator.input_parameters())
    optional = {at for at, each in enumerate(operator.input_parameters()) if each.default is None}

    def function(*inputs: Any, **given: Any) -> Any:
        at_once = {name: given.pop(name) for name in call_only if name in given}
        while len(inputs) - 1 in optional and inputs[-1] is None:
            inputs = inputs[:-1]
        try:
            arguments = without_hints(operator.kind, given, known)
            signature.bind(*inputs, **arguments)
        except TypeError as error:
            blame(error, f"{operator.kind} ({user_line()})")
            raise
        if operator.positional:
            arguments.update(zip(operator.positional, inputs[input_count:], strict=False))
            inputs = inputs[:input_count]
        return call(operator(**arguments), *inputs, **at_once)

    *package, function.__name__ = operator.kind.split(".")
    function.__qualname__ = function.__name__
    function.__module__ = ".".join(["dalliance.fn", *package])
    function.__doc__ = inspect.getdoc(operator)
    vars(function).update(__signature__=signature, operator=operator)
    return cast(Function[P], function)
