"""The batches that users receive, with the methods of DALI's TensorList and Tensor."""

from __future__ import annotations

import copy
import ctypes
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from dalliance.kernels.batch import Array, Batch, DType
from dalliance.kernels.memory import address_of
from dalliance.kernels.queue import Published
from dalliance.pipeline.operators.arguments import as_dtype
from dalliance.pipeline.sources.samples import Samples


class _Rank(int):
    """NumPy reads `ndim` as the array's number of axes, and DALI's scripts call it."""

    of_sample: int

    def __call__(self) -> int:
        return self.of_sample


def _rank(of_array: int, of_sample: int) -> _Rank:
    rank = _Rank(of_array)
    rank.of_sample = of_sample
    return rank


def _checked_layout(layout: str | None, ndim: int) -> str:
    if layout and len(layout) != ndim:
        raise ValueError(f"the layout {layout!r} does not fit {ndim} axes")
    return layout or ""


def _of_same_size(dtype: DType, new_type: Any) -> DType:
    new = as_dtype("the new type", new_type)
    if new.itemsize != dtype.itemsize:
        raise ValueError(f"{dtype} cannot be reinterpreted as {new}, which has another size")
    return new


class _Exported:
    """Hands `_array()` to other libraries without a copy."""

    device: str

    def _array(self) -> Any:
        raise NotImplementedError

    def _export(self) -> Any:
        """Return the array or, on the GPU, what orders a consumer's stream after it."""
        raise NotImplementedError

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if self.device != "cpu":
            raise TypeError("this data is on the GPU; call as_cpu() to copy it to the host")
        return np.array(self._array(), dtype, copy=copy)

    def data_ptr(self) -> int:
        """Return the address of the first element. It is valid for as long as this object is."""
        if self.device != "cpu":
            return int(self.__cuda_array_interface__["data"][0])
        self._addressed = self._array()  # which is a copy if the samples lie apart
        return address_of(self._addressed)

    def copy_to_external(
        self,
        ptr: Any,
        cuda_stream: Any = None,
        non_blocking: bool = False,
        use_copy_kernel: bool = False,
    ) -> None:
        """Copy the elements to an address that has room for them, and wait until that is done."""
        target = ptr.value if isinstance(ptr, ctypes.c_void_p) else int(ptr)
        for array in self._pieces():
            if not array.nbytes:
                continue
            if not target:
                raise ValueError("the address to copy to is null")
            if self.device == "cpu":
                ctypes.memmove(target, address_of(array), array.nbytes)
            else:
                from dalliance.kernels.cuda.driver import library

                runtime = library().cuda.runtime
                runtime.deviceSynchronize()
                runtime.memcpy(target, array.data.ptr, array.nbytes, runtime.memcpyDefault)
                runtime.deviceSynchronize()
            target += array.nbytes

    def _pieces(self) -> list[Any]:
        return [self._array()]

    def __dlpack__(self, **options: Any) -> Any:
        return self._export().__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self._export().__dlpack_device__()

    @property
    def __cuda_array_interface__(self) -> Any:
        if self.device == "cpu":
            raise AttributeError("data on the host has no CUDA array interface")
        return self._export().__cuda_array_interface__


