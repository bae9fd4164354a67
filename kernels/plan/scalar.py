"""A number that each sample brings while an operator is traced, such as an extent."""

from __future__ import annotations

import struct
from abc import ABC, abstractmethod
from typing import Any, Literal, NoReturn, TypeAlias

import numpy as np

from dalliance.kernels.plan import instructions as i

Number: TypeAlias = Any
"""A Python number, which is the same for all samples, or a `Scalar`."""
Kind: TypeAlias = Literal["bool", "int", "float"]
Operand: TypeAlias = tuple[int, int]
"""A slot of the frame, and an offset that is added to it."""

_FLOAT, _INT = struct.Struct("d"), struct.Struct("q")


def float_bits(value: float) -> int:
    bits: int = _INT.unpack(_FLOAT.pack(value))[0]
    return bits


def from_bits(bits: int, kind: Kind) -> Any:
    """Return the Python number that a slot's bits stand for."""
    if kind == "float":
        return _FLOAT.unpack(_INT.pack(bits))[0]
    return bool(bits) if kind == "bool" else bits


def wrapped(value: int) -> int:
    """Return the int64 that has an integer's lowest 64 bits."""
    return (value + (1 << 63) & (1 << 64) - 1) - (1 << 63)


class Recording(ABC):
    """What scalars need of the code that is being recorded."""

    @abstractmethod
    def compute(self, op: int, kind: Kind, *operands: Operand) -> Scalar:
        """Record an operation, unless the same one is on record."""

    @abstractmethod
    def peek(self, scalar: Scalar) -> Any:
        """Return the value for the sample that is being traced."""

    @abstractmethod
    def guard(self, scalar: Scalar) -> int:
        """Return an integer's value, and limit the rest of the code to samples that share it."""


class Scalar:
    """An int64, a float64 or a truth value. Python's operators on it record instructions.

    They work as on NumPy's numbers: `//` and `%` round down, `/` gives a float, and dividing by
    zero raises nothing. `if`, `and`, `or`, `not`, `min` and `max` record a guard: the operator is
    traced again when a sample comes that takes the other way. Use them for checks and to choose
    between kernels, and `where`, `minimum` and `maximum` for arithmetic. In a string, a scalar
    shows its value for the sample that is being traced, which is the one that an error is about.
    """

    __slots__ = ("kind", "offset", "recording", "slot")
    __hash__ = None  # type: ignore[assignment]  # so that no kernel is cached under a scalar

    def __init__(self, recording: Recording, slot: int, kind: Kind = "int", offset: int = 0):
        self.recording, self.slot, self.kind, self.offset = recording, slot, kind, offset

    def __repr__(self) -> str:
        return repr(self.recording.peek(self))

    def __format__(self, specification: str) -> str:
        return format(self.recording.peek(self), specification)

    def __bool__(self) -> bool:
        return bool(self.recording.guard(self if self.kind == "bool" else self != 0))

    def __index__(self) -> NoReturn:
        raise TypeError(
            "this number differs between samples; compute with the functions of "
            "dalliance.kernels.plan.numbers, or call `fixed` if it has only a few values"
        )

    __float__ = __index__

    def _takes_offset(self, other: Number) -> bool:
        """Whether adding a number needs no instruction, since an operand can carry it."""
        return type(other) is int and self.kind != "float" and abs(other) < 1 << 62

    def __add__(self, other: Number) -> Number:
        if self._takes_offset(other):
            return Scalar(self.recording, self.slot, "int", wrapped(self.offset + other))
        return binary(i.ADD, i.F_ADD, self, other)

    def __sub__(self, other: Number) -> Number:
        return self + -other if self._takes_offset(other) else binary(i.SUB, i.F_SUB, self, other)

    def __rsub__(self, other: Number) -> Number:
        return binary(i.SUB, i.F_SUB, other, self)

    def __mul__(self, other: Number) -> Number:
        if type(other) is int and other == 1 and self.kind != "bool":
            return self
        return binary(i.MUL, i.F_MUL, self, other)

    def __truediv__(self, other: Number) -> Number:
        return binary(None, i.F_DIVIDE, self, other)

    def __rtruediv__(self, other: Number) -> Number:
        return binary(None, i.F_DIVIDE, other, self)

    def __floordiv__(self, other: Number) -> Number:
        if type(other) is int and other == 1 and self.kind == "int":
            return self
        return binary(i.FLOOR_DIVIDE, None, self, other)

    def __rfloordiv__(self, other: Number) -> Number:
        return binary(i.FLOOR_DIVIDE, None, other, self)

    def __mod__(self, other: Number) -> Number:
        return binary(i.MOD, None, self, other)

    def __rmod__(self, other: Number) -> Number:
        return binary(i.MOD, None, other, self)

    def __neg__(self) -> Number:
        return self * -1

    def __abs__(self) -> Number:
        if self.kind == "float":
            return binary(None, i.F_COPYSIGN, self, 0.0)
        return binary(i.MAX, None, self, -self)

    def __and__(self, other: Number) -> Number:
        if isinstance(other, bool) and self.kind == "bool":
            return self if other else False
        return binary(i.AND, None, self, other, _logical_kind(self, other))

    def __or__(self, other: Number) -> Number:
        if isinstance(other, bool) and self.kind == "bool":
            return True if other else self
        return binary(i.OR, None, self, other, _logical_kind(self, other))

    def __xor__(self, other: Number) -> Number:
        return binary(i.XOR, None, self, other, _logical_kind(self, other))

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__

    def __lshift__(self, other: Number) -> Number:
        return binary(i.SHIFT_LEFT, None, self, other)

    def __rlshift__(self, other: Number) -> Number:
        return binary(i.SHIFT_LEFT, None, other, self)

    def __rshift__(self, other: Number) -> Number:
        return binary(i.SHIFT_RIGHT, None, self, other)

    def __rrshift__(self, other: Number) -> Number:
        return binary(i.SHIFT_RIGHT, None, other, self)

    def __lt__(self, other: Number) -> Number:
        return binary(i.LESS, i.F_LESS, self, other, "bool")

    def __le__(self, other: Number) -> Number:
        return binary(i.LESS_EQUAL, i.F_LESS_EQUAL, self, other, "bool")

    def __gt__(self, other: Number) -> Number:
        return binary(i.LESS, i.F_LESS, other, self, "bool")

    def __ge__(self, other: Number) -> Number:
        return binary(i.LESS_EQUAL, i.F_LESS_EQUAL, other, self, "bool")

    def __eq__(self, other: Number) -> Number:
        if type(other) is Scalar and other.slot == self.slot and self.kind == other.kind != "float":
            return self.offset == other.offset
        return binary(i.EQUAL, i.F_EQUAL, self, other, "bool")

    def __ne__(self, other: Number) -> Number:
        if type(other) is Scalar and other.slot == self.slot and self.kind == other.kind != "float":
            return self.offset != other.offset
        return binary(i.UNEQUAL, i.F_UNEQUAL, self, other, "bool")


