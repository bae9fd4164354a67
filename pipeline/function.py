"""Makes an operator's `fn` function, with its signature and help text, from its declaration."""

import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, cast, overload

from dalliance.pipeline.execution.direct import call
from dalliance.pipeline.operators.errors import blame, user_line
from dalliance.pipeline.operators.hints import without_hints
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.signatures import call_only, signature_of

P = ParamSpec("P")


class Function(Protocol[P]):
    """What a type checker sees where there is no stub: the inputs, then the declared arguments."""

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
    @overload
    def __call__(self, *inputs: Any, batch_size: int, **arguments: Any) -> Any: ...
    @overload
    def __call__(self, *inputs: Any, layout: str, **arguments: Any) -> Any: ...


def as_function(declaration: Callable[P, Operator]) -> Function[P]:
    """Return `f(inputs, arguments)` for an operator class, as the functions in `fn` are."""
    operator = cast(type[Operator], declaration)
    signature = signature_of(operator)
    known = {field.name for field in operator.offered_fields()}
    of_the_call = call_only(operator)
    as_list = operator.result_form.as_list
    input_count = len(operator.input_parameters())
    optional = {at for at, each in enumerate(operator.input_parameters()) if each.default is None}

    def function(*inputs: Any, **given: Any) -> Any:
        at_once = {name: given.pop(name) for name in of_the_call if name in given}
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
        result = call(operator(**arguments), *inputs, **at_once)
        return list(result) if as_list and isinstance(result, tuple) else result

    *package, function.__name__ = operator.kind.split(".")
    function.__qualname__ = function.__name__
    function.__module__ = ".".join(["dalliance.fn", *package])
    function.__doc__ = inspect.getdoc(operator)
    vars(function).update(__signature__=signature, operator=operator)
    return cast(Function[P], function)
