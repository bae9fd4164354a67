"""The batches that users receive, with the methods of DALI's TensorList and Tensor."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from dalliance.kernels.batch import Array, Batch, DType
from dalliance.kernels.queue import Published
from dalliance.pipeline.sources.samples import Samples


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
        """True for the repeats that `last_batch="pad"` adds."""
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

    def is_dense_tensor(self) -> bool:
        """Whether all samples have one shape, so that the batch is one array."""
        return self._batch.is_uniform

    def at(self, index: int) -> Any:
        """View one sample as an array of this batch's device."""
        return self._storage.sample(self._place(index))

    def as_array(self) -> Any:
        """View a batch whose samples have one shape as one array of its device."""
        self._require_dense()
        return self._storage.array()

    def _require_dense(self) -> None:
        if not self.is_dense_tensor():
            raise ValueError(
                "the samples differ in shape, so they do not form one array; "
                "take them one by one with at(i), or resize or crop them in the graph"
            )

    def _export(self, index: int | None = None) -> Any:
        if isinstance(self._storage, Batch):
            return self.as_array() if index is None else self.at(index)
        if index is None:
            self._require_dense()
        return self._storage.export(index)

    def _array(self) -> Any:
        return self.as_array()

    def as_tensor(self) -> Tensor:
        self._require_dense()
        return Tensor(self, None)

    def as_cpu(self) -> TensorList:
        """Return the batch on the host: itself, or a copy of a GPU batch."""
        if isinstance(self._storage, Batch):
            return self
        return TensorList(self._storage.to_host(), self._samples, self._describe)


class Tensor(_Exported):
    """One sample of a batch, or a whole batch as one tensor."""

    def __init__(self, batch: TensorList, index: int | None):
        self._list = batch
        self._index = index
        self.device = batch.device
        self.dtype = batch.dtype

    def _array(self) -> Any:
        return self._list.as_array() if self._index is None else self._list.at(self._index)

    def _export(self) -> Any:
        return self._list._export(self._index)

    def shape(self) -> list[int]:
        return list(self._array().shape)

    def layout(self) -> str:
        layout = self._list.layout()
        return f"N{layout}" if layout and self._index is None else layout

    def source_info(self) -> str:
        return "" if self._index is None else self._list.sources[self._index]

    def as_cpu(self) -> Tensor:
        return Tensor(self._list.as_cpu(), self._index)
