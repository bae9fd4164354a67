"""Builds the CUDA source of kernels with g++, and runs it on the host."""

import ctypes
import functools
import platform
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from dalliance.kernels.cache import cached, digest
from dalliance.kernels.cuda.primitives import PRELUDE
from dalliance.kernels.cuda.render import TEAM, render_function

_HERE = Path(__file__).parent
_FLAGS = ["-std=c++17", "-O1", "-fPIC", "-shared", "-ffp-contract=off", "-fno-math-errno"]
_FLAGS += ["-mfma", "-msse4.1"] if platform.machine() == "x86_64" else []
# The kernel flavour of AddressSanitizer has no run-time library: it calls launcher.cpp instead.
_CHECKS = [
    "-fsanitize=kernel-address,alignment,signed-integer-overflow,integer-divide-by-zero",
    "--param=asan-instrumentation-with-call-threshold=0",
    "--param=asan-stack=0",
    "--param=asan-globals=0",
]
_FAULTS = {
    1: "read outside its sample's buffers",
    2: "wrote outside its sample's output buffers",
    3: "made a misaligned access",
    4: "overflowed a signed integer or divided by zero",
}
_functions = {}


class KernelFault(AssertionError):
    """What would be undefined on a GPU."""


def _library(source, flags):
    with tempfile.TemporaryDirectory() as folder:
        name = digest(source, *flags) + ".so"
        path = Path(folder, name)

        def build():
            command = ["g++", *flags, "-pipe", "-x", "c++", "-", "-o", str(path)]
            done = subprocess.run(command, input=source, text=True, capture_output=True)
            assert done.returncode == 0, done.stderr
            return path.read_bytes()

        path.write_bytes(cached(name, build))
        return ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)


@functools.cache
def _launcher():
    launch = _library((_HERE / "launcher.cpp").read_text(), _FLAGS).launch
    launch.argtypes = [ctypes.c_int64] * 8
    return launch


def source_of(kernel):
    """Return a name that is the same for equal code, and the kernel's CUDA C under that name."""
    if "source" not in kernel.compiled:
        name = "k" + digest(render_function(kernel))
        kernel.compiled["source"] = name, render_function(kernel, name)
    return kernel.compiled["source"]


def build(kernels):
    """Compile, in one run of g++, those of the kernels that are new."""
    sources = {name: text for name, text in map(source_of, kernels) if name not in _functions}
    if sources:
        _launcher()
        text = "\n".join([(_HERE / "shim.h").read_text(), PRELUDE, *sorted(sources.values())])
        library = _library(text, _FLAGS + _CHECKS)
        for name in sources:
            _functions[name] = ctypes.cast(library[name], ctypes.c_void_p).value


def memory_at(address, count, dtype=np.uint8):
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer((ctypes.c_char * size).from_address(address), dtype)


def run(kernel, grid, threads, table_address, blocks_address, require_on_device, rng):
    """Run the thread blocks in shuffled order, with every load and store checked."""
    count = -(-grid // TEAM)
    require_on_device(np.array([blocks_address]), 24 * count)
    samples = memory_at(blocks_address, 3 * count, np.int64)[::3]
    rows = int(samples.max()) + 1
    require_on_device(np.array([table_address]), 8 * rows * kernel.width)
    table = memory_at(table_address, rows * kernel.width, np.int64).reshape(rows, -1)
    allowed = np.zeros((rows, len(kernel.buffers) + 2, 3), np.int64)
    written = {store.buffer for store in kernel.stores}
    for place, buffer in enumerate(kernel.buffers):
        starts, sizes = table[:, buffer.slot], table[:, buffer.slot + 1] * buffer.dtype.itemsize
        require_on_device(starts, sizes)
        allowed[:, place] = np.stack([starts, sizes, np.full(rows, buffer in written)], axis=1)
    allowed[:, -2, 0] = table_address + 8 * kernel.width * np.arange(rows)
    allowed[:, -2, 1] = 8 * kernel.width
    allowed[:, -1, :2] = blocks_address, 24 * count
    order = rng.permutation(np.stack([np.arange(grid), samples.repeat(TEAM)[:grid]], axis=1))
    fault = _launcher()(
        _functions[source_of(kernel)[0]],
        *(table_address, blocks_address, order.ctypes.data, grid, threads),
        *(allowed.ctypes.data, allowed.shape[1]),
    )
    if fault:
        raise KernelFault(f"the kernel {kernel.name} {_FAULTS[fault]}")
