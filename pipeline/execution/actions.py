"""The places where a plan returns to Python: for one sample, or for the whole batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dalliance.kernels.batch import Array, Batch, DType, array_at, checked_size, plain_array
from dalliance.kernels.memory import address_of
from dalliance.kernels.plan.scalar import Kind, Operand, Scalar, as_int, from_bits
from dalliance.pipeline.execution.descriptors import DESCRIPTOR, Signature, Signatures
from dalliance.pipeline.operators.context import Described
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.operators.sample import TEMPORARY, Sample


class _Number(NamedTuple):
    slot: int
    offset: int
    kind: Kind


class _Tensor(NamedTuple):
    address: Operand
    shape: list[Operand]
    dtype: DType


def located(value: Any) -> Any:
    """Replace the scalars and samples in an argument by their places in the frame."""
    if isinstance(value, Scalar):
        return _Number(value.slot, value.offset, value.kind)
    if isinstance(value, Sample):
        return _Tensor(as_int(value.address), list(map(as_int, value.shape)), value.dtype)
    if isinstance(value, np.ndarray) and value.dtype == object:
        return located(value.tolist())
    return list(map(located, value)) if type(value) in (list, tuple) else value


def read(value: Any, frame: memoryview) -> Any:
    """Return what `located` gave, with the numbers and arrays of the sample in a frame."""
    kind = type(value)
    if kind is _Number:
        return from_bits(frame[value.slot] + value.offset, value.kind)
    if kind is _Tensor:
        shape = tuple([frame[slot] + offset for slot, offset in value.shape])
        return array_at(frame[value.address[0]] + value.address[1], shape, value.dtype)
    return [read(item, frame) for item in value] if kind is list else value


def _as_sequence(result: Any, count: int) -> Sequence[Any]:
    return () if count == 0 else (result,) if count == 1 else result


@dataclass(eq=False)
class SampleAction:
    """A call for one sample, whose results' descriptors go to the frame from `slot` on."""

    step: Step
    function: Callable[..., Any]
    arguments: list[Any]
    outputs: int
    slot: int
    is_brief: bool = False
    """Whether the code after it last returned so soon that releasing the GIL was not worth it."""

    name = "Python for each sample"

    def run(self, frame: memoryview, signatures: Signatures) -> list[Array]:
        """Return the arrays that must be kept until the sample is done."""
        result = self.function(*[read(argument, frame) for argument in self.arguments])
        arrays, slot = [], self.slot
        for value in _as_sequence(result, self.outputs):
            array, layout, role = value if type(value) is Described else (value, "", None)
            array = plain_array(array)
            checked_size(array.shape)
            if layout and len(layout) != array.ndim:
                raise ValueError(
                    f"the layout {layout!r} does not fit samples of shape {array.shape}"
                )
            signature = Signature((None,) * array.ndim, array.dtype, layout, "cpu", TEMPORARY, role)
            words = address_of(array), signatures.number(signature), *array.shape
            for place, word in enumerate(words, slot):
                frame[place] = word
            arrays.append(array)
            slot += DESCRIPTOR
        return arrays


@dataclass(eq=False)
class BatchAction:
    """A call for all samples that have paused at one place. It works on their saved frames."""

    step: Step
    function: Callable[..., Any] | None
    """None stands for a download from the GPU."""
    order: tuple[int, ...]
    """The variants of a unit give one place the same order. The lowest runs first."""
    arguments: list[tuple[int, Kind | None]]
    """The slot of each number and its kind, or the slot of a descriptor and None."""
    outputs: int
    slot: int

    @property
    def name(self) -> str:
        return "a download" if self.function is None else "Python for each batch"


def run_across(
    function: Callable[..., Any],
    groups: Sequence[tuple[BatchAction, Array]],
    frames: Array,
    signatures: Signatures,
) -> Sequence[Batch]:
    """Call a function on paused samples. A group is a variant's action, and its samples."""
    samples = np.sort(np.concatenate([members for _, members in groups]))
    places: list[Array | slice] = [slice(None)]  # which is far quicker than a list of columns
    if len(groups) == 1:
        groups = [(groups[0][0], samples)]
    else:
        places = [samples.searchsorted(members) for _, members in groups]
    first, arguments = groups[0][0], []
    for index, (_, kind) in enumerate(first.arguments):
        rows = np.empty((1 if kind else DESCRIPTOR, len(samples)), np.int64)
        for (action, members), columns in zip(groups, places, strict=True):
            slot = action.arguments[index][0]
            rows[:, columns] = frames[members, slot : slot + len(rows)].T
        values: Any = rows[0].view(np.float64) if kind == "float" else rows[0]
        arguments.append(values if kind else signatures.batch(rows))
    results = _as_sequence(function(*arguments), first.outputs)
    for index, batch in enumerate(results):
        rows = np.empty((2 + batch.ndim, len(samples)), np.int64)
        signatures.describe(batch, TEMPORARY, rows)
        for (action, members), columns in zip(groups, places, strict=True):
            slot = action.slot + index * DESCRIPTOR
            frames[members, slot : slot + len(rows)] = rows[:, columns].T
    return results
