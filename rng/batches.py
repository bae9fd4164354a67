"""Reorders the samples of a batch. These operators see the batch, so its size matters to them."""

import functools

import numpy as np

from dalliance.kernels.batch import Batch
from dalliance.kernels.expr import I32, U64
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.rng.stream import kernel_stream, stream_values


@functools.cache
def _ticket_kernel() -> Kernel:
    kernel = Kernel("batch_permutation", vectorize=False)
    kernel.buffer("tickets", U64)[0] = kernel_stream(kernel).bits64()
    return kernel


class BatchPermutation(Operator, kind="batch_permutation"):
    """Give each sample the int32 index of a sample in its batch, for `permute_batch`.

    Args:
        allow_repetitions: Draw each index on its own, so that some repeat and others are left out.
        no_fixed_points: No sample gets its own index, unless it is alone in its batch.
    """

    allow_repetitions: bool = False
    no_fixed_points: bool = False
    seed: int | None = None

    host_only = True
    mixes_samples = True

    def run(self, ctx: Context) -> Batch:
        drawn, count = ctx.empty((), U64), ctx.count
        ctx.launch(_ticket_kernel(), 1, 1, tickets=drawn, **stream_values(ctx))
        tickets = ctx.read(drawn).array()
        avoids = self.no_fixed_points and count > 1
        if self.allow_repetitions:
            indices = (tickets % (count - avoids)).astype(I32)
            if avoids:
                indices += indices >= np.arange(count)
            return Batch.from_array(indices)
        order = tickets.argsort(kind="stable").astype(I32)
        if avoids:  # one cycle through all samples
            order = np.roll(order, -1)[order.argsort()]
        return Batch.from_array(order)


class PermuteBatch(Operator, kind="permute_batch"):
    """Reorder a batch: sample i of the result is sample `indices[i]` of the input.

    Args:
        indices: A node with one index for each sample, such as `batch_permutation` gives, or a
            list as long as the batch. Indices may repeat.
    """

    indices: Arg = arg(min=0, integer=True)

    mixes_samples = True

    def run(self, ctx: Context, x: Batch) -> Batch:
        indices = ctx.arg("indices").reshape(-1)
        if len(indices) != ctx.count:
            raise ValueError(
                f"indices must have one value for each of the batch's {ctx.count} samples, "
                f"not {len(indices)} in all"
            )
        if indices.max() >= ctx.count:
            raise ValueError(
                f"indices must be below the batch's size, {ctx.count}, not {indices.max()}"
            )
        return x.take(indices.astype(np.intp))
