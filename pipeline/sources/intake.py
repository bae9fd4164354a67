"""Turns the arrays that users hand over into batches."""

from collections.abc import Callable, Sequence, Sized
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, Batch
from dalliance.pipeline.sources.tensors import TensorList
from dalliance.pipeline.sources.untyped import is_untyped

_SMALL = 1 << 13  # bytes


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
    if array.dtype == object and hasattr(value, "__dlpack__"):
        array = np.from_dlpack(value)
    return array.copy() if copy else array


def _on_gpu(value: Any) -> bool:
    return hasattr(value, "__cuda_array_interface__")


def kept_sample(value: Any, *, copy: bool) -> Any:
    """Return one sample, of either device, in a form that `as_batch` takes in a list."""
    if isinstance(value, list | tuple) and is_untyped(value):  # its dtype is settled later
        return np.array(value).tolist()
    return as_batch([value], copy=copy) if _on_gpu(value) else as_sample(value, copy=copy)


def is_empty(data: Any) -> bool:
    """Whether a batch has no sample."""
    return isinstance(data, Sized) and getattr(data, "ndim", 1) > 0 and not len(data)


def fitted_layouts(wanted: list[str], ranks: list[int], for_all: bool) -> list[str]:
    """Return each output's layout. One given `for_all` goes to those with that many axes."""
    if not any(wanted):
        return wanted
    pairs = zip(wanted, ranks, strict=True)
    layouts = [layout if len(layout) == rank else "" for layout, rank in pairs]
    if layouts != wanted and not (for_all and any(layouts)):
        given = wanted[0] if for_all else wanted
        raise ValueError(f"the layout {given!r} does not fit samples with {ranks} axes")
    return layouts


def _gathered(samples: Sequence[Any], layout: str, copy: bool) -> Batch:
    arrays = [each if type(each) is np.ndarray else as_sample(each, copy=False) for each in samples]
    first = arrays[0]
    # Copying a small sample costs less than finding its address.
    if first.nbytes <= _SMALL and len({(array.shape, array.dtype) for array in arrays}) == 1:
        return Batch.from_array(np.array(arrays), layout)
    return Batch.from_samples([array.copy() for array in arrays] if copy else arrays, layout)


def as_batch(data: Any, layout: str = "", *, copy: bool = True) -> Batch:
    """Return a list of samples, or an array whose first axis is the sample, as a batch."""
    if type(data) is np.ndarray and data.ndim and len(data) and not layout:  # the usual case
        return Batch.from_array(data.copy() if copy else data)
    if isinstance(data, TensorList):
        layout = layout or data.layout()
        dense = data.is_dense_tensor()
        data = data.as_array() if dense else [data.at(index) for index in range(len(data))]
    is_list = isinstance(data, list | tuple)
    if not is_list and not _on_gpu(data):
        given, data = data, as_sample(data, copy=False)
        if data.ndim == 0 or isinstance(given, bytes | bytearray):
            raise TypeError(
                "a batch must be a list of samples or an array whose first axis is the sample, "
                f"not {type(given).__name__}; a source of single samples needs batch=False"
            )
    if isinstance(data, list | tuple | np.ndarray) and not len(data):
        raise ValueError("a batch must have at least one sample")
    if is_list and Batch in set(map(type, data)):
        batch = Batch.concatenate([v if type(v) is Batch else as_batch([v]) for v in data])
    elif _on_gpu(data[0] if is_list else data):
        from dalliance.kernels.cuda.intake import import_batch

        batch = import_batch(data, layout, copy=copy)
    elif is_list:
        batch = _gathered(data, layout, copy)
    else:
        batch = Batch.from_array(as_sample(data, copy=copy), layout)
    if layout and len(layout) != batch.ndim:
        raise ValueError(f"the layout {layout!r} does not fit samples of shape {batch.shape(0)}")
    return batch
