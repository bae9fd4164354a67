"""Translates a Python function over integers and memory to LLVM IR, statement by statement.

Parsers branch too much to be traced, and numba needs seconds to type them. Here nothing needs
typing: every number is an int64 that wraps, and a truth value is 0 or 1. There are assignments,
`if`, `while`, `for` over a rising `range`, and calls, which are inlined. `//` needs a positive
divisor, and a shift 0 to 63 places. Globals are constants, and a `for` variable ends with its loop.
"""

import ast
import builtins
import functools
import inspect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from dalliance.kernels.cpu.jit import BOUNDS_CHECKED
from dalliance.kernels.cpu.native import Native
from dalliance.kernels.cpu.pointers import Memory, Primitive
from dalliance.kernels.cpu.scalar import Code
from dalliance.kernels.kernel import COLUMNS_SLOT, HEADER

_OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.LShift: "shl", ast.RShift: "ashr",
    ast.BitAnd: "and", ast.BitOr: "or",
}  # fmt: skip
_RELATIONS = {
    ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "slt", ast.LtE: "sle", ast.Gt: "sgt", ast.GtE: "sge",
}  # fmt: skip


@functools.cache
def _definitions(path: str) -> dict[str, ast.FunctionDef]:
    tree = ast.parse(Path(path).read_bytes())
    return {node.name: node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}


