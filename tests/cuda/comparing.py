"""Compares results bit for bit, and launches single kernels on both back ends."""

import itertools
from dataclasses import replace

import numpy as np

from dalliance.kernels.batch import Batch, array_at
from dalliance.kernels.cpu.queue import HostQueue
from dalliance.kernels.cuda.device import open_device
from dalliance.kernels.memory import Pool
from dalliance.kernels.queue import pack
from dalliance.pipeline.operators.errors import BadFileError


def assert_same_bits(found, wanted, what=""):
    """Zeros must agree in sign. A NaN equals any NaN: processors give them different payloads."""
    assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape), what
    bits = f"u{found.dtype.itemsize}"
    differs = (found.view(bits) != wanted.view(bits)) & ~((found != found) & (wanted != wanted))
    assert not differs.any(), (
        f"{what}: {differs.sum()} of {differs.size} differ, first at {np.argwhere(differs)[0]}: "
        f"{found[differs][0]!r} and {wanted[differs][0]!r}"
    )


def assert_same_outputs(found, wanted):
    for number, (output, model) in enumerate(zip(found, wanted, strict=True)):
        output = output.as_cpu()
        assert (output.layout(), len(output)) == (model.layout(), len(model))
        for index in range(len(model)):
            assert_same_bits(output.at(index), model.at(index), f"output {number}, sample {index}")


def _shrunk(sample, extent):
    """Cut the leading axes to `extent`, but leave a picture its channels."""
    return np.array(sample[(slice(extent),) * min(sample.ndim, 2)])


def variants(data):
    """Return a case's inputs as dense batches, and then with tiny and with empty samples."""
    if not data or not all(isinstance(x, np.ndarray | np.generic) for each in data for x in each):
        return []
    dense = [[np.copy(samples[0]) for _ in samples] for samples in data]
    return [dense] + [
        [list(map(_shrunk, samples, itertools.cycle(extents))) for samples in data]
        for extents in ([1, 3, 0], [1], [0])
    ]


REFUSALS = ValueError, IndexError, BadFileError
"""What an operator may raise for tiny or empty samples."""


def uploaded(queue, batch):
    offsets, total = pack(len(batch), batch.sizes * batch.dtype.itemsize)
    staging = queue.stage(total)
    for at, offset in enumerate(offsets.tolist()):
        array_at(staging.address + offset, batch.shape(at), batch.dtype)[...] = batch.sample(at)
    addresses = offsets + staging.address + staging.shift
    return replace(batch, addresses=addresses, owners=(staging.mirror,), device="gpu")


def launched(device, kernel, rows, columns, **values):
    """Run a kernel on copies of lists of samples. Return, by name, the lists that it writes."""
    queue = HostQueue(Pool()) if device == "cpu" else open_device(0).queue()
    for name, value in values.items():
        if isinstance(value, list):
            batch = Batch.from_samples([sample.copy() for sample in value])
            values[name] = batch if device == "cpu" else uploaded(queue, batch)
    queue.launch(kernel, len(batch), rows, columns, values)
    written = {store.buffer.name: values[store.buffer.name] for store in kernel.stores}
    if device != "cpu":
        written = {name: queue.download(batch) for name, batch in written.items()}
    return {name: [batch.sample(i) for i in range(len(batch))] for name, batch in written.items()}


def on_both(kernel, rows, columns, **values):
    """Return what a kernel writes on the GPU, having checked that the CPU writes the same."""
    found, wanted = (launched(each, kernel, rows, columns, **values) for each in ("gpu", "cpu"))
    for name in wanted:
        for sample, model in zip(found[name], wanted[name], strict=True):
            assert_same_bits(sample, model, name)
    return found
