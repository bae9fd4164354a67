"""Compiles CUDA C with NVRTC, which needs neither a GPU nor a driver."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dalliance.kernels.cache import COMPILE_LOCK, cached, digest
from dalliance.kernels.cuda.render import render
from dalliance.kernels.kernel import Kernel

OPTIONS = ("--std=c++17", "--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true")
"""IEEE 754 arithmetic, step by step. CuPy's own compile step would flush subnormals to zero."""

INSTALL = "install dalliance[cuda13], or dalliance[cuda12] for a driver older than 580"


def nvrtc() -> Any:
    from cupy.cuda import nvrtc

    try:
        nvrtc.getVersion()
    except (OSError, RuntimeError) as error:
        raise RuntimeError(f"the GPU needs NVRTC, which did not load; {INSTALL}") from error
    return nvrtc


@contextmanager
def program(source: str, architecture: int, *options: str) -> Iterator[int]:
    """Compile for an architecture such as 90, and give NVRTC's handle of the result."""
    library = nvrtc()
    if architecture not in library.getSupportedArchs():
        raise RuntimeError(
            "NVRTC {}.{} cannot compile for this GPU, ".format(*library.getVersion())
            + f"sm_{architecture}; a GPU before sm_75 needs dalliance[cuda12], and a new one the "
            "latest nvidia-cuda-nvrtc"
        )
    handle = library.createProgram(source, "kernel.cu", (), ())
    try:
        try:
            target = f"--gpu-architecture=sm_{architecture}"
            library.compileProgram(handle, (*OPTIONS, target, *options))
        except library.NVRTCError as error:
            raise RuntimeError(f"NVRTC failed:\n{library.getProgramLog(handle)}") from error
        yield handle
    finally:
        library.destroyProgram(handle)


def cubin(kernel: Kernel, architecture: int) -> bytes:
    """Return a kernel's machine code, through the kernel cache."""

    def build() -> bytes:
        with program(source, architecture) as handle:
            return bytes(nvrtc().getCUBIN(handle))

    source = render(kernel)
    # NVRTC's first call loads two libraries, and a thread that overtook it would find only one.
    with COMPILE_LOCK:
        name = digest(source, str(architecture), str(nvrtc().getVersion()), *OPTIONS)
        return cached(f"k{name}.cubin", build)