def inline(code: Code, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Emit a function's body, and return its result."""
    definition = _definitions(inspect.getfile(function))[function.__name__]
    frame = _Frame(code, vars(builtins) | function.__globals__, code.label())
    for parameter, value in zip(definition.args.args, arguments, strict=True):
        frame.bind(parameter.arg, value)
    frame.run(definition.body, then=frame.exit)
    code.begin(frame.exit)
    results = tuple(map(code.read, frame.results.values()))
    return results[0] if len(results) == 1 else results


@dataclass
class _Frame:
    """One call. A number is a Python int or the name of an LLVM value."""

    code: Code
    constants: dict[str, Any]
    exit: str
    variables: dict[str, str] = field(default_factory=dict)
    results: dict[int, str] = field(default_factory=dict)
    loops: list[tuple[str, str]] = field(default_factory=list)
    """Where `continue` and `break` lead."""

    def bind(self, name: str, value: Any) -> None:
        if isinstance(value, Memory):
            self.constants[name] = value
        else:
            self._keep(self.variables, name, value)

    def _keep(self, places: dict[Any, str], key: Any, value: Any) -> None:
        places[key] = places.get(key) or self.code.variable()
        self.code.write(places[key], value)

    def run(self, statements: Sequence[ast.stmt], then: str) -> None:
        for statement in statements:
            self._statement(statement)
        self.code.jump(then)

    def _statement(self, node: ast.stmt) -> None:
        code = self.code
        match node:
            case ast.Expr(value):
                self._value(value)
            case ast.Assign(targets, value):
                result = self._value(value)
                for each in targets:
                    self._assign(each, result)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value))
            case ast.AugAssign(target, op, value):
                self._assign(target, self._value(ast.BinOp(target, op, value)))
            case ast.If(test, body, otherwise):
                end = code.label()
                for label, block in zip(
                    code.fork(self._value(test)), (body, otherwise), strict=True
                ):
                    code.begin(label)
                    self.run(block, then=end)
                code.begin(end)
            case ast.While(test, body, []):
                self._loop(lambda: self._value(test), body)
            case ast.For(target, ast.Call(ast.Name("range"), bounds), body, []):
                start, stop, step, *_ = [0] * (len(bounds) == 1) + [*map(self._value, bounds), 1]
                code.write(counter := code.variable(), start)

                def advance() -> Any:
                    self._assign(target, index := code.read(counter))
                    code.write(counter, code.compute("add", index, step))
                    return code.compare("slt", index, stop)

                self._loop(advance, body)
            case ast.Continue() | ast.Break():
                code.jump(self.loops[-1][isinstance(node, ast.Break)])
            case ast.Return(given):
                result = () if given is None else self._value(given)
                for index, item in enumerate(result if isinstance(result, tuple) else [result]):
                    self._keep(self.results, index, item)
                code.jump(self.exit)
            case _:
                raise SyntaxError(f"cannot translate `{ast.unparse(node)}`")

    def _loop(self, goes_on: Callable[[], Any], body: Sequence[ast.stmt]) -> None:
        self.code.begin(start := self.code.label())
        inside, end = self.code.fork(goes_on())
        self.code.begin(inside)
        self.loops.append((start, end))
        self.run(body, then=start)
        self.loops.pop()
        self.code.begin(end)

    def _assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.bind(name, value)
            case ast.Tuple(targets):
                for each, item in zip(targets, value, strict=True):
                    self._assign(each, item)
            case ast.Subscript(memory, index):
                self._value(memory).store(self.code, self._value(index), value)
            case _:
                raise SyntaxError(f"cannot assign to `{ast.unparse(target)}`")

    def _value(self, node: ast.expr) -> Any:
        code = self.code
        match node:
            case ast.Constant(value):
                return int(value) if isinstance(value, int) else None  # or a docstring
            case ast.Name(name):
                known = name in self.variables
                return code.read(self.variables[name]) if known else self.constants[name]
            case ast.Attribute(owner, name):
                return getattr(self._value(owner), name)
            case ast.Tuple(items):
                return tuple(map(self._value, items))
            case ast.Subscript(memory, index):
                return self._value(memory).load(code, self._value(index))
            case ast.UnaryOp(ast.Not(), operand):
                return code.compare("eq", self._value(operand), 0)
            case ast.UnaryOp(ast.USub() | ast.Invert() as sign, operand):
                return code.compute("sub", -isinstance(sign, ast.Invert), self._value(operand))
            case ast.BinOp(left, ast.FloorDiv(), right):
                pair = self._value(left), self._value(right)
                borrow = code.compute("ashr", code.compute("srem", *pair), 63)
                return code.compute("add", code.compute("sdiv", *pair), borrow)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return code.compute(_OPERATORS[type(op)], self._value(left), self._value(right))
            case ast.Compare(first, relations, others):
                pairs, holds = itertools.pairwise(map(self._value, [first, *others])), "1"
                for relation, pair in zip(relations, pairs, strict=True):
                    holds = code.compute(
                        "and", holds, code.compare(_RELATIONS[type(relation)], *pair)
                    )
                return holds
            case ast.BoolOp(logic, [first, *others]):
                left_value = self._value(first)
                rest = ast.BoolOp(logic, others) if len(others) > 1 else others[0]
                options = [lambda: self._value(rest), lambda: left_value]
                return self._choose(left_value, options[:: 1 if isinstance(logic, ast.And) else -1])
            case ast.IfExp(test, chosen, otherwise):
                options = [lambda: self._value(chosen), lambda: self._value(otherwise)]
                return self._choose(self._value(test), options)
            case ast.Call(callee, given, []):
                function, arguments = self._value(callee), list(map(self._value, given))
                if function is min or function is max:
                    return code.call(f"@llvm.s{function.__name__}.i64", "i64", arguments)
                if isinstance(function, Primitive):
                    return function.emit(code, *arguments)
                return inline(code, function, arguments)
        raise SyntaxError(f"cannot translate `{ast.unparse(node)}`")

    def _choose(self, condition: Any, options: Sequence[Callable[[], Any]]) -> str:
        result, end = self.code.variable(), self.code.label()
        for label, option in zip(self.code.fork(condition), options, strict=True):
            self.code.begin(label)
            self.code.write(result, option())
            self.code.jump(end)
        self.code.begin(end)
        return self.code.read(result)


class Translated(Native):
    """Decorates `def body(row)`. The row is a view."""

    def __init__(self, body: Callable[[Any], None]):
        self.name = body.__name__.strip("_")
        self.body = body
        _definitions(inspect.getfile(body))  # now, since an upgrade may replace the file later

    def source(self) -> str:
        code = Code(BOUNDS_CHECKED)
        header = Memory(code.pointer("%row"), HEADER, np.dtype(np.int64))
        row = Memory(header.locate(code, HEADER, 0), header.load(code, COLUMNS_SLOT), header.dtype)
        inline(code, self.body, [row])
        return code.text()
