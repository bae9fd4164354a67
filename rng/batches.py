"""Reorders the samples of a batch. These operators see the batch, so its size matters to them."""

import functools

import numpy as np

from dalliance.kernels.batch import Array, Batch
from dalliance.kernels.expr import I32, U64
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample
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

    def run(self, ctx: Context) -> Sample:
        ticket = ctx.empty((), U64)
        ctx.launch(_ticket_kernel(), 1, 1, tickets=ticket, **stream_values(ctx))
        index: Sample = ctx.across(self._indices, ticket)
        return index

    def _indices(self, drawn: Batch) -> Batch:
        tickets, count = drawn.array(), len(drawn)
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

    role_rules = Rules(Rule.MOVED)
    mixes_samples = True

    def run(self, ctx: Context, x: Sample) -> Sample:
        result: Sample = ctx.across(self._reordered, x, ctx.arg_sample("indices"))
        return result

    def _reordered(self, batch: Batch, given: Batch) -> Batch:
        is_constant, count = isinstance(self.indices, np.ndarray), len(batch)
        indices: Array = (self.indices if is_constant else given.array()).reshape(-1)
        if len(indices) != count:
            raise ValueError(
                f"indices must have one value for each of the batch's {count} samples, "
                f"not {len(indices)} in all"
            )
        if indices.max() >= count:
            raise ValueError(
                f"indices must be below the batch's size, {count}, not {indices.max()}"
            )
        return batch.take(indices.astype(np.intp))
