"""The kernel that copies samples."""

import functools

from dalliance.kernels.batch import DType
from dalliance.kernels.kernel import Kernel


@functools.cache
def copy_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("copy")
    kernel.buffer("target", dtype)[kernel.column] = kernel.buffer("source", dtype)[kernel.column]
    return kernel
