"""Arithmetic for translated loops on float64 values, which they hold as the bits of an int64."""

from typing import Any

from dalliance.kernels.cpu.pointers import Primitive
from dalliance.kernels.cpu.scalar import Code


def _real(code: Code, bits: Any) -> str:
    return code.emit(f"bitcast i64 {bits} to double")


def _bits(code: Code, instruction: str) -> str:
    return code.emit(f"bitcast double {code.emit(instruction)} to i64")


def _arithmetic(instruction: str) -> Any:
    return Primitive(
        lambda code, a, b: _bits(code, f"{instruction} double {_real(code, a)}, {_real(code, b)}")
    )


def _comparison(relation: str) -> Any:
    def emit(code: Code, a: Any, b: Any) -> str:
        holds = code.emit(f"fcmp {relation} double {_real(code, a)}, {_real(code, b)}")
        return code.emit(f"zext i1 {holds} to i64")

    return Primitive(emit)


def _function(name: str) -> Any:
    def emit(code: Code, a: Any) -> str:
        code.declare(f"double @llvm.{name}.f64(double)")
        return _bits(code, f"call double @llvm.{name}.f64(double {_real(code, a)})")

    return Primitive(emit)


def _to_int(code: Code, a: Any) -> str:
    code.declare("i64 @llvm.fptosi.sat.i64.f64(double)")
    return code.emit(f"call i64 @llvm.fptosi.sat.i64.f64(double {_real(code, a)})")


def _to_float32_bits(code: Code, a: Any) -> str:
    single = code.emit(f"fptrunc double {_real(code, a)} to float")
    return code.emit(f"zext i32 {code.emit(f'bitcast float {single} to i32')} to i64")


def _from_float32_bits(code: Code, a: Any) -> str:
    single = code.emit(f"bitcast i32 {code.emit(f'trunc i64 {a} to i32')} to float")
    return _bits(code, f"fpext float {single} to double")


add, subtract, multiply, divide, remainder = map(
    _arithmetic, ("fadd", "fsub", "fmul", "fdiv", "frem")
)
less, less_equal, equal = map(_comparison, ("olt", "ole", "oeq"))
floor, ceil, trunc, rint, sqrt, cos, sin = map(
    _function, ("floor", "ceil", "trunc", "rint", "sqrt", "cos", "sin")
)
to_float: Any = Primitive(lambda code, a: _bits(code, f"sitofp i64 {a} to double"))
to_int: Any = Primitive(_to_int)
to_float32_bits: Any = Primitive(_to_float32_bits)
from_float32_bits: Any = Primitive(_from_float32_bits)
