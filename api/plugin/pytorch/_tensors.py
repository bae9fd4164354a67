"""Shows batches to PyTorch, without a copy."""

from typing import Any

import torch

from dalliance.pipeline.sources.tensors import TensorList


class BatchSamples:
    """Which samples a batch holds. The tensors are on the CPU, with an element for each."""

    def __init__(self, batch: TensorList, count: int):
        self._batch, self._count = batch, count

    @property
    def epoch(self) -> int:
        return self._batch.epoch

    @property
    def positions(self) -> torch.Tensor:
        """Each sample's place in the epoch's order over all ranks, as `replay` takes it."""
        return torch.from_numpy(self._batch.positions[: self._count])

    @property
    def indices(self) -> torch.Tensor:
        """Each sample's place in the data set."""
        return torch.from_numpy(self._batch.indices[: self._count])

    @property
    def padded(self) -> torch.Tensor:
        """True for the repeats that fill an epoch's last batch."""
        return torch.from_numpy(self._batch.padded[: self._count])

    @property
    def sources(self) -> list[str]:
        """Where each sample came from: its path, if it has one."""
        return self._batch.sources[: self._count]


def as_torch(batch: TensorList, as_list: bool = False) -> Any:
    """Return one tensor or, if asked or the samples differ in shape, a list of them."""
    if as_list or not batch.is_dense_tensor():
        return [torch.from_dlpack(sample) for sample in batch]
    return torch.from_dlpack(batch)


def feed_ndarray(dali_tensor: Any, arr: torch.Tensor, cuda_stream: Any = None) -> torch.Tensor:
    """Copy a batch or a sample into `arr`, which has its shape and dtype, and return `arr`.

    `cuda_stream` is a `torch.cuda.Stream`; by default the current one.
    """
    with torch.cuda.stream(cuda_stream):
        source = torch.from_dlpack(dali_tensor)
        if (source.shape, source.dtype) != (arr.shape, arr.dtype):
            raise ValueError(
                f"arr must be a {source.dtype} tensor of shape {tuple(source.shape)}, "
                f"not a {arr.dtype} one of shape {tuple(arr.shape)}"
            )
        return arr.copy_(source)
