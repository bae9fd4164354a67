"""The kernel that copies samples."""

import functools

from dalliance.kernels.batch import DType
from dalliance.kernels.kernel import Kernel


@functools.cache
def copy_kernel(dtype: DType, target_type: DType | None = None) -> Kernel:
    """With a `target_type`, the elements are converted."""
    kernel = Kernel("copy")
    value = kernel.buffer("source", dtype)[kernel.column]
    kernel.buffer("target", dtype if target_type is None else target_type)[kernel.column] = value
    return kernel
