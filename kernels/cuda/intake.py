"""Makes batches of other libraries' device arrays."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dalliance.kernels.batch import ELEMENT_TYPES, Batch, as_extent, checked_size, require_alike
from dalliance.kernels.cuda.driver import adopt, current_device, device_of


@dataclass(frozen=True, eq=False)
class Foreign:
    """Owns a batch in memory that is not the pipeline's. It may be read after `event`."""

    arrays: list[Any]
    event: Any
    device_id: int


def device_for(batches: Iterable[Batch]) -> int:
    """Return the GPU of the first imported batch, or else the calling thread's."""
    found = [each for batch in batches for each in batch.owners if isinstance(each, Foreign)]
    return found[0].device_id if found else current_device()


def import_batch(data: Any, layout: str, *, copy: bool) -> Batch:
    """Return a list of device arrays, or one whose first axis is the sample, as a batch."""
    is_list = isinstance(data, list | tuple)
    given = data if is_list else [data]
    if not all(hasattr(each, "__cuda_array_interface__") for each in given):
        raise ValueError("the samples of a batch must all be on the GPU, or all on the host")
    device_id, *others = sorted(set(map(device_of, given)))
    if others:
        raise ValueError(f"the samples of a batch are on GPU {device_id} and on GPU {others[0]}")
    arrays, event = adopt(given, device_id, copy)
    require_alike({(array.dtype, array.ndim, layout, "gpu") for array in arrays})
    dtype = arrays[0].dtype
    if dtype not in ELEMENT_TYPES:
        raise TypeError(f"samples must be arrays of booleans, integers or floats, not of {dtype}")
    addresses = np.array([array.data.ptr for array in arrays], np.int64)
    if (addresses % dtype.itemsize).any():
        raise ValueError(f"a {dtype} array on the GPU must start at a multiple of {dtype.itemsize}")
    if is_list:
        extents = tuple(map(as_extent, np.array([array.shape for array in arrays], np.int64).T))
        checked_size(extents)
    else:
        if not arrays[0].ndim or not arrays[0].shape[0]:
            raise ValueError("a batch needs a first axis with at least one sample")
        extents = arrays[0].shape[1:]
        stride = checked_size(extents) * dtype.itemsize
        addresses = addresses + stride * np.arange(arrays[0].shape[0])
    return Batch(addresses, extents, dtype, (Foreign(arrays, event, device_id),), layout, "gpu")