def kind_of(value: Number) -> Kind | None:
    """Return None for what is no number. An integer that int64 cannot hold counts as a float."""
    if type(value) is Scalar:
        return value.kind
    if isinstance(value, bool | np.bool_):
        return "bool"
    if isinstance(value, int | np.integer):
        return "int" if -(1 << 63) <= value < 1 << 63 else "float"
    return "float" if isinstance(value, float | np.floating) else None


def _logical_kind(first: Number, second: Number) -> Kind:
    return "bool" if kind_of(first) == kind_of(second) == "bool" else "int"


def as_int(value: Number) -> Operand:
    """Return a number as an integer operand. A float is truncated."""
    if type(value) is not Scalar:
        return i.ZERO, wrapped(int(value))
    if value.kind == "float":
        value = value.recording.compute(i.TO_INT, "int", (value.slot, 0))
    return value.slot, value.offset


def as_float(value: Number) -> Operand:
    """Return a number as a float operand."""
    if type(value) is not Scalar:
        return i.ZERO, float_bits(float(value))
    if value.kind != "float":
        value = value.recording.compute(i.TO_FLOAT, "float", (value.slot, value.offset))
    return value.slot, value.offset


def binary(
    on_ints: int | None, on_floats: int | None, a: Number, b: Number, kind: Kind | None = None
) -> Number:
    """Record one of two operations, by the kinds of `a` and `b`. At least one is a scalar."""
    kinds = kind_of(a), kind_of(b)
    if None in kinds:
        return NotImplemented
    recording = a.recording if type(a) is Scalar else b.recording
    if on_ints is not None and "float" not in kinds:
        return recording.compute(on_ints, kind or "int", as_int(a), as_int(b))
    if on_floats is None:
        raise TypeError("this operation takes integers; for floats use `floor` or `fmod`")
    return recording.compute(on_floats, kind or "float", as_float(a), as_float(b))
