"""Several scratch buffers for the Python time of one."""

from dalliance.kernels.batch import Batch, DType, Extent, largest
from dalliance.kernels.expr import U8
from dalliance.kernels.memory import ALIGNMENT
from dalliance.pipeline.operators.context import Context


def scratch_buffers(ctx: Context, *parts: tuple[Extent, DType]) -> list[Batch]:
    """Return a flat batch for each (elements, type), as long as the chunk's largest needs."""
    starts, sizes, end = [], [largest(size) for size, _ in parts], 0
    for size, (_, dtype) in zip(sizes, parts, strict=True):
        starts.append(end)
        end += size * dtype.itemsize + ALIGNMENT - 1 & -ALIGNMENT
    whole = ctx.scratch((end,), U8)
    return [
        Batch(whole.addresses + start, (size,), dtype, whole.owners, "", whole.device)
        for start, size, (_, dtype) in zip(starts, sizes, parts, strict=True)
    ]
