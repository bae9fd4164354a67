"""Guards choose among recorded variants, whose number is bounded, and errors name their sample."""

import gc
import inspect
import re

import numpy as np
import pytest

from dalliance import Transform, fn
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.execution import plan
from dalliance.pipeline.operators.operator import Operator
from tests.running import make, run


class Collatz(Operator):
    def validate(self):
        self.traces = []

    def run(self, ctx, x):
        self.traces.append(None)
        value = ctx.load(x)
        if value < 0:
            raise ValueError(f"{value} is negative")
        return ctx.tensor(3 * value + 1 if value % 2 else value // 2, x.dtype)


class Square(Operator):
    """Needs a variant for each value, and a constant that only the variant keeps alive."""

    def run(self, ctx, x):
        return ctx.constant(np.array(n.fixed(ctx.load(x)) ** 2))


def numbers(values):
    return [np.array(value, np.int64) for value in values]


def variants(pipe):
    """Return the most variants that a step or an export has."""
    return 1 + max(map(int, re.findall(r"variant (\d+):", pipe.explain())))


def test_an_operator_is_traced_once_for_each_way_through_its_guards():
    operator = Collatz()
    results = run(operator, numbers(range(500)))
    assert results == [3 * k + 1 if k % 2 else k // 2 for k in range(500)]
    assert len(operator.traces) == 2


@pytest.mark.parametrize("threads", [1, 4])
def test_a_full_unit_keeps_no_more_variants_and_still_serves_every_sample(threads, monkeypatch):
    monkeypatch.setattr(plan, "MAX_VARIANTS", 8)
    values = np.random.default_rng(0).integers(0, 100, 200)

    def graph(x):
        return fn.permute_batch(Square()(x), indices=np.arange(50)[::-1].tolist())

    with make(graph, numbers(values), batch_size=50, num_threads=threads) as pipe:
        assert 8 <= variants(pipe) < 8 + threads
        assert "planned in Python" in pipe.explain(code=False)
        for batch in values.reshape(4, 50):
            np.testing.assert_array_equal(pipe.run()[0].as_array(), batch[::-1] ** 2)


def test_calls_on_single_samples_keep_no_more_variants_either(monkeypatch):
    def alive():
        gc.collect()
        return sum(type(each) is plan.Variant for each in gc.get_objects())

    monkeypatch.setattr(plan, "MAX_VARIANTS", 8)
    before, transform = alive(), Transform(lambda x: Square()(x))
    assert [transform(x) for x in numbers(range(60))] == [k * k for k in range(60)]
    assert alive() - before <= 8 + 1  # the export has one


def test_samples_wait_for_each_other_in_a_full_unit(monkeypatch):
    monkeypatch.setattr(plan, "MAX_WORDS", 0)
    padded = run(fn.pad, [np.ones(k, np.int32) for k in (1, 3, 2)])
    assert np.array(padded).tolist() == [[1, 0, 0], [1, 1, 1], [1, 1, 0]]


@pytest.mark.parametrize(
    "join",
    [
        lambda views: views,
        lambda views: [view[1:] for view in views],
        lambda views: fn.stack(*views),
        sum,
    ],
)
def test_independent_choices_do_not_multiply_the_variants(join):
    def graph(x):
        return join([fn.random_apply(x, fn.flip) for _ in range(10)])

    assert variants(make(graph, [np.zeros((6, 7, 3), np.uint8)] * 64)) <= 2


def test_ragged_lists_are_joined_by_one_variant():
    rng = np.random.default_rng(0)
    inputs = [[rng.integers(0, 99, rng.integers(7)) for _ in range(40)] for _ in range(9)]
    pipe = make(fn.cat, *inputs)
    assert variants(pipe) == 1
    for joined, *parts in zip(pipe.run()[0], *inputs, strict=True):
        np.testing.assert_array_equal(joined, np.concatenate(parts))


def test_explain_shows_each_variant_and_consumes_nothing():
    pipe = make(Collatz(name="step"), numbers([4, 5, 6]))
    summary, full = pipe.explain(code=False), pipe.explain()
    assert re.search(r"step\(.*\[cpu; 2 recorded variants\]", summary)
    assert full.startswith(summary) and "Plan of" not in summary
    even, odd = (full.split(f"Plan of step, variant {k}:")[1].split("\n\n")[0] for k in (0, 1))
    assert "guard" in even and "floor_divide" in even and "floor_divide" not in odd
    assert re.search(r"mul \d+: \$\d+, 3\n", odd)
    assert pipe.run()[0].as_array().tolist() == [2, 16, 3]


@pytest.mark.parametrize("threads", [1, 3])
def test_an_error_names_the_operator_the_line_and_the_first_sample_that_fails(threads):
    values, line = numbers([2, 3, 4, 5, -6, -7]), inspect.currentframe().f_lineno + 1
    pipe = make(lambda x: Collatz()(x), values, batch_size=3, num_threads=threads)
    assert pipe.run()[0].as_array().tolist() == [1, 10, 2]
    with pytest.raises(ValueError, match=rf"Collatz#0 \(.*py:{line}\): -6 is negative") as caught:
        pipe.run()
    assert re.search(r"while working on .*\b4\b", caught.value.__notes__[0])
