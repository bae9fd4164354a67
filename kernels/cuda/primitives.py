"""Spells the primitives of traced expressions in CUDA C, with no undefined behaviour."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.kernels.batch import DType
from dalliance.kernels.expr import BOOL, F16, F32, F64, I64, U8, U16, U32, U64, Expr

PRELUDE = """\
typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32;
typedef unsigned long long u64; typedef float f32; typedef double f64;
#define INLINE __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

template <class T> INLINE T* buffer(i64 address) { return (T*)__cvta_global_to_generic(address); }

template <class T> INLINE T divide(T a, T b) {
  return b == 0 ? T(0) : T(-1) < T(1) && b == T(-1) ? T(0 - u64(a)) : T(a / b);
}

INLINE u64 widening_product(u32 a, u32 b) {
  u64 product;
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
}

__constant__ u32 zero = 0;
INLINE f32 opaque(f32 x) { return __uint_as_float(__float_as_uint(x) ^ zero); }
INLINE f64 opaque(f64 x) { return __longlong_as_double(__double_as_longlong(x) ^ zero); }

// The widest piece, of at most 16 bytes, that divides N elements. N is a multiple of four.
template <class T, int N> struct Piece {
  static const int bytes = N * sizeof(T) % 16 == 0 ? 16 : N * sizeof(T) % 8 == 0 ? 8 : 4;
  static const int count = bytes / sizeof(T);
  alignas(bytes) T items[count];
};

template <class T, int N> INLINE void read(T (&items)[N], const T* from, int valid) {
  typedef Piece<T, N> P;
  if (valid == N && u64(from) % P::bytes == 0) {
    UNROLLED for (int i = 0; i < N / P::count; ++i) {
      P piece = ((const P*)from)[i];
      UNROLLED for (int k = 0; k < P::count; ++k) items[i * P::count + k] = piece.items[k];
    }
  } else {
    UNROLLED for (int i = 0; i < N; ++i) if (i < valid) items[i] = from[i];
  }
}

template <class T, int N> INLINE void write(const T (&items)[N], T* to, int valid) {
  typedef Piece<T, N> P;
  if (valid == N && u64(to) % P::bytes == 0) {
    UNROLLED for (int i = 0; i < N / P::count; ++i) {
      P piece;
      UNROLLED for (int k = 0; k < P::count; ++k) piece.items[k] = items[i * P::count + k];
      ((P*)to)[i] = piece;
    }
  } else {
    UNROLLED for (int i = 0; i < N; ++i) if (i < valid) to[i] = items[i];
  }
}

// Loops move items along, since indexing an array by a variable would take it out of registers.
template <int K, class T, int N> INLINE void advance(T (&items)[N]) {
  UNROLLED for (int i = 0; i < N - K; ++i) items[i] = items[i + K];
}
"""

_WRAPPING = {"add": "+", "sub": "-", "mul": "*", "shl": "<<"}
_INFIX = {
    **_WRAPPING,
    "div": "/",
    "and": "&",
    "or": "|",
    "xor": "^",
    "shr": ">>",
    "lt": "<",
    "le": "<=",
    "eq": "==",
    "ne": "!=",
}
_FROM_BITS = {F32: "__uint_as_float", F64: "__longlong_as_double"}
_TO_BITS = {F32: "__float_as_uint", F64: "__double_as_longlong"}


def type_name(dtype: DType) -> str:
    """Name a value's type. float16 is only ever stored, so it is held as its bits."""
    if dtype == BOOL:
        return "bool"
    return "u16" if dtype == F16 else f"{dtype.kind}{8 * dtype.itemsize}"


def stored_name(dtype: DType) -> str:
    """Name an element's type in memory, where any byte but 0 is true."""
    return type_name(U8 if dtype == BOOL else dtype)


def literal(number: Any, dtype: DType) -> str:
    value = np.array(number, dtype)
    if dtype in _FROM_BITS:
        if value == 0 or np.finfo(dtype).smallest_normal <= abs(value) < np.inf:
            digits, exponent = float(value).hex().split("p")
            return f"{digits.rstrip('0')}p{exponent}{'f' if dtype == F32 else ''}"
        return f"{_FROM_BITS[dtype]}({int(value.view(f'u{dtype.itemsize}')):#x}ull)"
    whole = int(value.view(U16) if dtype == F16 else value)
    return f"{type_name(dtype)}({whole if abs(whole) < 2**31 else f'{whole % 2**64:#x}ull'})"


def _fits_a_word(node: Expr) -> bool:
    if node.op == "and":
        return any(map(_fits_a_word, node.args))
    if node.op == "cast":
        return node.args[0].dtype in (U8, U16, U32)
    return node.op == "const" and int(node.detail) < 2**32


def _select(node: Expr, condition: str, *arms: str) -> str:
    # NVRTC turns `x < 0 ? x : 0` into a minimum, which gives -0 where this gives +0. Only a
    # constant other than zero rules that out; otherwise one arm is hidden from it.
    constants = [arm.detail if arm.op == "const" else None for arm in node.args[1:]]
    texts = list(arms)
    if node.dtype in (F32, F64) and not any(constants):
        hidden = 1 if constants[0] is None else 0
        texts[hidden] = f"opaque({texts[hidden]})"
    return f"{condition} ? {texts[0]} : {texts[1]}"


def primitive(node: Expr, args: Sequence[str]) -> str:
    """Return an expression that gives the node's value once it is assigned to the node's type."""
    op, dtype = node.op, node.dtype
    if op == "scalar":
        slot = f"slots[{node.detail}]"
        return f"{_FROM_BITS[F64]}({slot})" if dtype == F64 else slot
    if op == "select":
        return _select(node, *args)
    source = node.args[0].dtype
    if op == "bitcast":
        return f"{_FROM_BITS.get(dtype) or _TO_BITS.get(source) or type_name(dtype)}({args[0]})"
    if op == "cast":
        if source.kind == "f" and dtype.kind != "f":
            # Unlike a C cast, these are defined for values out of range.
            whole = {U32: "uint", I64: "ll", U64: "ull"}.get(dtype, "int")
            return f"__{'float' if source == F32 else 'double'}2{whole}_rz({args[0]})"
        return f"{type_name(dtype)}({args[0]})"
    if op == "div" and dtype.kind != "f":
        return f"divide({args[0]}, {args[1]})"
    if op == "mul" and dtype == U64 and all(map(_fits_a_word, node.args)):
        # Philox's step. Written in C it takes two instructions, not one.
        return f"widening_product({args[0]}, {args[1]})"
    if op in _WRAPPING and dtype.kind != "f" and dtype not in (U32, U64):
        # Signed overflow is undefined, and C promotes narrow types to a signed one.
        args = [f"{'u64' if dtype == I64 else 'u32'}({arg})" for arg in args]
    if op in _INFIX:
        return f"{args[0]} {_INFIX[op]} {args[1]}"
    return f"{op}{'f' if dtype == F32 else ''}({', '.join(args)})"
