import numpy as np
import pytest

from dalliance.kernels.cuda import driver


@pytest.fixture(
    params=[
        pytest.param("host", marks=pytest.mark.cuda_host),
        pytest.param("hardware", marks=pytest.mark.gpu),
    ]
)
def cupy(request):
    """Run the test on the host device and on a real GPU, and give that device's CuPy."""
    return request.getfixturevalue("host_device") if request.param == "host" else driver.library()


_SPIN = """
extern "C" __global__ void spin(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
}
"""


@pytest.fixture
def stall(cupy):
    """Give a function that holds up the current stream for about a tenth of a second."""
    if not hasattr(cupy, "RawKernel"):
        return lambda: None  # the host device's streams are as slow as they may be
    spin = cupy.RawKernel(_SPIN, "spin")
    spin.compile()
    return lambda: spin((1,), (1,), (np.int64(200_000_000),))
