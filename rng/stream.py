"""An element's random draws, and the Philox blocks that they come from.

The key is the operator's in this epoch. The counter is (index, draw + 65536 * attempt, low and
high half of the sample's position). Each call of `bits` or `normal` takes the next draw number.
Outside a retry the attempt is 0, and four neighbouring elements share block `element // 4`.
Inside one, attempts count from 1 and each element has the blocks at its own index to itself.
"""

from __future__ import annotations

import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from dalliance.kernels.expr import (
    BOOL,
    F32,
    F64,
    I32,
    I64,
    U32,
    U64,
    Expr,
    Operand,
    bitcast,
    cast,
    clamp,
    const,
    floor,
    loop,
    unify,
    where,
)
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.arguments import static_value
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Site
from dalliance.rng.normal import box_muller
from dalliance.rng.normal64 import box_muller64
from dalliance.rng.philox import philox

_Value = TypeVar("_Value")
_MAX_NUMBER = 0xFFFF  # of a draw, and of an attempt


def _words(block: list[Expr]) -> list[Expr]:
    return block


def _normals(block: list[Expr]) -> list[Expr]:
    return box_muller(*block[:2]) + box_muller(*block[2:])


def _normals64(blocks: list[Expr]) -> list[Expr]:
    return box_muller64(*blocks[:2], *blocks[4:6]) + box_muller64(*blocks[2:4], *blocks[6:])


_Transform = Callable[[list[Expr]], list[Expr]]
"""Maps the words of one block, or of two in a row, to the values of four elements."""


def below(word: Expr, probability: Operand) -> Expr:
    """Whether `word / 2**32 < probability`, without rounding, so that 0 and 1 are exact."""
    threshold = -floor(cast(probability, F64) * -(2.0**32))
    return (word < cast(cast(clamp(threshold, 0.0, 2.0**32 - 1), I64), U32)) | (
        threshold >= 2.0**32
    )


def _is_wide(dtype: DTypeLike) -> bool:
    if np.dtype(dtype) not in (F32, F64):
        raise TypeError(f"a draw's dtype must be float32 or float64, not {np.dtype(dtype)}")
    return np.dtype(dtype) == F64


def axis_numbers(site: Site, name: str, axes: Sequence[int] | int | str) -> set[int]:
    """Return the axes, from 0, that numbers or letters of the layout name."""
    if isinstance(axes, str):
        if not set(axes) <= set(site.layout):
            raise ValueError(
                f"{name} {axes!r} are not all in the input's layout {site.layout!r}; "
                "give the input a layout, or give the axes as numbers"
            )
        return set(map(site.layout.index, axes))
    numbers = static_value(name, axes, tuple[int, ...])
    if any(not -site.ndim <= axis < site.ndim for axis in numbers):
        raise ValueError(f"{name} {list(numbers)} are not all axes of a {site.ndim}-D sample")
    return {axis % site.ndim for axis in numbers}


@dataclass(eq=False)
class Blocks:
    """One sample's Philox blocks, and the numbering of the draws that use them."""

    key: Expr
    position: Expr
    draws: int = 0

    def next_draw(self) -> int:
        if self.draws > _MAX_NUMBER:
            raise ValueError(f"an element can make at most {_MAX_NUMBER + 1} draws")
        self.draws += 1
        return self.draws - 1

    def block(self, index: Expr, draw: Operand) -> list[Expr]:
        position = [cast(self.position, U32), cast(self.position >> 32, U32)]
        key = [cast(self.key, U32), cast(self.key >> 32, U32)]
        return philox([cast(index, U32), cast(draw, U32), *position], key)

    def words(self, index: Expr, draws: Sequence[int]) -> list[Expr]:
        return [word for draw in draws for word in self.block(index, draw)]


