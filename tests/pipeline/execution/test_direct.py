import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dalliance import DataNode, fn
from tests.running import pictures, run


def test_a_call_gives_what_a_pipeline_does_in_the_kind_that_it_was_given():
    samples = pictures(sizes=[(6, 7)] * 3)
    wanted = run(lambda x: fn.noise.gaussian(x, stddev=9, seed=4), samples)
    for data, layout, expected in [
        (samples, None, wanted),
        (np.stack(samples), None, np.stack(wanted)),
        (np.stack(samples), "NHWC", np.stack(wanted)),
        (samples[0], "HWC", wanted[0]),
    ]:
        found = fn.noise.gaussian(data, stddev=9, seed=4, layout=layout)
        assert type(found) is type(expected)
        assert_array_equal(found, expected, strict=True)


def test_unseeded_calls_are_fresh():
    assert fn.random.normal(batch_size=1)[0] != fn.random.normal(batch_size=1)[0]


def test_arrays_of_any_memory_order_give_the_same_result():
    data = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    data.flags.writeable = False
    for form in np.asfortranarray(data), data.astype(">f4"), data[::-1].copy()[::-1]:
        assert_array_equal(fn.dropout(form, seed=1), fn.dropout(data, seed=1))


def test_a_generator_gives_a_node_unless_it_has_a_batch_size():
    assert fn.random.coin_flip(batch_size=3, shape=2).shape == (3, 2)
    assert isinstance(fn.random.coin_flip(), DataNode)


@pytest.mark.parametrize(
    ("data", "settings"), [(3.0, {}), ([], {}), ([1.0], {"layout": 3}), ([1.0], {"batch_size": 2})]
)
def test_a_bad_batch_names_the_operator_and_the_line(data, settings):
    with pytest.raises((TypeError, ValueError), match=r"^dropout \(.*test_direct.py:\d+\): "):
        fn.dropout(data, **settings)


def test_image_operators_do_not_guess_at_a_single_picture():
    with pytest.raises(ValueError, match='layout="HWC"'):
        fn.flip(pictures()[0])
