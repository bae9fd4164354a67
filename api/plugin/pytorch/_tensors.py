"""Shows batches to PyTorch, without a copy."""

import ctypes
import numbers
from typing import Any

import torch

from dalliance.pipeline.sources.tensors import TensorList

_DLPACK_CUDA = 2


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


def pinned(output: Any) -> Any:
    """Copy a tensor, or a list of them, into pinned memory. Those on a GPU stay as they are.

    The memory is PyTorch's, since only its allocator knows when an asynchronous copy has ended.
    """
    if isinstance(output, list):
        return list(map(pinned, output))
    return output.pin_memory() if output.is_cpu else output


def _stream_handle(stream: Any) -> int:
    """Return the `cudaStream_t` of any library's stream."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    if isinstance(stream, ctypes.c_void_p):
        return stream.value or 0
    for handle in (
        stream,
        *(getattr(stream, name, None) for name in ("cuda_stream", "ptr", "handle")),
    ):
        if isinstance(handle, numbers.Integral) and int(handle) >= 0:
            return int(handle)
    raise TypeError(f"cuda_stream must be a CUDA stream or its handle, not {stream!r}")


def _torch_stream(stream: Any, source: Any, target: torch.Tensor) -> Any:
    """Return a stream as PyTorch's, or None for the current one or a copy within the host."""
    if stream is None or isinstance(stream, torch.cuda.Stream):
        return stream
    handle = _stream_handle(stream)
    kind, device = source.__dlpack_device__()
    if kind != _DLPACK_CUDA:
        if not target.is_cuda:
            return None
        device = target.device.index
    if handle in (0, 1):  # both name the default stream; for 0, ExternalStream would make a new one
        return torch.cuda.default_stream(device)
    return torch.cuda.ExternalStream(handle, device)


def feed_ndarray(dali_tensor: Any, arr: torch.Tensor, cuda_stream: Any = None) -> torch.Tensor:
    """Copy a batch or a sample into `arr`, which has its shape and dtype, and return `arr`.

    `cuda_stream` is a stream of PyTorch, CuPy or another library, or a raw handle as an integer or
    a `ctypes.c_void_p`. The default is PyTorch's current stream.
    """
    with torch.cuda.stream(_torch_stream(cuda_stream, dali_tensor, arr)):
        source = torch.from_dlpack(dali_tensor)
        if (source.shape, source.dtype) != (arr.shape, arr.dtype):
            raise ValueError(
                f"arr must be a {source.dtype} tensor of shape {tuple(source.shape)}, "
                f"not a {arr.dtype} one of shape {tuple(arr.shape)}"
            )
        return arr.copy_(source)
