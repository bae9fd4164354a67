"""Translates a Python function over integers and memory to LLVM IR, statement by statement.

Parsers branch too much to be traced, and numba needs seconds to type them. Here little needs
typing: a number is an int64 that wraps, and a truth value is 0 or 1. There are assignments,
`if`, `while`, `for` over a rising `range`, and calls, which are inlined. `//` needs a positive
divisor, and a shift 0 to 63 places. Globals are constants, and a `for` variable ends with its loop.

Float literals and the elements of float64 views are floats. They have `+`, `-`, `*`, `/`,
comparisons, `min` and `max`, and never mix with integers, in an operation or in one variable.
"""

import ast
import builtins
import functools
import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from dalliance.kernels.cache import COMPILE_LOCK
from dalliance.kernels.cpu import floats
from dalliance.kernels.cpu.jit import BOUNDS_CHECKED
from dalliance.kernels.cpu.native import Native
from dalliance.kernels.cpu.pointers import Memory, Primitive
from dalliance.kernels.cpu.scalar import Code, Real
from dalliance.kernels.kernel import COLUMNS_SLOT, HEADER

_OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.LShift: "shl", ast.RShift: "ashr",
    ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
}  # fmt: skip
_RELATIONS = {
    ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "slt", ast.LtE: "sle", ast.Gt: "sgt", ast.GtE: "sge",
}  # fmt: skip
_ON_FLOATS = {
    ast.Add: floats.add, ast.Sub: floats.subtract, ast.Mult: floats.multiply,
    ast.Div: floats.divide, ast.Eq: floats.equal, ast.Lt: floats.less, ast.LtE: floats.less_equal,
}  # fmt: skip
_SWAPPED: dict[type, type] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}


def _operate(code: Code, op: Any, left: Any, right: Any) -> str:
    """Emit an operator or a comparison, on two integers or on two floats."""
    if isinstance(left, Real) != isinstance(right, Real):
        raise TypeError("an integer and a float cannot be combined")
    if not isinstance(left, Real):
        if op in _RELATIONS:
            return code.compare(_RELATIONS[op], left, right)
        return code.compute(_OPERATORS[op], left, right)
    if op is ast.NotEq:
        return code.compare("eq", _operate(code, ast.Eq, left, right), 0)
    if op in _SWAPPED:
        op, left, right = _SWAPPED[op], right, left
    result: str = _ON_FLOATS[op].emit(code, left, right)
    return result if op in _RELATIONS else Real(result)


def _literal(value: Any) -> Any:
    return Real(np.float64(value).view(np.int64)) if isinstance(value, float) else value


def _read(code: Code, variable: str) -> str:
    """A variable's name is a `Real` if it holds floats."""
    return type(variable)(code.read(variable))


@functools.cache
def source_of(path: str) -> bytes:
    """Read a file once. Call this on import, since an upgrade may replace the file later."""
    return Path(path).read_bytes()


@functools.cache
def _definitions(path: str) -> dict[str, ast.FunctionDef]:
    # Early releases of Python 3.11 and 3.12 fail if two threads parse at once, which they can
    # when the garbage collector runs Python code, such as JAX's callback.
    with COMPILE_LOCK:
        try:
            tree = ast.parse(source_of(path))
        except SystemError:  # another library's thread was parsing
            tree = ast.parse(source_of(path))
    return {node.name: node for node in _statements(tree) if isinstance(node, ast.FunctionDef)}


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Walk the bodies of a module and its functions, without their expressions, which are many."""
    for child in getattr(node, "body", ()):
        yield child
        yield from _statements(child)


def inline(code: Code, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Emit a function's body, and return its result."""
    definition = _definitions(inspect.getfile(function))[function.__name__]
    frame = _Frame(code, vars(builtins) | function.__globals__, code.label())
    for parameter, value in zip(definition.args.args, arguments, strict=True):
        frame.bind(parameter.arg, value)
    frame.run(definition.body, then=frame.exit)
    code.begin(frame.exit)
    results = tuple(_read(code, variable) for variable in frame.results.values())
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
        kind = Real if isinstance(value, Real) else str
        places[key] = places.get(key) or kind(self.code.variable())
        if type(places[key]) is not kind:
            raise TypeError(f"{key} cannot hold both integers and floats")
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
                return int(value) if isinstance(value, int) else _literal(value)
            case ast.Name(name):
                if name in self.variables:
                    return _read(code, self.variables[name])
                return _literal(self.constants[name])
            case ast.Attribute(owner, name):
                return getattr(self._value(owner), name)
            case ast.Tuple(items):
                return tuple(map(self._value, items))
            case ast.Subscript(memory, index):
                return self._value(memory).load(code, self._value(index))
            case ast.UnaryOp(ast.Not(), operand):
                return code.compare("eq", self._value(operand), 0)
            case ast.UnaryOp(ast.USub() | ast.Invert() as sign, operand):
                if isinstance(number := self._value(operand), Real):
                    return _operate(code, ast.Mult, number, _literal(-1.0))
                return code.compute("sub", -isinstance(sign, ast.Invert), number)
            case ast.BinOp(left, ast.FloorDiv(), right):
                pair = self._value(left), self._value(right)
                borrow = code.compute("ashr", code.compute("srem", *pair), 63)
                return code.compute("add", code.compute("sdiv", *pair), borrow)
            case ast.BinOp(left, op, right):
                pair = self._value(left), self._value(right)
                if type(op) in (_ON_FLOATS if isinstance(pair[0], Real) else _OPERATORS):
                    return _operate(code, type(op), *pair)
            case ast.Compare(first, relations, others):
                pairs, holds = itertools.pairwise(map(self._value, [first, *others])), "1"
                for relation, pair in zip(relations, pairs, strict=True):
                    holds = code.compute("and", holds, _operate(code, type(relation), *pair))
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
                if (function is min or function is max) and isinstance(arguments[0], Real):
                    last_wins = _operate(code, ast.Gt if function is min else ast.Lt, *arguments)
                    return self._choose(last_wins, [lambda: arguments[1], lambda: arguments[0]])
                if function is min or function is max:
                    return code.call(f"@llvm.s{function.__name__}.i64", "i64", arguments)
                if isinstance(function, Primitive):
                    return function.emit(code, *arguments)
                return inline(code, function, arguments)
        raise SyntaxError(f"cannot translate `{ast.unparse(node)}`")

    def _choose(self, condition: Any, options: Sequence[Callable[[], Any]]) -> str:
        result: dict[str, str] = {}
        end = self.code.label()
        for label, option in zip(self.code.fork(condition), options, strict=True):
            self.code.begin(label)
            self._keep(result, "a choice", option())
            self.code.jump(end)
        self.code.begin(end)
        return _read(self.code, result["a choice"])


class Translated(Native):
    """Decorates `def body(row)`. The row is a view."""

    def __init__(self, body: Callable[[Any], None]):
        self.name = body.__name__.strip("_")
        self.body = body
        source_of(inspect.getfile(body))

    def source(self) -> str:
        code = Code(BOUNDS_CHECKED)
        header = Memory(code.pointer("%row"), HEADER, np.dtype(np.int64))
        row = Memory(header.locate(code, HEADER, 0), header.load(code, COLUMNS_SLOT), header.dtype)
        inline(code, self.body, [row])
        return code.text()
