import inspect
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dalliance
from dalliance import Pipeline, fn, pipeline_def, types
from tests.running import make, pictures, run


def test_an_operator_of_another_type_changes_no_draws():
    plain = run(lambda: [fn.random.normal(), fn.random.normal()])
    longer = run(lambda: [fn.random.normal(), fn.random.coin_flip(), fn.random.normal()])
    assert plain == longer[::2]
    assert len({float(value) for output in plain for value in output}) == 8


def test_a_name_pins_draws_and_a_seed_shares_them():
    alone = run(lambda: fn.random.normal(name="a"))
    assert run(lambda: [fn.random.normal(), fn.random.normal(name="a")])[1] == alone
    first, second = run(lambda: [fn.random.normal(seed=5), fn.random.normal(seed=5)])
    assert first == second == run(lambda: fn.random.normal(seed=5), seed=99)
    with pytest.raises(ValueError, match="both named 'a'"):
        make(lambda: [fn.random.normal(name="a"), fn.random.coin_flip(name="a")])


def test_the_inputs_of_a_list_draw_alike():
    first, second = run(lambda x: fn.noise.gaussian([x, x], stddev=9), pictures())
    assert_array_equal(first[1], second[1])
    assert (first[1] != pictures()[1]).any()


def test_a_fresh_seed_is_readable_and_zero_is_ordinary():
    pipes = [make(fn.random.normal, seed=seed) for seed in (None, -1, 0, 0)]
    draws = [float(pipe.run()[0].at(0)) for pipe in pipes]
    assert len(set(draws)) == 3 and draws[2] == draws[3]
    assert run(fn.random.normal, seed=pipes[0].seed)[0] == draws[0]


def test_manual_seed_makes_unseeded_pipelines_and_calls_repeat():
    def draws():
        dalliance.manual_seed(4)
        calls = [fn.random.normal(batch_size=1)[0] for _ in range(2)]
        return [*calls, float(run(fn.random.normal, seed=None)[0])]

    try:
        assert draws() == draws() and len(set(draws())) == 3
    finally:
        dalliance.manual_seed(None)


def test_neighbouring_pointwise_operators_share_a_kernel():
    def graph(x):
        return fn.cast(fn.dropout(fn.noise.gaussian(x)), dtype=types.FLOAT)

    fused, apart = (make(graph, pictures(), fuse=fuse).explain() for fuse in (True, False))
    assert re.findall("Kernel (.*):", fused) == ["noise.gaussian + dropout + cast"]
    assert re.findall("Kernel (.*):", apart) == ["noise.gaussian", "dropout", "cast"]
    assert "define i32 @kernel" in fused


def test_a_large_sample_is_the_same_on_any_number_of_threads():
    one, three = (
        run(lambda: fn.random.normal(shape=3_000_001), batch_size=1, num_threads=threads)
        for threads in (1, 3)
    )
    assert_array_equal(one, three)


def test_settings_come_from_the_decorator_or_the_call():
    @pipeline_def(batch_size=2, seed=1, exec_async=False)
    def define(shape, batch_size=None):
        assert Pipeline.current().batch_size == (batch_size or 2)
        return fn.random.normal(shape=shape, bytes_per_sample_hint=8)

    assert define(3).run()[0].shape() == [(3,)] * 2
    assert define(1, batch_size=5, device_id=None).run()[0].shape() == [(1,)] * 5
    assert Pipeline.current() is None


def test_a_bad_constant_names_the_operator_the_line_and_the_argument():
    line = inspect.currentframe().f_lineno + 2
    with pytest.raises(ValueError) as caught:
        make(lambda: fn.random.normal(stddev=-1))
    assert str(caught.value) == (
        f"random.normal ({__file__}:{line}): stddev must be at least 0, not -1; "
        "to run it as DALI does, set DALLIANCE_LIKE_DALI=1"
    )


def test_a_bad_value_raises_in_its_own_batch():
    pipe = make(lambda s: fn.random.normal(stddev=s), [1.0, 1.0, np.nan, 1.0], batch_size=1)
    pipe.run(), pipe.run()
    with pytest.raises(
        ValueError, match=r"normal#0 \(.*test_graph.py:\d+\): stddev must be finite"
    ):
        pipe.run()
    assert pipe.run()[0].positions.tolist() == [3]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda: fn.random.normal(stdev=1), "stdev.*stddev"),
        (lambda: fn.random.normal(mean="1"), "mean must be a number"),
        (lambda: fn.random.normal(seed=1.5), "seed must be an integer"),
        (lambda: 1 if fn.random.coin_flip() else 0, "enable_conditionals"),
        (lambda: fn.cast(fn.random.normal()), "dtype"),
        (lambda: fn.noise.gaussian(), "missing a required"),
    ],
)
def test_mistakes_in_a_graph_are_named(graph, message):
    with pytest.raises(TypeError, match=message):
        make(graph)


def test_a_batch_offers_its_samples_without_a_copy():
    (batch,) = make(lambda x: fn.copy(x), pictures(sizes=[(2, 5)] * 3)).run()
    assert (batch.layout(), batch.dtype, batch.shape()) == ("HWC", types.UINT8, [(2, 5, 3)] * 3)
    for view in np.asarray(batch), np.from_dlpack(batch), batch.at(-1), np.asarray(batch[2]):
        assert np.shares_memory(view, batch.as_array())
    (ragged,) = make(lambda x: x, pictures()).run()
    with pytest.raises(ValueError, match=r"at\(i\)"):
        ragged.as_array()