class Stream:
    """The random draws of one element. Every call gives a new, independent value."""

    def __init__(self, blocks: Blocks, element: Expr, site: Site | None = None):
        self._blocks = blocks
        self._element = element
        self._site = site

    def _draw(self, transform: _Transform, blocks: int = 1) -> Expr:
        element, draws = self._element, [self._blocks.next_draw() for _ in range(blocks)]
        a, b, c, d = transform(self._blocks.words(element >> 2, draws))
        return where(element & 2, where(element & 1, d, c), where(element & 1, b, a))

    def bits(self) -> Expr:
        """Draw a uint32."""
        return self._draw(_words)

    def bits64(self) -> Expr:
        """Draw a uint64, from two words with the high one first."""
        high = cast(self.bits(), U64)
        return high << 32 | cast(self.bits(), U64)

    def uniform(self, dtype: DTypeLike = F32) -> Expr:
        """Draw from [0, 1): a float32 with 24 random bits, or a float64 with 53."""
        if _is_wide(dtype):
            return cast(bitcast(self.bits64() >> 11, I64), F64) * 2.0**-53
        return cast(bitcast(self.bits() >> 8, I32), F32) * 2.0**-24

    def normal(self, dtype: DTypeLike = F32) -> Expr:
        """Draw a standard normal float32, or a float64 with all its digits random."""
        return self._draw(_normals64, 2) if _is_wide(dtype) else self._draw(_normals)

    def bernoulli(self, probability: Operand) -> Expr:
        """Draw True with a probability, which is exact at 0 and 1 and else within 2**-32."""
        return below(self.bits(), probability)

    def integer(self, count: Expr | int) -> Expr:
        """Draw an int64 from 0 to `count - 1`, for a count up to 2**32 (bias below 2**-32)."""
        if not isinstance(count, Expr) and not 1 <= count <= 2**32:
            raise ValueError(f"the count of `integer` must be from 1 to 2**32, not {count}")
        size = cast(count, U64)
        high = cast(self.bits(), U64) * size
        return cast(high + (cast(self.bits(), U64) * size >> 32) >> 32, I64)

    def at(self, element: Expr | int) -> Stream:
        """Return the stream of another element, which goes on from this one's draw number."""
        return Stream(self._blocks, cast(element, I32))

    def shared(self, axes: Sequence[int] | int | str) -> Stream:
        """Return a stream whose draws are the same along some axes, such as a pixel's channels.

        Axes are numbers, or letters of the layout. Elements are numbered as if they had extent 1.
        """
        site = self._site
        if site is None:
            raise ValueError("only the stream that `generate` is given can be shared along axes")
        dropped = axis_numbers(site, "the axes", axes)
        if not dropped:
            return self
        if dropped == {site.ndim - 1} and site.by_pixel:
            return _Dense(self._blocks, site.kernel, 1, 0, site.memo)
        element = const(0, I32)
        for axis in sorted(set(range(site.ndim)) - dropped):
            element = element * site.extent(axis) + site.coordinate(axis)
        return self.at(element)

    def retry(
        self,
        attempt: Callable[[Stream], tuple[Expr, _Value]],
        otherwise: Any,
        *,
        limit: int = 64,
        only: Expr | None = None,
    ) -> _Value:
        """Sample by rejection: give the first value that `attempt(stream)` accepts.

        Args:
            attempt: Returns (accepted, value). The value may be a tuple.
            otherwise: The result, of the same form, after `limit` rejections.
            limit: The most attempts, so that no parameter makes the loop run without end.
            only: Where it is false, no attempt is made and the result is `otherwise`.
        """
        if not 1 <= limit <= _MAX_NUMBER:
            raise ValueError(f"limit must be from 1 to {_MAX_NUMBER}, not {limit}")
        several = isinstance(otherwise, tuple | list)

        def tried(blocks: Blocks, number: Expr) -> Sequence[Any]:
            value: Any
            accepted, value = attempt(_Attempt(blocks, self._element, number))
            return [accepted, *(value if several else [value])]

        def step(number: Expr, state: list[Expr]) -> Sequence[Expr]:
            accepted, *values = tried(self._blocks, number)
            pairs = zip(values, state[1:], strict=True)
            return [accepted, *(where(accepted, new, old) for new, old in pairs)]

        # A trial, on a copy of the numbering, tells the types of the values.
        before = self._blocks.draws
        _, *samples = tried(replace(self._blocks), const(0, I32))
        if self._blocks.draws != before:
            raise ValueError(
                "an attempt must draw from the stream that it is given; the outer one would give "
                "every attempt the same values"
            )
        fallbacks = zip(otherwise if several else [otherwise], samples, strict=True)
        defaults = [unify(*pair)[0] for pair in fallbacks]
        done = const(False, BOOL) if only is None else ~only
        _, *values = loop(limit, [done, *defaults], step, until=lambda state: state[0])
        return typing.cast(_Value, tuple(values) if several else values[0])


