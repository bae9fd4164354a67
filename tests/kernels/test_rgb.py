import numpy as np
import pytest

from dalliance.kernels.cpu import jit
from dalliance.kernels.expr import I32, U8, cast, clamp
from dalliance.kernels.kernel import Kernel
from tests.kernels.launching import launch


@pytest.mark.parametrize(
    ("lanes", "avx2"), sorted({(16, False), (16, jit.has_avx2()), (jit.vector_lanes(), False)})
)
@pytest.mark.parametrize("limits", [(0, 255), (1, 255), (0, 300), None])
def test_rgb_bytes_pass_through_int32(limits, lanes, avx2, monkeypatch):
    monkeypatch.setattr(jit, "has_avx2", lambda: avx2)
    monkeypatch.setattr(jit, "vector_lanes", lambda: lanes)
    factors = [1, 3, 70_000]
    kernel = Kernel("rgb")
    pixel = kernel.buffer("source", U8).load(kernel.column * 3, 3)
    words = [(cast(value, I32) - 40) * k for value, k in zip(pixel[::-1], factors, strict=True)]
    words = [clamp(word, *limits) for word in words] if limits else words
    kernel.buffer("target", U8).store(kernel.column * 3, [cast(word, U8) for word in words])
    assert ("avx2.packuswb" in jit.source(kernel)) == (avx2 and limits == (0, 255))
    for count in 5, 32, 333:
        source = np.random.default_rng(count).integers(0, 256, (count, 3), np.uint8)
        padded = np.full((count + 8, 3), 7, np.uint8)
        target = padded[:count]
        launch(kernel, 1, count, source=source, target=target)
        wanted = (source[:, ::-1].astype(int) - 40) * factors
        np.testing.assert_array_equal(target, (wanted.clip(*limits) if limits else wanted) % 256)
        assert (padded[count:] == 7).all()
