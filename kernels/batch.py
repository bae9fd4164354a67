"""A ragged batch: an address and a shape for each sample."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dalliance.kernels.memory import address_of

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Extent: TypeAlias = Any
"""One axis of a batch: an int where all samples agree, else an int64 array with one per sample."""

MAX_SAMPLE_SIZE = 2**31 - 256
"""Elements. Kernels index within a sample with 32 bits, and may count one vector past its end."""

TOO_LARGE = MAX_SAMPLE_SIZE + 1
MAX_AXES = 32

ELEMENT_TYPES = frozenset(np.dtype(code) for code in "?bhiqBHIQefd")


def as_extent(values: Any) -> Extent:
    """Return an int if all of `values` are equal, else the values as an int64 array."""
    if not isinstance(values, np.ndarray) or values.ndim == 0:
        return int(values)
    if len(values) == 1:
        return int(values[0])
    values = values.astype(np.int64, copy=False)
    raw = values.tobytes()
    return int(values[0]) if raw[8:] == raw[:-8] else values


def product(extents: Iterable[Extent]) -> Extent:
    total = 1
    for extent in extents:
        total = total * extent
    return total


def _largest(extent: Extent) -> int:
    return extent if isinstance(extent, int) else int(extent.item(extent.argmax()))


def _smallest(extent: Extent) -> int:
    return extent if isinstance(extent, int) else int(extent.item(extent.argmin()))


def spaced(first: int, step: int, count: int) -> Array:
    """Return `count` evenly spaced addresses."""
    if step:
        return np.arange(first, first + step * count, step, dtype=np.int64)
    return np.array(first, np.int64).repeat(count)


def checked_size(extents: Sequence[Extent]) -> Extent:
    """Return each sample's element count, refusing shapes that no kernel could index."""
    bound = 1
    for extent in extents:
        least, most = (
            (extent, extent) if type(extent) is int else (_smallest(extent), _largest(extent))
        )
        if least < 0:
            raise ValueError(f"a sample would have the negative extent {least}")
        bound *= most or 1
    if bound > MAX_SAMPLE_SIZE:
        size = np.max(product(np.maximum(np.asarray(e, np.float64), 1) for e in extents))
        if size > MAX_SAMPLE_SIZE:
            raise ValueError(
                f"a sample would have {size:,.0f} elements, and the limit is "
                f"{MAX_SAMPLE_SIZE:,}; split it into several samples"
            )
    return product(extents)


class _View:
    """Shows NumPy a piece of memory, and keeps that memory's owners alive."""

    def __init__(self, address: int, shape: tuple[int, ...], dtype: DType, owners: object):
        self.owners = owners
        self.__array_interface__ = {
            "data": (address, False),
            "shape": shape,
            "typestr": dtype.str,
            "version": 3,
        }


def array_at(address: int, shape: tuple[int, ...], dtype: DType, owners: object = None) -> Array:
    """View host memory as an array that keeps `owners` alive."""
    return np.asarray(_View(address, shape, dtype, owners))


