"""Writes the stubs of `fn` and `ops`, which editors and type checkers read in place of the code.

`python docs/reference.py` runs it.
"""

import enum
import inspect
import re
import textwrap
from collections.abc import Iterator
from inspect import Parameter
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from dalliance import _classes, _old_names, fn, ops
from dalliance.pipeline import signatures
from dalliance.pipeline.operators.hints import hints_of

API = Path(__file__).parent.parent / "api"
_HEADER = """\
# Written by `python docs/reference.py` from the operators' declarations. Do not edit.
# fmt: off
# ruff: noqa"""
_IMPORTS = {
    "typing": "Any Literal TypedDict Unpack overload",
    "dalliance._typing": """BoolLike Data Device DTypeLike FloatLike IntLike Nodes OneOrSeveral
        PathLike PerSample Several""",
    "dalliance.pipeline.operators.enums": "DALIDataType DALIImageType DALIInterpType",
    "dalliance.pipeline.operators.node": "DataNode",
}
_ANY_NAME = "def __getattr__({}name: str) -> Any: ..."
_SELF = Parameter("self", Parameter.POSITIONAL_ONLY)
_OTHERS = Parameter("arguments", Parameter.VAR_KEYWORD, annotation="Any")

Form = tuple[list[Parameter], str]
"""The parameters and the result type of one overload."""


def _default(value: Any) -> str:
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return f"np.{np.dtype(value).name}"
    return re.sub(r"\binf\b", "np.inf", repr(value))


def _parts(parameters: list[Parameter]) -> Iterator[str]:
    previous = None
    for each in parameters:
        if previous == each.POSITIONAL_ONLY != each.kind:
            yield "/"
        if each.kind == each.KEYWORD_ONLY and previous not in (each.kind, each.VAR_POSITIONAL):
            yield "*"
        stars = "*" * (each.kind == each.VAR_POSITIONAL) + "**" * (each.kind == each.VAR_KEYWORD)
        annotation = "" if each.annotation is each.empty else f": {each.annotation}"
        default = "" if each.default is each.empty else f" = {_default(each.default)}"
        yield stars + each.name + annotation + default
        previous = each.kind


def _definitions(name: str, forms: list[Form], doc: str = "") -> str:
    lines = []
    for parameters, result in forms:
        lines += ["@overload"] * (len(forms) > 1) + [f"def {name}("]
        *parts, last = _parts(parameters)
        for part in [*(f"{each}," for each in parts), f"{last}) -> {result}:"]:
            if len(lines[-1]) + len(part) >= 116:
                lines.append("   ")
            lines[-1] += part if lines[-1].endswith("(") else f" {part}"
        # An editor shows the first overload's text for all of them.
        lines[-1] += f"\n{_indented(_docstring(doc))}" if doc else " ..."
        doc = ""
    return "\n".join(lines)


def _docstring(text: str) -> str:
    text = text.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return f'"""{text}\n"""' if "\n" in text or text.endswith('"') else f'"""{text}"""'


def _indented(text: str) -> str:
    return textwrap.indent(text, "    ")


def _retyped(parameters: list[Parameter], name: str | None, **changes: Any) -> list[Parameter]:
    return [each.replace(**changes) if each.name == name else each for each in parameters]


def _is_input(parameter: Parameter) -> bool:
    return parameter.kind in (Parameter.POSITIONAL_ONLY, Parameter.VAR_POSITIONAL)


def _forms(operator: Any, parameters: list[Parameter]) -> list[Form]:
    """Return an overload for each kind of call that has a result type of its own."""
    item, form = signatures.output_type(operator), operator.result_form
    usual, switched = (signatures.result_type(each, item) for each in (form.usual, form.switched))
    switch = next((each for each in parameters if each.name == form.switch), None)
    forms = [(parameters, usual)]
    if switch is not None and _is_input(switch):
        without = [each for each in parameters if each is not switch]
        forms = [(without, usual), (parameters, switched)]
    elif switch is not None:
        off = "None" if switch.default is None else f"Literal[{switch.default}] | None"
        forms = [(_retyped(parameters, switch.name, annotation=off), usual)]
        if switch.default is False:
            on = _retyped(parameters, switch.name, annotation="Literal[True]", default=switch.empty)
            forms += [(on, switched), (parameters, "Any")]
        else:
            forms.append((parameters, switched))
    if item == "DataNode" and operator.runs_at_once:
        # It needs no input, and gives a node unless it is given arrays or a batch size.
        (first, _), direct = forms[0], signatures.call_only(operator)
        for each in filter(_is_input, first):
            nodes = "DataNode | None" if each.default is None else "DataNode"
            first = _retyped(first, each.name, annotation=nodes)
        forms = [([each for each in first if each.name not in direct], usual), (parameters, "Any")]
    return forms


class _Stub:
    """The text of one file."""

    def __init__(self, module: ModuleType):
        self.module = module
        self.imports: list[str] = []
        self.blocks: list[str] = []
        self._hints: dict[tuple[str, ...], str] = {}

    def with_hints(self, kind: str, parameters: list[Parameter]) -> list[Parameter]:
        """Add DALI's tuning hints and its old names of arguments, which calls may give too."""
        old = (name for name, (_, kinds) in _old_names.ARGUMENTS.items() if kind in kinds.split())
        names = tuple(sorted({*hints_of(kind), *old} - {each.name for each in parameters}))
        group = self._hints.setdefault(names, f"_Hints{len(self._hints) + 1}")
        return [
            *parameters,
            Parameter("hints", Parameter.VAR_KEYWORD, annotation=f"Unpack[{group}]"),
        ]

    def text(self) -> str:
        hints = [
            "\n    ".join(
                [f"class {group}(TypedDict, total=False):", *map("{}: Any".format, names)]
            )
            for names, group in self._hints.items()
        ]
        body = "\n\n".join([*hints, *self.blocks])
        used = set(re.findall(r"\w+", re.sub(r'""".*?"""', "", body, flags=re.S)))
        imports = ["import numpy as np"] * ("np" in used)
        for source, names in _IMPORTS.items():
            if wanted := [name for name in names.split() if name in used]:
                imports.append(f"from {source} import {', '.join(wanted)}")
        head = f"{_HEADER}\n{_docstring(inspect.getdoc(self.module) or '')}"
        return "\n\n".join(filter(None, [head, "\n".join(imports + self.imports), body])) + "\n"


