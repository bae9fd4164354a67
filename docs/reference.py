"""Writes operators.md and the stubs from the declarations: `python docs/reference.py`."""

import enum
import inspect
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import dalliance
from dalliance._help import SHARED_ARGUMENTS, arguments
from dalliance.pipeline.signatures import call_only

PAGE = Path(__file__).with_name("operators.md")
_INTRODUCTION = """\
# Operator reference

![What the image operators do to one picture](gallery.jpg)

`python samples/gallery.py` draws this gallery, and `python docs/reference.py` writes this page from
the operators' declarations. In a signature, `°` marks an argument that may be a graph node, giving
one value for each sample. Every operator also takes `name` and `device`, and a
[call on arrays](random.md#outside-a-pipeline) takes `batch_size` and `layout`. These arguments
mean the same wherever an entry does not describe them:
"""


def functions(module: ModuleType) -> Iterator[tuple[str, Any]]:
    """Yield a module's public functions by dotted name, and then those of its submodules."""
    members = sorted(item for item in vars(module).items() if not item[0].startswith("_"))
    prefix = module.__name__.removeprefix("dalliance.")
    exported = getattr(module, "__all__", None)
    for name, value in members:
        if inspect.isfunction(value) and (exported is None or name in exported):
            yield f"{prefix}.{name}", value
    for name, value in members:
        if inspect.ismodule(value) and value.__name__ == f"{module.__name__}.{name}":
            yield from functions(value)


def _default(value: Any) -> str:
    if isinstance(value, enum.Enum):
        return f"types.{value.name}"
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return np.dtype(value).name
    return f"{value:g}" if isinstance(value, float) and len(repr(value)) > 8 else repr(value)


def _signature(name: str, function: Any) -> str:
    per_sample = function.operator.per_sample() if hasattr(function, "operator") else {}
    omitted = [
        "name",
        "device",
        *(call_only(function.operator) if hasattr(function, "operator") else ()),
    ]
    parts = []
    for each in inspect.signature(function).parameters.values():
        if each.name not in omitted:
            part = "*" * (each.kind == each.VAR_POSITIONAL) + each.name
            part += "°" * (each.name in per_sample)
            parts.append(part if each.default is each.empty else f"{part}={_default(each.default)}")
    return f"`{name}({', '.join(parts)})`"


def _bullets(entries: dict[str, str]) -> str:
    return "\n".join(f"- `{'`, `'.join(k.split(', '))}`: {text}" for k, text in entries.items())


def reference() -> str:
    groups: dict[str, list[tuple[str, Any]]] = {}
    for module in dalliance.fn, dalliance.math, dalliance.sparse:
        for name, function in functions(module):
            groups.setdefault(name.rpartition(".")[0], []).append((name, function))
    blocks = [_INTRODUCTION.strip(), _bullets(SHARED_ARGUMENTS)]
    for group, members in groups.items():
        links = (f"[{name.split('.')[-1]}](#{name.replace('.', '')})" for name, _ in members)
        blocks.append(f"**{group}**: {', '.join(links)}")
    for group, members in groups.items():
        blocks.append(f"## {group}")
        for name, function in members:
            text = (inspect.getdoc(function) or "").partition("\nArgs:\n")[0].strip()
            blocks += [f"### {name}", _signature(name, function), text]
            own = {k: v for k, v in arguments(function).items() if v != SHARED_ARGUMENTS.get(k)}
            blocks.append(_bullets(own))
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    from stubs import API, stubs

    for path in list(API.rglob("*.pyi")):
        path.unlink()
    for path, text in {PAGE: reference(), **stubs()}.items():
        path.write_text(text, "utf-8", newline="\n")
