"""Runs a traced function over NumPy arrays, without a pipeline."""

import numpy as np

from dalliance.kernels.batch import Batch
from dalliance.kernels.cpu.queue import HostQueue
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.memory import Pool


def launch(kernel, rows, columns, **values):
    """Run a kernel on one sample. Arrays are its buffers."""
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            values[name] = Batch.from_array(value[None])
    HostQueue(Pool()).launch(kernel, 1, rows, columns, values)


def elementwise(function, *arrays):
    """Return the arrays that `function` gives, a list of traced values, at each element."""
    kernel = Kernel("test")
    values = {f"in{place}": array for place, array in enumerate(arrays)}
    traced = function(*(kernel.buffer(k, v.dtype)[kernel.column] for k, v in values.items()))
    outputs = [np.zeros(len(arrays[0]), value.dtype) for value in traced]
    for place, (value, output) in enumerate(zip(traced, outputs, strict=True)):
        kernel.buffer(f"out{place}", value.dtype)[kernel.column] = value
        values[f"out{place}"] = output
    launch(kernel, 1, len(arrays[0]), **values)
    return outputs
