"""The CPU's own uint8 routines give the bits of the traced kernels, which a GPU runs."""

import functools

import numpy as np
import pytest

from dalliance import fn, types
from dalliance.augment.resampling import fast_blur, fast_resize, separable, simd
from dalliance.kernels.cpu import jit
from dalliance.kernels.plan.numbers import size_of
from dalliance.pipeline.execution.step_context import StepContext
from dalliance.pipeline.function import as_function
from dalliance.pipeline.operators.operator import Operator
from tests.running import make, pictures
from tests.systems import fenced


@pytest.fixture(params=["native", "portable"])
def routines(request, monkeypatch):
    """Also build the routines at the width, and with the IR, of processors without AVX-512."""
    if request.param == "portable":
        if jit.vector_lanes() == 16:
            pytest.skip("that is this processor's own width")
        monkeypatch.setattr(simd, "vector_bytes", lambda: 32)
        uncached = fast_resize._routine.__wrapped__
        monkeypatch.setattr(fast_resize, "_routine", functools.cache(uncached))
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


def resizes(x, size, start, end, kind):
    region = {"roi_start": start, "roi_end": end, "roi_relative": True}
    return [
        fn.resize(x, size=size, interp_type=kind),
        fn.resize(x, size=size, interp_type=kind, antialias=False, **region),
        fn.resize(x, size=size, interp_type=types.INTERP_NN, **region),
    ]


def resize_arguments(rng):
    corners = [list(each) for each in rng.uniform(-0.2, 1.2, (2, 60, 2))]
    return list(random_sizes(rng, 60)), *corners, list(rng.integers(0, 6, 60))


@pytest.mark.parametrize(("channels", "layout"), FORMS)
def test_resize(monkeypatch, routines, channels, layout):
    rng = np.random.default_rng(channels)
    arguments = resize_arguments(rng)
    data = random_pictures(rng, channels, layout)
    assert_same_bits(monkeypatch, "resample_bytes", resizes, data, *arguments, layout=layout)


@pytest.mark.parametrize(("channels", "layout"), [(3, "HWC"), (5, "HWC"), (3, "CHW")])
def test_blur(monkeypatch, routines, channels, layout):
    rng = np.random.default_rng(channels)

    def graph(x, sigma):
        return fn.gaussian_blur(x, sigma=sigma), fn.gaussian_blur(x, sigma=1, window_size=(1, 3))

    sigmas = list(np.exp(rng.uniform(-2, 2.5, (60, 2))))
    data = random_pictures(rng, channels, layout)
    assert_same_bits(monkeypatch, "blur_bytes", graph, data, sigmas, layout=layout)


def guarded(nbytes, at_end):
    """Return bytes that start, or end, at a page whose use kills the process."""
    pages = fenced(int(nbytes))
    return pages[(len(pages) - nbytes) * at_end :][:nbytes]


@pytest.mark.parametrize("at_end", [False, True])
def test_the_routines_stay_between_guard_pages(monkeypatch, routines, at_end):
    def allocate(ctx, shape, dtype, layout="", index=0, on_host=False):
        memory = ctx.python(guarded, size_of(shape) * dtype.itemsize, at_end)
        return memory.view(0, shape, layout, dtype)

    monkeypatch.setattr(StepContext, "empty", allocate)
    monkeypatch.setattr(StepContext, "output", allocate)
    rng = np.random.default_rng(0)
    data = [guarded(h * w * 3, at_end).reshape(h, w, 3) for h, w in random_sizes(rng, 30).tolist()]
    for each in data:
        each[:] = 77

    def graph(x, *arguments):
        return [*resizes(x, *arguments), fn.gaussian_blur(x, sigma=arguments[0] / 30)]

    pipe = make(graph, data, *resize_arguments(rng), batch_size=1)
    assert [(each.at(0) == 77).all() for batch in pipe for each in batch] == [True] * 120
    assert "resample_bytes" in pipe.explain() and "blur_bytes" in pipe.explain()


def test_bounds_checks_cover_the_routines(monkeypatch):
    def read_past(code):
        (code.batch() + code.number()).load(np.dtype(np.uint8), 16)

    monkeypatch.setattr(simd, "BOUNDS_CHECKED", True)
    routine = simd.Routine("read_past", read_past)

    class ReadPast(Operator):
        offset: int

        def run(self, ctx, x):
            ctx.call(routine, x, self.offset)
            return x

    data = np.zeros((1, 20), np.uint8)
    as_function(ReadPast)(data, offset=4)
    for offset in (5, -1):
        with pytest.raises(IndexError, match="read_past"):
            as_function(ReadPast)(data, offset=offset)