class TensorList(_Exported):
    """One output for one batch. Its memory is yours for as long as anything refers to it."""

    def __init__(
        self,
        batch: Batch,
        samples: Samples,
        describe: Callable[[int, int], str],
        published: Published | None = None,
    ):
        self._batch = batch
        self._samples = samples
        self._describe = describe
        self._storage = batch if published is None else published
        self._is_reinterpreted = False
        self.device = batch.device

    def __len__(self) -> int:
        return len(self._batch)

    def __repr__(self) -> str:
        shape = self._batch.extents if self.is_dense_tensor() else "ragged"
        return f"TensorList({len(self)} x {shape}, {self.dtype}, {self.layout()!r}, {self.device})"

    def __getitem__(self, index: int) -> Tensor:
        return Tensor(self, self._place(index))

    def _place(self, index: int) -> int:
        if not hasattr(index, "__index__"):
            raise TypeError(f"a batch takes one sample's index, not {index!r}; index as_array()")
        if not -len(self) <= index < len(self):
            raise IndexError(f"the index {index} is out of range for a batch of {len(self)}")
        return int(index) % len(self)

    def __reduce__(self) -> NoReturn:
        # A batch holds addresses, which would dangle in a copy.
        raise TypeError("a batch cannot be pickled or copied, but its as_array() or at(i) can")

    def __iter__(self) -> Iterator[Tensor]:
        return (Tensor(self, index) for index in range(len(self)))

    @property
    def dtype(self) -> DType:
        """A NumPy dtype, which also equals its counterpart in `types`."""
        return self._batch.dtype

    @property
    def role(self) -> Any:
        """The role of a mask, of boxes or of their labels; otherwise None."""
        return self._batch.role

    @property
    def epoch(self) -> int:
        return self._samples.epoch

    @property
    def positions(self) -> Array:
        """Each sample's place in the epoch's order, counted over all shards."""
        return self._samples.positions.copy()

    @property
    def indices(self) -> Array:
        """Each sample's place in the reader's data set."""
        return self._samples.indices.copy()

    @property
    def padded(self) -> Array:
        """True for the samples with which `last_batch="pad"` or "wrap" fills a batch."""
        return self._samples.padded.copy()

    @property
    def sources(self) -> list[str]:
        """Where each sample came from: its path, if it has one."""
        samples = self._samples
        return list(map(self._describe, samples.positions.tolist(), samples.indices.tolist()))

    def shape(self) -> list[tuple[int, ...]]:
        return [tuple(shape) for shape in self._batch.shapes.tolist()]

    def layout(self) -> str:
        return self._batch.layout

    def set_layout(self, layout: str | None) -> None:
        self._batch = replace(self._batch, layout=_checked_layout(layout, self._batch.ndim))

    @property
    def ndim(self) -> _Rank:
        """`ndim()` is the number of a sample's axes."""
        return _rank(self._batch.ndim + 1, self._batch.ndim)

    def reinterpret(self, new_type: Any) -> None:
        """Take the same bytes for elements of another type of the same size."""
        self._batch = replace(self._batch, dtype=_of_same_size(self.dtype, new_type))
        self._is_reinterpreted = True

    def _typed(self, array: Any) -> Any:
        return array.view(self.dtype) if self._is_reinterpreted else array

    def _pieces(self) -> list[Any]:
        return [self.at(index) for index in range(len(self))]

    def is_dense_tensor(self) -> bool:
        """Whether all samples have one shape, so that the batch is one array."""
        return self._batch.is_uniform

    def at(self, index: int) -> Any:
        """View one sample as an array of this batch's device."""
        return self._typed(self._storage.sample(self._place(index)))

    def as_array(self) -> Any:
        """View a batch whose samples have one shape as one array of its device."""
        self._require_dense()
        return self._typed(self._storage.array())

    def _require_dense(self) -> None:
        if not self.is_dense_tensor():
            raise ValueError(
                "the samples differ in shape, so they do not form one array; "
                "take them one by one with at(i), or resize or crop them in the graph"
            )

    def _export(self, index: int | None = None) -> Any:
        if isinstance(self._storage, Batch) or self._is_reinterpreted:
            return self.as_array() if index is None else self.at(index)
        if index is None:
            self._require_dense()
        return self._storage.export(index)

    def _array(self) -> Any:
        return self.as_array()

    def as_tensor(self) -> Tensor:
        self._require_dense()
        return Tensor(self, None)

    def as_reshaped_tensor(self, shape: Sequence[int]) -> Tensor:
        tensor = self.as_tensor()
        tensor._change(self.as_array().reshape(shape).shape, self.dtype, "")
        return tensor

    def as_cpu(self) -> TensorList:
        """Return the batch on the host: itself, or a copy of a GPU batch."""
        if isinstance(self._storage, Batch):
            return self
        batch = replace(self._storage.to_host(), dtype=self.dtype, layout=self.layout())
        return TensorList(batch, self._samples, self._describe)


class Tensor(_Exported):
    """One sample of a batch, or a whole batch as one tensor."""

    def __init__(self, batch: TensorList, index: int | None):
        self._list = batch
        self._index = index
        self.device = batch.device
        self.dtype = batch.dtype
        self._changed: tuple[tuple[int, ...], str] | None = None
        """Its shape and layout, once it has been changed apart from its batch."""

    def _change(self, shape: Sequence[int], dtype: DType, layout: str) -> None:
        self._changed, self.dtype = (tuple(shape), layout), dtype

    def _array(self) -> Any:
        array = self._list.as_array() if self._index is None else self._list.at(self._index)
        return array.view(self.dtype).reshape(self._changed[0]) if self._changed else array

    def _export(self) -> Any:
        return self._array() if self._changed else self._list._export(self._index)

    def shape(self) -> list[int]:
        return list(self._array().shape)

    @property
    def ndim(self) -> _Rank:
        """`ndim()` is the number of its axes."""
        count = len(self.shape())
        return _rank(count, count)

    def layout(self) -> str:
        if self._changed:
            return self._changed[1]
        layout = self._list.layout()
        return f"N{layout}" if layout and self._index is None else layout

    def set_layout(self, layout: str | None) -> None:
        self._change(self.shape(), self.dtype, _checked_layout(layout, self.ndim))

    def reinterpret(self, new_type: Any) -> None:
        """Take the same bytes for elements of another type of the same size."""
        self._change(self.shape(), _of_same_size(self.dtype, new_type), self.layout())

    def squeeze(self, dim: int | None = None) -> bool:
        """Remove the axes of extent 1, or only the axis `dim`. Return whether any was removed."""
        shape, layout = self.shape(), self.layout()
        axes = range(len(shape))
        if dim is not None and not -len(shape) <= dim < len(shape):
            raise IndexError(f"the axis {dim} is out of range for the shape {shape}")
        kept = [at for at in axes if shape[at] != 1 or (dim is not None and at != axes[dim])]
        layout = layout and "".join(layout[at] for at in kept)
        self._change([shape[at] for at in kept], self.dtype, layout)
        return len(kept) < len(shape)

    def source_info(self) -> str:
        if self._index is None:
            return ""
        return self._list.sources[self._index]

    def get_property(self, name: str) -> str | None:
        """Return its "layout" or its "source_info", or None if it has no such property."""
        methods = {"layout": self.layout, "source_info": self.source_info}
        return (methods[name]() or None) if name in methods else None

    def as_cpu(self) -> Tensor:
        tensor = copy.copy(self)
        tensor._list, tensor.device = self._list.as_cpu(), "cpu"
        return tensor