class _Dense(Stream):
    """Element `column * count + lane`: neighbours share each block, so it is computed once."""

    def __init__(
        self,
        blocks: Blocks,
        kernel: Kernel,
        count: int,
        lane: int,
        memo: dict[object, Any],
        site: Site | None = None,
    ):
        super().__init__(blocks, kernel.column * count + lane, site)
        self._kernel, self._count, self._lane, self._memo = kernel, count, lane, memo

    def _draw(self, transform: _Transform, blocks: int = 1) -> Expr:
        draws = [self._blocks.next_draw() for _ in range(blocks)]
        key = draws[0], transform, self._count
        if key not in self._memo:
            self._memo[key] = self._kernel.quad(
                lambda index: transform(self._blocks.words(index, draws)), self._count
            )
        value: Expr = self._memo[key][self._lane]
        return value


class _Attempt(Stream):
    """Inside a retry. A word is the next of the element's block, and a normal takes 2 or 4."""

    def __init__(self, blocks: Blocks, element: Expr, number: Expr):
        super().__init__(blocks, element)
        self._attempt = cast(number + 1, U32) << 16
        self._unused: list[Expr] = []

    def _draw(self, transform: _Transform, blocks: int = 1) -> Expr:
        if transform is not _words:
            method = box_muller if blocks == 1 else box_muller64
            return method(*(self.bits() for _ in range(2 * blocks)))[0]
        if not self._unused:
            self._unused = self._blocks.block(
                self._element, self._attempt | self._blocks.next_draw()
            )
        return self._unused.pop(0)

    def at(self, element: Expr | int) -> Stream:
        raise ValueError("call `at` before `retry`, not inside an attempt")

    def retry(self, *args: Any, **kwargs: Any) -> Any:
        raise ValueError("retries cannot be nested; run them one after the other")


def site_stream(site: Site, key: Expr, position: Expr) -> Stream:
    """Return the stream of the element that a pointwise operator is computing."""
    blocks = Blocks(key, position)
    if site.ndim == 0:
        return Stream(blocks, const(0, I32), site)
    return _Dense(blocks, site.kernel, site.lanes, site.lane, site.memo, site)


def kernel_stream(kernel: Kernel, element: Expr | int = 0) -> Stream:
    """Return an element's stream in a kernel that is launched with `**stream_values(ctx)`."""
    return Stream(_launched_blocks(kernel), cast(element, I32))


def column_stream(kernel: Kernel) -> Stream:
    """Return what `kernel_stream(kernel, kernel.column)` does, at a quarter of the cost."""
    return _Dense(_launched_blocks(kernel), kernel, 1, 0, {})


def _launched_blocks(kernel: Kernel) -> Blocks:
    return Blocks(kernel.scalar("key", U64), kernel.scalar("position", U64))


def stream_values(ctx: Context) -> dict[str, Any]:
    """Return the key and the position of a sample's draws, as a launch takes them."""
    return {"key": ctx.key, "position": ctx.position}
