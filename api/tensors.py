"""DALI's four classes of batches and tensors, for `isinstance` and to wrap arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.kernels.batch import Batch
from dalliance.pipeline.sources.intake import as_batch
from dalliance.pipeline.sources.samples import Samples
from dalliance.pipeline.sources.tensors import Tensor, TensorList

__all__ = ["TensorCPU", "TensorGPU", "TensorListCPU", "TensorListGPU"]


class _OnDevice(type):
    """A class of it stands for the objects of `kind` that are on `device`."""

    kind: type
    device: str

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, cls.kind) and vars(value)["device"] == cls.device


class _GpuArrays:
    """Presents another library's GPU arrays as a delivered batch."""

    def __init__(self, data: Any):
        from dalliance.kernels.cuda.driver import library

        self._cupy = library()
        self._samples = [self._cupy.ascontiguousarray(self._cupy.asarray(each)) for each in data]

    def array(self) -> Any:
        return self._cupy.stack(self._samples)

    def sample(self, index: int) -> Any:
        return self._samples[index]

    def export(self, index: int | None) -> Any:
        return self.array() if index is None else self.sample(index)

    def to_host(self) -> Batch:
        return Batch.from_samples([each.get() for each in self._samples])


def _wrapped(data: Any, layout: str | None, device: str) -> TensorList:
    if not layout and isinstance(data, list) and data and isinstance(data[0], Tensor):
        layout = data[0].layout()
    batch = as_batch(data, layout or "", copy=False)
    if batch.device != device:
        raise TypeError(f"the data must be on the {device.upper()}, not the {batch.device.upper()}")
    places = np.arange(len(batch))
    samples = Samples(0, places, places, places < 0)
    return TensorList(batch, samples, lambda *_: "", _GpuArrays(data) if device == "gpu" else None)


class _List(metaclass=_OnDevice):
    kind = TensorList
    device: str

    def __new__(cls, data: Any, layout: str | None = None, *_: Any, **__: Any) -> Any:
        return _wrapped(data, layout, cls.device)

    @classmethod
    def broadcast(cls, tensor: Any, num_samples: int) -> TensorList:
        """Return a batch whose samples are all this tensor."""
        return _wrapped([tensor] * num_samples, None, cls.device)

    @classmethod
    def from_dlpack_list(cls, tensors: Sequence[Any], layout: str | None = None) -> TensorList:
        return _wrapped(list(tensors), layout, cls.device)


class _One(metaclass=_OnDevice):
    kind = Tensor
    device: str

    def __new__(cls, data: Any, layout: str | None = None, *_: Any, **__: Any) -> Any:
        return _wrapped([data], layout, cls.device)[0]


class TensorListCPU(_List):
    """A batch on the host. It is made from a list of samples, or an array of them."""

    device = "cpu"


class TensorListGPU(_List):
    """A batch on the GPU. It is made from a list of samples, or an array of them."""

    device = "gpu"


class TensorCPU(_One):
    """One sample on the host."""

    device = "cpu"


class TensorGPU(_One):
    """One sample on the GPU."""

    device = "gpu"
