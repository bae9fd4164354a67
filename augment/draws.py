"""A few uniform numbers for each sample, on the host, from which an operator plans its work."""

import functools

import numpy as np

from dalliance.kernels.batch import Array, Batch
from dalliance.kernels.expr import U32
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.context import Context
from dalliance.rng.stream import kernel_stream, stream_values


@functools.cache
def _words_kernel() -> Kernel:
    kernel = Kernel("random_words", vectorize=False)
    kernel.buffer("words", U32)[kernel.column] = kernel_stream(kernel, kernel.column).bits()
    return kernel


def uniform_draws(ctx: Context, count: int) -> Array:
    """Return `word / 2**32` of draw 0 at the elements 0 to `count - 1`: a row for each element."""
    words = np.empty((ctx.count, count), U32)
    values = stream_values(ctx) | {"words": Batch.from_array(words)}
    ctx.launch_on_host(_words_kernel(), count, **values)
    ctx.read(values["words"])
    return words.T * 2.0**-32
