"""Makes the classes of `ops` from the functions of `fn`."""

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from types import ModuleType
from typing import Any, ClassVar

from dalliance._old_names import renamed
from dalliance.pipeline.operators.errors import blame, user_line
from dalliance.pipeline.operators.hints import without_hints
from dalliance.pipeline.signatures import TypeText

_SPELLINGS = {
    word.lower(): word
    for word in ("BBox", "COCO", "MFCC", "MXNet", "nvJPEG", "RMS", "ROI", "TFRecord")
}
_POSITIONAL = {
    "python_function": ("function", "num_outputs", "device", "batch_processing"),
    "torch_python_function": ("function", "num_outputs", "device", "batch_processing"),
    "readers.tfrecord": ("path", "index_path", "features"),
}


def constructor_signature(function: Any) -> inspect.Signature:
    """Return what a function's class takes: its arguments, any of which may wait for the call."""
    operator, parameter = function.operator, inspect.Parameter
    places = _POSITIONAL.get(operator.kind, operator.positional)
    known = {field.name for field in operator.offered_fields()}
    arguments = {
        name: each.replace(
            kind=parameter.POSITIONAL_OR_KEYWORD if name in places else parameter.KEYWORD_ONLY,
            default=None if each.default is each.empty else each.default,
            annotation=_optional(repr(each.annotation)),
        )
        for name, each in inspect.signature(function).parameters.items()
        if name in known
    }
    if operator.kind == "resize":
        flag = parameter("save_attrs", parameter.KEYWORD_ONLY, default=False)
        arguments[flag.name] = flag.replace(annotation=_optional("BoolLike"))
    return inspect.Signature([arguments[name] for name in dict.fromkeys([*places, *arguments])])


def _optional(text: str) -> TypeText:
    return TypeText(text if text == "Any" or text.endswith("| None") else f"{text} | None")


class _LazySignature:
    """Gives `inspect.signature` and `help()` a class's arguments."""

    def __get__(self, instance: object, owner: Any) -> inspect.Signature | None:
        function: Any = getattr(owner, "function", None)
        if instance is not None or not hasattr(function, "operator"):
            return None
        return constructor_signature(function)


class OperatorClass:
    """Keeps some of an operator's arguments until a call gives its inputs and the others."""

    function: ClassVar[Any]
    __signature__ = _LazySignature()

    def __init__(self, /, *by_place: Any, **arguments: Any):
        operator = getattr(self.function, "operator", None)
        if operator is None:  # it is not offered, and says so
            type(self).function()
        assert operator is not None
        self._kind = operator.kind
        places = _POSITIONAL.get(self._kind, operator.positional)
        known = {field.name for field in operator.offered_fields()}
        if self._kind == "resize":
            known.add("save_attrs")
        try:
            if len(by_place) > len(places):
                raise TypeError("give its arguments by name, and its inputs when you call it")
            given = _joined(dict(zip(places, by_place, strict=False)), arguments)
            self._arguments = without_hints(self._kind, renamed(self._kind, given), known)
        except TypeError as error:
            blame(error, f"{self._kind} ({user_line()})")
            raise

    @property
    def device(self) -> str:
        device: str = self._arguments.get("device", "cpu")
        return device

    def __call__(self, /, *inputs: Any, **arguments: Any) -> Any:
        """Call the operator. Several outputs come in a list, as in DALI."""
        result = self._apply(*inputs, **arguments)
        return list(result) if type(result) is tuple else result

    def _apply(self, /, *inputs: Any, **arguments: Any) -> Any:
        kept = dict(self._arguments)
        if arguments.get("name") is not None:
            kept.pop("name", None)
        try:
            arguments = _joined(kept, renamed(self._kind, arguments))
        except TypeError as error:
            blame(error, f"{self._kind} ({user_line()})")
            raise
        return type(self).function(*inputs, **arguments)


def _joined(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """Join two sets of arguments. A None stands only where neither has another value."""
    for name, value in second.items():
        if value is not None and first.get(name) is not None and first[name] is not value:
            raise TypeError(f"{name} was given twice; give it to the class or to the call")
    return {**first, **second} | {name: value for name, value in first.items() if value is not None}


class Compose:
    """Calls operators in turn, each on the outputs of the one before. Keywords go to the first."""

    def __init__(self, op_list: Iterable[Callable[..., Any]]):
        # A function's tuple tells several outputs apart from the results for a list of inputs.
        self._operators = [op._apply if isinstance(op, OperatorClass) else op for op in op_list]

    def __call__(self, *inputs: Any, **arguments: Any) -> Any:
        for operator in self._operators:
            result, arguments = operator(*inputs, **arguments), {}
            is_listed = any(isinstance(each, list) for each in inputs)
            several = isinstance(result, tuple) or (isinstance(result, list) and not is_listed)
            inputs = tuple(result) if several else (result,)
        return inputs[0] if len(inputs) == 1 else list(inputs)


def class_name(function_name: str) -> str:
    return "".join(_SPELLINGS.get(word, word.capitalize()) for word in function_name.split("_"))


def fill(module: ModuleType, functions: Mapping[str, Callable[..., Any]]) -> None:
    """Give a module a class for each function, with submodules for the dotted names."""
    for dotted, function in functions.items():
        *path, last = dotted.split(".")
        home = module
        for part in path:
            name = f"{home.__name__}.{part}"
            home = vars(home).setdefault(part, sys.modules.setdefault(name, ModuleType(name)))
        name = class_name(last)
        members = {
            "function": staticmethod(function),
            "__doc__": function.__doc__,
            "__module__": home.__name__,
        }
        setattr(home, name, type(name, (OperatorClass,), members))
