"""A user's operator that draws nothing."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dalliance import Transform, fn
from dalliance.rng import Arg, Elementwise, arg, as_function, where
from tests.running import make, pictures, run


class Lift(Elementwise):
    """Raise the levels below a threshold."""

    amount: Arg = arg(10.0, min=0)
    below: Arg = 128.0

    def apply(self, x):
        return where(x < self.below, x + self.amount, x)


lift = as_function(Lift)


def lifted(x, amount):
    return np.where(x < 128, np.minimum(x + np.float32(amount), 255), x).astype(x.dtype)


@pytest.mark.parametrize("amount", [7, 200, (1, 2, 3)])
def test_it_keeps_the_dtype_and_saturates(amount):
    for ours, x in zip(run(lambda x: lift(x, amount=amount), pictures()), pictures(), strict=True):
        assert_array_equal(ours, lifted(x, amount), strict=True)


def test_an_argument_may_be_a_node():
    def graph(x):
        amount = fn.random.choice([3.0, 30.0, 60.0])
        return lift(x, amount=amount), amount

    for ours, amount, x in zip(*run(graph, pictures()), pictures(), strict=True):
        assert_array_equal(ours, lifted(x, amount))


def test_it_runs_at_once_and_in_a_transform():
    x = pictures()[0]
    assert_array_equal(lift(x, layout="HWC"), lifted(x, 10))
    assert_array_equal(Transform(lambda x: lift(x))(x), lifted(x, 10))


def test_it_spares_a_mask():
    masks = pictures(channels=1)
    _, ours = run(lambda x, mask: lift([x, fn.as_mask(mask)]), pictures(), masks)
    for each, mask in zip(ours, masks, strict=True):
        assert_array_equal(each, mask)


def test_it_leaves_the_draws_of_other_operators_alone():
    plain = run(lambda x: fn.noise.gaussian(x, stddev=9), pictures())
    after = run(lambda x: fn.noise.gaussian(lift(x, amount=0), stddev=9), pictures())
    for a, b in zip(plain, after, strict=True):
        assert_array_equal(a, b)


def test_it_can_see_the_input_s_own_type():
    class LowBits(Elementwise):
        keeps_type = True

        def apply(self, x):
            return x & 3

    x = np.array([[2**62 + 1, 6]])
    assert as_function(LowBits)(x).tolist() == [[1, 2]]


def test_it_has_a_signature_and_checks():
    assert {"x", "amount", "below"} <= set(inspect.signature(lift).parameters)
    with pytest.raises(ValueError, match=r"Lift \(.*test_elementwise.py:\d+\): amount must be"):
        make(lambda x: lift(x, amount=-1), pictures())
    with pytest.raises(NotImplementedError, match="Empty must define apply"):
        run(as_function(type("Empty", (Elementwise,), {})), pictures())
