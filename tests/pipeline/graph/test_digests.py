"""What a checkpoint counts as the same graph, now and in later releases."""

import json
from functools import partial

import numpy as np
import pytest

from dalliance import fn, math, newaxis, pipeline_def, types
from dalliance.auto_aug.rand_augment import rand_augment
from dalliance.auto_aug.trivial_augment import trivial_augment_wide
from dalliance.pipeline.function import as_function
from dalliance.pipeline.operators.arguments import Arg
from dalliance.pipeline.operators.operator import Operator

PAIRS = {"a": np.zeros((4, 8, 8, 3), np.uint8), "b": np.ones((4, 8, 8, 3), np.uint8)}


def operators(graph):
    """Nothing is computed, so the graphs need not be able to run."""

    @pipeline_def(batch_size=2, seed=1, enable_conditionals=True)
    def define():
        return graph(*fn.readers.dataset(PAIRS, keys=["a", "b"]))

    saved = json.loads(define().checkpoint())
    return saved["operators"] | saved["details"]


def branching(x, y, swap=False):
    if fn.random.coin_flip():
        first, second = fn.flip(x), y
    else:
        first, second = x, fn.flip(y)
    return (second, first) if swap else (first, second)


def renamed(x, y):
    if fn.random.coin_flip():
        z, a = fn.flip(x), y
    else:
        z, a = x, fn.flip(y)
    return z, a


def flipped(x):
    return fn.flip(x)


def inverted(x):
    return fn.invert(x)


CHANGES = {
    "slice": lambda x, y, new: x[: 4 + new],
    "step": lambda x, y, new: x[:: 1 + new],
    "new axis": lambda x, y, new: x[newaxis, ...] if new else x[..., newaxis],
    "number": lambda x, y, new: x * (2 + new),
    "type of a number": lambda x, y, new: x * (2, 2.0)[new],
    "width of a number": lambda x, y, new: x * (np.uint8, np.int16)[new](2),
    "type of a power": lambda x, y, new: math.pow((2, 2.0)[new], x),
    "Python's type": lambda x, y, new: fn.cast(x, dtype=(int, float)[new]),
    "fractions of a slice": lambda x, y, new: fn.slice(x, (0, 0), ((1, 1), (1.0, 1.0))[new]),
    "large integers": lambda x, y, new: x + np.full(99, 2**60 + new),
    "magnitudes": lambda x, y, new: rand_augment(x, 2, 9, monotonic_mag=bool(new)),
    "translation": lambda x, y, new: rand_augment(x, 2, 9, max_translate_abs=10 + new),
    "relative": lambda x, y, new: trivial_augment_wide(x, shape=(8, 8) if new else None),
    "share": lambda x, y, new: trivial_augment_wide(x, shape=(8, 8), max_translate_rel=new / 2),
    "whose suite": lambda x, y, new: (fn.rand_augment, rand_augment)[new](
        x, 2, 9, fill_value=128, interp_type=types.INTERP_LINEAR
    ),
    "operands": lambda x, y, new: y - x if new else x - y,
    "constant": lambda x, y, new: types.Constant(1, types.UINT8 if new else types.FLOAT),
    "range": lambda x, y, new: fn.random.uniform(values=range(3 + new)),
    "long array": lambda x, y, new: fn.random.uniform(values=np.arange(99) + new),
    "seed": lambda x, y, new: fn.random.normal(seed=new),
    "node in a list": lambda x, y, new: fn.resize(x, size=(4 + new, fn.random.uniform())),
    "results of a list": lambda x, y, new: fn.flip([x, y])[new],
    "results of a choice": lambda x, y, new: fn.random_apply([x, y], fn.flip)[new],
    "function": lambda x, y, new: fn.random_apply(x, fn.invert if new else fn.flip),
    "partial": lambda x, y, new: fn.random_apply(x, partial(fn.rotate, angle=new)),
    "lambda": lambda x, y, new: fn.random_apply(x, lambda x: fn.rotate(x, angle=new)),
    "order of ops": lambda x, y, new: fn.one_of(x, [flipped, inverted][:: 1 - 2 * new]),
    "place of None": lambda x, y, new: fn.one_of(x, [flipped, None][:: 1 - 2 * new]),
    "branches": branching,
    "negation": lambda x, y, new: x if (not x[0, 0, 0] if new else x[0, 0, 0]) else y,
    "reader's keys": lambda x, y, new: fn.readers.dataset(PAIRS, keys=["ab"[new]]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_real_change_is_noticed(change):
    first, again, changed = (
        operators(lambda x, y, n=n: CHANGES[change](x, y, n)) for n in (0, 0, 1)
    )
    assert first == again != changed


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (branching, renamed),
        (lambda x, y: fn.flip(x.gpu(), device="gpu"), lambda x, y: fn.flip(x)),
        (lambda x, y: fn.flip(x, horizontal=True, preserve=True), lambda x, y: fn.flip(x)),
        (lambda x, y: fn.resize(x, size=(4, 5)), lambda x, y: fn.resize(x, size=np.r_[4.0, 5])),
        (lambda x, y: fn.cast(x, dtype=types.FLOAT), lambda x, y: fn.cast(x, dtype=np.float32)),
        (lambda x, y: fn.random.normal(seed=-1), lambda x, y: fn.random.normal()),
    ],
)
def test_another_way_to_write_a_graph_is_the_same_graph(first, second):
    assert operators(first) == operators(second)


def test_a_later_release_may_add_arguments_and_change_insides():
    class Now(Operator, kind="both"):
        amount: Arg = 1.0
        output_count = property(lambda self: 2)

        def run(self, ctx, x):
            return x, x

    class Later(Now, kind="both"):
        added: tuple[int, ...] = (1, 2)

        def connect(self, identity, x):
            return fn.flip(x), fn.invert(x + self.amount)

    Later.connect = _as_ours(Later.connect)
    now, later = (
        operators(lambda x, y, op=op: fn.cat(*as_function(op)(x, amount=3))) for op in (Now, Later)
    )
    assert now == later


def _as_ours(function):
    """Make a function count as part of the package, whose calls are no user's."""
    return type(function)(function.__code__, {"__name__": "dalliance.later", "fn": fn})
