"""The CPU's own uint8 routines give the bits of the traced kernels, which a GPU runs."""

import numpy as np
import pytest

from dalliance import fn, types
from dalliance.augment.resampling import fast_blur, fast_resize, separable, simd
from dalliance.kernels.batch import Batch
from dalliance.kernels.cpu import jit
from dalliance.kernels.cpu.queue import HostQueue
from dalliance.kernels.memory import Pool
from tests.running import make, pictures


@pytest.fixture(params=["native", "portable"])
def routines(request, monkeypatch):
    """Also build the routines at the width, and with the IR, of processors without AVX-512."""
    if request.param == "portable":
        if jit.vector_lanes() == 16:
            pytest.skip("that is this processor's own width")
        monkeypatch.setattr(simd, "vector_bytes", lambda: 32)
        monkeypatch.setattr(fast_resize, "_routine", fast_resize._routine.__wrapped__)
        monkeypatch.setattr(fast_blur, "_ROUTINE", simd.Routine("blur_bytes", fast_blur._write))


def random_sizes(rng, count):
    return np.exp(rng.uniform(0, np.log(260), (count, 2))).astype(np.int32)


def assert_same_bits(monkeypatch, routine, graph, *inputs, layout):
    results = []
    for fast in (True, False):
        monkeypatch.setattr(separable, "has_fast_path", lambda ctx, fast=fast: fast)
        pipe = make(graph, *inputs, layout=[layout] + [None] * (len(inputs) - 1))
        results.append([batch.at(k) for batch in pipe.run() for k in range(len(batch))])
        assert (routine in pipe.explain()) == fast
    for ours, traced in zip(*results, strict=True):
        np.testing.assert_array_equal(ours, traced, strict=True)


def random_pictures(rng, channels, layout):
    data = pictures(channels=channels, sizes=random_sizes(rng, 60).tolist())
    # Black and white alone make the filters overshoot the most.
    data[::2] = [each // 128 * 255 for each in data[::2]]
    return data if layout == "HWC" else [each.transpose(2, 0, 1) for each in data]


FORMS = [(3, "HWC"), (4, "HWC"), (2, "HWC"), (3, "CHW")]


@pytest.mark.parametrize(("channels", "layout"), FORMS)
def test_resize(monkeypatch, routines, channels, layout):
    rng = np.random.default_rng(channels)

    def graph(x, size, start, end, kind):
        region = {"roi_start": start, "roi_end": end, "roi_relative": True}
        return [
            fn.resize(x, size=size, interp_type=kind),
            fn.resize(x, size=size, interp_type=kind, antialias=False, **region),
            fn.resize(x, size=size, interp_type=types.INTERP_NN, **region),
        ]

    corners = [list(each) for each in rng.uniform(-0.2, 1.2, (2, 60, 2))]
    arguments = list(random_sizes(rng, 60)), *corners, list(rng.integers(0, 6, 60))
    data = random_pictures(rng, channels, layout)
    assert_same_bits(monkeypatch, "resample_bytes", graph, data, *arguments, layout=layout)


@pytest.mark.parametrize(("channels", "layout"), [(3, "HWC"), (5, "HWC"), (3, "CHW")])
def test_blur(monkeypatch, routines, channels, layout):
    rng = np.random.default_rng(channels)

    def graph(x, sigma):
        return fn.gaussian_blur(x, sigma=sigma), fn.gaussian_blur(x, sigma=1, window_size=(1, 3))

    sigmas = list(np.exp(rng.uniform(-2, 2.5, (60, 2))))
    data = random_pictures(rng, channels, layout)
    assert_same_bits(monkeypatch, "blur_bytes", graph, data, sigmas, layout=layout)


def test_bounds_checks_cover_the_routines(monkeypatch):
    def read_past(code):
        (code.batch() + code.number()).load(np.dtype(np.uint8), 16)

    monkeypatch.setattr(simd, "BOUNDS_CHECKED", True)
    routine, queue = simd.Routine("read_past", read_past), HostQueue(Pool())
    batch = Batch.from_array(np.zeros((1, 20), np.uint8))
    queue.call(routine, np.arange(1), [batch, 4])
    queue.flush()
    for offset in (5, -1):
        queue.call(routine, np.arange(1), [batch, offset])
        with pytest.raises(IndexError, match="read_past"):
            queue.flush()
