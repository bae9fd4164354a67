"""The forms that kernels take on a processor with AVX2 and no AVX-512."""

import numpy as np
import pytest

from dalliance.kernels.cpu import jit
from dalliance.kernels.expr import F32, U8, U32, U64
from dalliance.kernels.kernel import Kernel
from dalliance.rng.normal import box_muller
from dalliance.rng.stream import Blocks
from tests.kernels.launching import launch

pytestmark = pytest.mark.skipif(not jit.has_avx2(), reason="the processor has no AVX2")

TRANSFORMS = {
    "words": lambda words: words,
    "repeated words": lambda words: [words[3], words[0], words[3], words[0]],
    "normals": lambda words: box_muller(*words[:2]) + box_muller(*words[2:]),
}


@pytest.fixture(autouse=True)
def _narrow_vectors(monkeypatch):
    monkeypatch.setattr(jit, "vector_lanes", lambda: 16)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("name", TRANSFORMS)
def test_staged_philox_gives_the_items_of_the_traced_one(name, count, monkeypatch):
    def draw(is_staged):
        monkeypatch.setattr(jit, "has_avx2", lambda: is_staged)
        kernel = Kernel("draws")
        blocks = Blocks(kernel.scalar("key", U64), kernel.scalar("position", U64))
        items = kernel.quad(lambda n: TRANSFORMS[name](blocks.block(n, kernel.row)), count)
        first = (kernel.row * kernel.columns + kernel.column) * count
        kernel.buffer("target", items[0].dtype).store(first, items)
        assert ("load volatile <8 x i32>" in jit.source(kernel)) == is_staged
        targets = []
        for columns in 1, 7, 95, 97, 768, 769, 5001:
            targets.append(np.zeros(2 * columns * count, items[0].dtype))
            launch(kernel, 2, columns, key=-(3**39), position=5**27, target=targets[-1])
        return np.concatenate(targets).view(U32)

    np.testing.assert_array_equal(draw(True), draw(False))


def test_floats_are_rounded_and_saturated_by_packing():
    ties = np.arange(-3, 259, dtype=F32) + np.float32(0.5)
    extremes = np.array([np.nan, np.inf, -np.inf, 2**31, -(2**32), 40_000, 70_000, -0.0], F32)
    source = np.concatenate([extremes, ties, np.nextafter(ties, np.float32(0)), extremes])
    kernel = Kernel("bytes")
    kernel.buffer("target", U8)[kernel.column] = kernel.buffer("source", F32)[kernel.column]
    assert "avx2.packuswb" in jit.source(kernel)
    target = np.zeros(len(source), U8)
    launch(kernel, 1, len(source), source=source, target=target)
    wanted = np.floor(np.nan_to_num(source.astype(float)) + 0.5).clip(0, 255)
    np.testing.assert_array_equal(target, wanted)
