"""An operator's signature, with its types as text, for `help()` and for the stubs.

The types are named as in `dalliance._typing`. They say what a caller may give, which is more than
a field holds once it is checked.
"""

import dataclasses
import enum
import inspect
import types
import typing
from inspect import Parameter, Signature
from typing import Any, Literal

from dalliance.pipeline.operators.arguments import Arg, DTypeArg, PathArg
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.result_form import Outputs

_NAMES = {
    Arg: "PerSample",
    DTypeArg: "DTypeLike",
    PathArg: "PathLike",
    bool: "BoolLike",
    int: "IntLike",
    float: "FloatLike",
    str: "str",
}
_FOR_DIRECT_CALLS = {"batch_size": "IntLike | None", "layout": "str | None"}


class TypeText(str):
    """An annotation that a signature prints without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _accepted(annotation: Any) -> str:
    origin, options = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        return " | ".join(_accepted(each) for each in options if each is not types.NoneType)
    if origin is Literal:
        return f"Literal[{', '.join(map(repr, options))}]"
    if origin is tuple:
        takes_one = options[-1] is Ellipsis and typing.get_origin(options[0]) is not tuple
        return f"{'OneOrSeveral' if takes_one else 'Several'}[{_accepted(options[0])}]"
    if isinstance(annotation, enum.EnumMeta):
        return annotation.__name__
    return _NAMES.get(annotation, "Any")


@dataclasses.dataclass(frozen=True, repr=False)
class _ArgumentType:
    """An annotation that is worked out when it is printed, to keep the import quick."""

    operator: type[Operator]
    field: dataclasses.Field[Any]

    def __repr__(self) -> str:
        name = self.field.name
        text = "Device" if name == "device" else _accepted(self.operator.annotations()[name])
        if "also_takes" in self.field.metadata:  # what the operator checks by itself
            text += f" | {_accepted(self.field.metadata['also_takes'])}"
        is_required = self.field.default is dataclasses.MISSING
        return text if is_required or text == "Any" else f"{text} | None"


def _argument(operator: type[Operator], field: dataclasses.Field[Any]) -> Parameter:
    is_required = field.default is dataclasses.MISSING
    by_place = field.name in operator.positional
    return Parameter(
        field.name,
        Parameter.POSITIONAL_OR_KEYWORD if by_place else Parameter.KEYWORD_ONLY,
        default=Parameter.empty if is_required else field.default,
        annotation=_ArgumentType(operator, field),
    )


def _arguments(operator: type[Operator]) -> list[Parameter]:
    fields = {field.name: field for field in operator.offered_fields()}
    required = [name for name, field in fields.items() if field.default is dataclasses.MISSING]
    own_first = [name for base in operator.__mro__ for name in inspect.get_annotations(base)]
    names = dict.fromkeys([*operator.positional, *required, *own_first])
    return [_argument(operator, fields[name]) for name in names if name in fields]


def call_only(operator: type[Operator]) -> list[str]:
    """Name the arguments that describe a call on arrays, and are not the operator's own."""
    own = {field.name for field in operator.offered_fields()}
    return [name for name in _FOR_DIRECT_CALLS if operator.runs_at_once and name not in own]


def output_type(operator: type[Operator]) -> str:
    """Return the type of one output, which is also that of the first input if it is required."""
    inputs = operator.input_parameters()
    if inputs and inputs[0].kind != Parameter.VAR_POSITIONAL and inputs[0].default is not None:
        return "Data" if len(inputs) == 1 and operator.runs_at_once else "Nodes"
    return "DataNode"


def result_type(outputs: Outputs, item: str) -> str:
    """Return the type of a result whose outputs have the type `item`."""
    if isinstance(outputs, int):
        return item if outputs == 1 else f"tuple[{', '.join([item] * outputs)}]"
    return {"tuple": f"tuple[{item}, ...]", "dict": f"dict[str, {item}]", "any": "Any"}[outputs]


def signature_of(operator: type[Operator]) -> Signature:
    """Return the signature of an operator's function."""
    item, form = output_type(operator), operator.result_form
    parameters = [
        each.replace(
            kind=each.kind if each.kind == each.VAR_POSITIONAL else each.POSITIONAL_ONLY,
            annotation=TypeText(item if at == 0 and item != "DataNode" else "Any"),
        )
        for at, each in enumerate(operator.input_parameters())
    ]
    parameters += _arguments(operator)
    for name in call_only(operator):
        text = TypeText(_FOR_DIRECT_CALLS[name])
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=text))
    can_switch = any(each.name == form.switch for each in parameters)
    forms = [form.usual, form.switched] if can_switch else [form.usual]
    result = " | ".join(result_type(each, item) for each in forms)
    return Signature(parameters, return_annotation=TypeText(result))
