"""Writes scalar LLVM IR with branches and variables, for translated loops."""

import itertools
from collections.abc import Sequence
from typing import Any


class Real(str):
    """The name of an int64 value that holds a float64's bits."""


class Code:
    """The LLVM IR of a function that works on int64 values."""

    def __init__(self, checked: bool):
        self.checked = checked
        self._lines: list[str] = []
        self._variables: list[str] = []
        self._declarations: dict[str, None] = {}
        self._numbers = itertools.count()

    def text(self) -> str:
        """Return a kernel whose result is 1, or 0 for an index out of bounds."""
        head = "define i32 @kernel(i64 %row, i64 %offset, i64 %count) {"
        tail = "ret i32 1", "outside:", "ret i32 0", "}"
        return "\n".join([*self._declarations, head, *self._variables, *self._lines, *tail])

    def emit(self, instruction: str) -> str:
        name = f"%v{next(self._numbers)}"
        self._lines.append(f"{name} = {instruction}")
        return name

    def compute(self, operator: str, left: Any, right: Any) -> str:
        return self.emit(f"{operator} i64 {left}, {right}")

    def compare(self, relation: str, left: Any, right: Any) -> str:
        return self.emit(f"zext i1 {self.compute(f'icmp {relation}', left, right)} to i64")

    def declare(self, prototype: str) -> None:
        self._declarations[f"declare {prototype}"] = None

    def call(self, function: str, result: str, arguments: Sequence[Any]) -> str:
        if function.startswith("@"):
            types = ", ".join(["i64"] * len(arguments))
            self.declare(f"{result} {function}({types})")
        value = self.emit(f"call {result} {function}({', '.join(f'i64 {a}' for a in arguments)})")
        return value if result == "i64" else self.emit(f"sext {result} {value} to i64")

    def pointer(self, address: Any) -> str:
        return self.emit(f"inttoptr i64 {address} to ptr")

    def variable(self) -> str:
        name = f"%p{next(self._numbers)}"
        self._variables.append(f"{name} = alloca i64")
        return name

    def read(self, pointer: str, kind: str = "i64") -> str:
        return self.emit(f"load {kind}, ptr {pointer}, align 1")

    def write(self, pointer: str, value: Any, kind: str = "i64") -> None:
        self._lines.append(f"store {kind} {value}, ptr {pointer}, align 1")

    def label(self) -> str:
        return f"b{next(self._numbers)}"

    def jump(self, label: str) -> None:
        """Go to a block. Whatever is emitted before the next `begin` is never reached."""
        self._lines += f"br label %{label}", f"{self.label()}:"

    def begin(self, label: str) -> None:
        self._lines += f"br label %{label}", f"{label}:"

    def fork(self, condition: Any, otherwise: str | None = None) -> tuple[str, str]:
        """Go to one of two blocks, and return their labels."""
        labels, holds = (
            (self.label(), otherwise or self.label()),
            self.compute("icmp ne", condition, 0),
        )
        self._lines += f"br i1 {holds}, label %{labels[0]}, label %{labels[1]}", f"{self.label()}:"
        return labels