def _function(stub: _Stub, name: str, function: Any) -> str:
    operator = function.operator
    parameters = list(inspect.signature(function).parameters.values())
    forms = _forms(operator, stub.with_hints(operator.kind, parameters))
    if operator.kind == "resize":  # DALI's `save_attrs` adds an output
        flag = Parameter("save_attrs", Parameter.KEYWORD_ONLY, annotation="BoolLike")
        forms.append(([parameters[0].replace(annotation="Any"), flag, _OTHERS], "Any"))
    return _definitions(name, forms, function.__doc__)


def _function_stubs(module: ModuleType) -> Iterator[tuple[Path, str]]:
    stub, dotted = _Stub(module), module.__name__.split(".")[1:]
    for name, value in sorted(vars(module).items()):
        if inspect.ismodule(value) and value.__name__.startswith("dalliance.fn."):
            home = value.__name__.rpartition(".")[0]
            if not name.startswith("_"):
                stub.imports.append(f"from {home} import {name} as {name}")
                yield from _function_stubs(value) if home == module.__name__ else ()
        elif inspect.isfunction(value) and hasattr(value, "operator"):
            if value.__module__ == module.__name__:
                stub.blocks.append(_function(stub, name, value))
            else:
                stub.imports.append(f"from {value.__module__} import {name} as {name}")
    if module is fn:
        stub.blocks.append("\n".join(f"{a} = {b}" for a, b in _old_names.OPERATORS.items()))
    if module is fn.experimental:  # it has every name of `fn`
        stub.blocks.append(_ANY_NAME.format(""))
    path = API.joinpath(*dotted, *["__init__"] * hasattr(module, "__path__"))
    yield path.with_suffix(".pyi"), stub.text()


def _class(stub: _Stub, dotted: str, function: Any) -> str:
    """Describe a class by its function. A call's keywords are left unchecked, for brevity."""
    operator = function.operator
    arguments = list(_classes.constructor_signature(function).parameters.values())
    constructor = [_SELF, *stub.with_hints(operator.kind, arguments)]
    parameters = list(inspect.signature(function).parameters.values())
    inputs = list(filter(_is_input, parameters))
    if operator.positional:
        inputs.append(Parameter("by_place", Parameter.VAR_POSITIONAL, annotation="Any"))
    # The result is unknown if an argument, which the constructor may have taken, decides it.
    forms = _forms(operator, parameters)
    result = forms[0][1] if len(forms) == 1 and operator.kind != "resize" else "Any"
    result = re.sub(r"^tuple\[(\w+).*", r"list[\1]", result)
    if result == "Any":
        inputs = [each.replace(annotation="Any") for each in inputs]
    summary = " ".join(function.__doc__.partition("\n\n")[0].split())
    members = [
        _docstring(textwrap.fill(f"{summary} See `fn.{dotted}`.", 108)),
        _definitions("__init__", [(constructor, "None")]),
        _definitions("__call__", [([_SELF, *inputs, _OTHERS], result)]),
    ]
    name = _classes.class_name(dotted.rpartition(".")[2])
    return f"class {name}(_Class):\n" + _indented("\n".join(members))


def _namespace(stub: _Stub, functions: dict[str, Any], prefix: str = "") -> list[str]:
    """Describe the classes under a prefix. A submodule is written as a class that holds them."""
    own = {name.removeprefix(prefix): f for name, f in functions.items() if name.startswith(prefix)}
    blocks = [_class(stub, prefix + name, f) for name, f in own.items() if "." not in name]
    for part in sorted({name.partition(".")[0] for name in own if "." in name}):
        body = _indented("\n\n".join(_namespace(stub, functions, f"{prefix}{part}.")))
        if part == "experimental":  # it has every name of `ops`
            body += "\n\n" + _indented(_ANY_NAME.format("self, "))
            blocks.append(f"class _Experimental:\n{body}\n\n{part}: _Experimental")
        else:
            blocks.append(f"class {part}:\n{body}")
    return blocks


def _class_stub() -> str:
    stub = _Stub(ops)
    stub.imports.append("from dalliance._classes import Compose as Compose")
    stub.blocks.append("class _Class:\n    @property\n    def device(self) -> str: ...")
    functions = {f.operator.kind: f for _, _, f in _old_names.operators_in(fn)}
    stub.blocks += _namespace(stub, dict(sorted(functions.items())))
    aliases = []
    for old, new in _old_names.OPERATORS.items():
        *path, last = new.split(".")
        today = ".".join([*path, _classes.class_name(last)])
        aliases.append(f"{_classes.class_name(old)} = {today}")
    stub.blocks.append("\n".join(aliases))
    return stub.text()


def stubs() -> dict[Path, str]:
    return dict(_function_stubs(fn)) | {API / "ops.pyi": _class_stub()}
