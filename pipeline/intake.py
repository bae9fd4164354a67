"""Turns the arrays that users hand over into batches."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, Batch
from dalliance.pipeline.tensors import TensorList


def call_user(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a user's function on a worker. Its StopIteration would pass for the end of an epoch."""
    try:
        return function(*args, **kwargs)
    except StopIteration as error:
        raise RuntimeError("StopIteration ends an epoch only in external_source") from error


def as_sample(value: Any, *, copy: bool) -> Array:
    """Return one sample as an array. Bytes become uint8, as a file's contents do."""
    if isinstance(value, bytes | bytearray):
        value = np.frombuffer(value, np.uint8)
    array = np.asarray(value)
    return array.copy() if copy else array


def _on_gpu(value: Any) -> bool:
    return hasattr(value, "__cuda_array_interface__")


def as_batch(data: Any, layout: str = "", *, copy: bool = True) -> Batch:
    """Return a list of samples, or an array whose first axis is the sample, as a batch."""
    if isinstance(data, TensorList):
        layout = layout or data.layout()
        data = [data.at(index) for index in range(len(data))]
    is_list = isinstance(data, list | tuple)
    if not is_list and not _on_gpu(data) and np.ndim(data) == 0:
        raise TypeError(
            "a batch must be a list of samples or an array whose first axis is the sample, "
            f"not {type(data).__name__}; for single samples use batch=False"
        )
    if not len(data):
        raise ValueError("a batch must have at least one sample")
    if _on_gpu(data[0] if is_list else data):
        from dalliance.kernels.cuda.device import import_batch

        batch = import_batch(data, layout, copy=copy)
    elif is_list:
        batch = Batch.from_samples([as_sample(each, copy=copy) for each in data], layout)
    else:
        batch = Batch.from_array(as_sample(data, copy=copy), layout)
    if layout and len(layout) != batch.ndim:
        raise ValueError(f"the layout {layout!r} does not fit samples of shape {batch.shape(0)}")
    return batch
