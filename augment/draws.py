"""A few uniform numbers for each sample, on the host, from which an operator plans its work."""

import functools

from dalliance.kernels.expr import U32
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.rng.stream import kernel_stream, stream_values


@functools.cache
def _words_kernel() -> Kernel:
    kernel = Kernel("random_words", vectorize=False)
    kernel.buffer("words", U32)[kernel.column] = kernel_stream(kernel, kernel.column).bits()
    return kernel


def uniform_draws(ctx: Context, count: int) -> list[Number]:
    """Return `word / 2**32` of draw 0 at the elements 0 to `count - 1`."""
    words = ctx.empty((count,), U32, on_host=True)
    ctx.launch_on_host(_words_kernel(), 1, count, words=words, **stream_values(ctx))
    return [word * 2.0**-32 for word in ctx.values(words)]