@dataclass(slots=True, eq=False)
class Batch:
    """Samples of one dtype and rank, each C-contiguous at its own address.

    Selecting, repeating and merging samples moves addresses, never elements. A batch is not
    changed once made.
    """

    addresses: Array
    extents: tuple[Extent, ...]
    dtype: DType
    owners: tuple[object, ...]
    """What keeps the memory alive."""
    layout: str = ""
    device: str = "cpu"
    role: Any = None
    """What the elements mean to operators that care, such as a mask or boxes."""
    sizes: Extent = field(init=False)

    def __post_init__(self) -> None:
        self.sizes = product(self.extents)

    @classmethod
    def from_array(cls, array: Array, layout: str = "") -> Batch:
        """View an array whose first axis is the batch."""
        array = plain_array(array)
        stride = checked_size(array.shape[1:]) * array.itemsize
        addresses = spaced(address_of(array), stride, len(array))
        return cls(addresses, array.shape[1:], array.dtype, (array,), layout)

    @classmethod
    def from_samples(cls, samples: Sequence[Array], layout: str = "") -> Batch:
        """View a non-empty list of arrays."""
        arrays = [plain_array(sample) for sample in samples]
        require_alike({(array.dtype, array.ndim, layout, "cpu") for array in arrays})
        shapes = np.array([array.shape for array in arrays], np.int64)
        extents = tuple(as_extent(column) for column in shapes.T)
        checked_size(extents)
        addresses = np.array([address_of(array) for array in arrays], np.int64)
        return cls(addresses, extents, arrays[0].dtype, (arrays,), layout)

    @classmethod
    def repeat(cls, sample: Array, count: int, layout: str = "") -> Batch:
        """View one array as every sample."""
        sample = plain_array(sample)
        checked_size(sample.shape)
        addresses = spaced(address_of(sample), 0, count)
        return cls(addresses, sample.shape, sample.dtype, (sample,), layout)

    @classmethod
    def concatenate(cls, parts: Sequence[Batch]) -> Batch:
        first = parts[0]
        if len(parts) == 1:
            return first
        require_alike({(part.dtype, part.ndim, part.layout, part.device) for part in parts})
        extents = first.extents
        if not all(part.is_uniform and part.extents == extents for part in parts):
            shapes = np.concatenate([part.shapes for part in parts])
            extents = tuple(as_extent(column) for column in shapes.T)
        owners = tuple({id(owner): owner for part in parts for owner in part.owners}.values())
        addresses = np.concatenate([part.addresses for part in parts])
        return cls(addresses, extents, first.dtype, owners, first.layout, first.device, first.role)

    def __len__(self) -> int:
        return len(self.addresses)

    @property
    def ndim(self) -> int:
        return len(self.extents)

    @property
    def is_uniform(self) -> bool:
        """Whether all samples have one shape."""
        return isinstance(self.sizes, int)

    @property
    def is_dense(self) -> bool:
        """Whether the samples have one shape and lie back to back, as in one array."""
        if not self.is_uniform:
            return False
        dense = spaced(self.addresses.item(0), self.sizes * self.dtype.itemsize, len(self))
        return self.addresses.tobytes() == dense.tobytes()

    @property
    def shapes(self) -> Array:
        """The shapes as an int64 array with a row for each sample."""
        shapes = np.empty((len(self), self.ndim), np.int64)
        for axis, extent in enumerate(self.extents):
            shapes[:, axis] = extent
        return shapes

    def shape(self, index: int) -> tuple[int, ...]:
        return tuple(e if isinstance(e, int) else int(e[index]) for e in self.extents)

    def take(self, indices: Array | slice) -> Batch:
        """Select at least one sample, in any order and with repeats."""
        extents = tuple(e if isinstance(e, int) else as_extent(e[indices]) for e in self.extents)
        addresses = self.addresses[indices]
        return Batch(
            addresses, extents, self.dtype, self.owners, self.layout, self.device, self.role
        )

    def sample(self, index: int) -> Array:
        """View one sample of a host batch."""
        return array_at(int(self.addresses[index]), self.shape(index), self.dtype, self.owners)

    def array(self) -> Array:
        """Return a uniform host batch as one array: a view if it is dense, else a copy."""
        if not self.is_uniform:
            other = int(np.flatnonzero((self.shapes != self.shapes[0]).any(axis=1))[0])
            raise ValueError(
                f"the samples differ in shape, as {self.shape(0)} and {self.shape(other)} do, "
                "so they do not form one array"
            )
        if not self.is_dense:
            return np.stack([self.sample(index) for index in range(len(self))])
        return array_at(int(self.addresses[0]), (len(self), *self.extents), self.dtype, self.owners)


def plain_array(data: Array) -> Array:
    """Return the data contiguous, aligned and in the machine's byte order, copying if need be."""
    array = np.asarray(data)
    if array.dtype in ELEMENT_TYPES and array.flags.c_contiguous and array.flags.aligned:
        return array
    dtype = array.dtype.newbyteorder("=")
    if dtype not in ELEMENT_TYPES:
        raise TypeError(f"samples must be arrays of booleans, integers or floats, not of {dtype}")
    return np.array(array, dtype, order="C")


def require_alike(kinds: set[tuple[DType, int, str, str]]) -> None:
    """Raise unless all samples have the same dtype, number of axes, layout and device."""
    if len({kind[3] for kind in kinds}) > 1:
        raise ValueError("the samples of a batch must all be on the GPU, or all on the host")
    if len(kinds) > 1:
        names = sorted(f"{ndim}-D {dtype} {layout}".strip() for dtype, ndim, layout, _ in kinds)
        raise ValueError(
            "the samples of a batch must agree in dtype, number of axes and layout, "
            f"but these are {' and '.join(names)}"
        )
