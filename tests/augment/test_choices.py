import numpy as np
import pytest
from scipy import stats

from dalliance import fn, types
from tests.running import make, pictures, run


def drawn(graph, count=4000):
    return make(graph, batch_size=count).run()[0].as_array()


def adding(number):
    return lambda x: x + number


@pytest.mark.parametrize("probability", [0, 0.3, 1])
def test_random_apply_takes_its_share(probability):
    taken = drawn(lambda: fn.random_apply(types.Constant(0), adding(1), probability))
    assert stats.binomtest(taken.sum(), len(taken), probability).pvalue > 1e-3


@pytest.mark.parametrize("weights", [None, (1, 0, 5, 2)])
def test_one_of_follows_its_weights(weights):
    ops = [None, *map(adding, (1, 2, 3))]
    counts = np.bincount(drawn(lambda: fn.one_of(types.Constant(0), ops, weights)), minlength=4)
    shares = np.array(weights or [1] * 4) / np.sum(weights or 4)
    assert not counts[shares == 0].any()
    assert stats.chisquare(counts[shares > 0], counts.sum() * shares[shares > 0]).pvalue > 1e-3


def test_probability_and_weights_may_be_nodes():
    flags = list(np.array([0, 1, 1, 0, 1], np.int32))
    first, second = run(
        lambda p: [
            fn.random_apply(p, adding(10), p),
            fn.one_of(p, [adding(20), adding(30)], weights=[p, 1 - p]),
        ],
        flags,
    )
    assert (first, second) == ([0, 11, 11, 0, 11], [30, 21, 21, 30, 21])


def test_a_list_takes_one_draw():
    images = pictures() * 3
    masks = [image[..., :1] for image in images]
    boxes = [np.array([[0.1, 0.2, 0.3, 0.6]], np.float32)] * len(images)

    def graph(image, mask, box):
        group = [image, fn.as_mask(mask), fn.as_boxes(box, format="ltrb", relative=True)]
        return fn.random_apply(group, lambda each: fn.invert(fn.flip(each)))

    results = run(graph, images, masks, boxes)
    flips = []
    for image, mask, new_image, new_mask, box in zip(images, masks, *results, strict=True):
        flips.append(not np.array_equal(image, new_image))
        np.testing.assert_array_equal(new_image, 255 - image[:, ::-1] if flips[-1] else image)
        np.testing.assert_array_equal(new_mask, mask[:, ::-1] if flips[-1] else mask)
        np.testing.assert_allclose(box[0, ::2], [0.7, 0.9] if flips[-1] else [0.1, 0.3], atol=1e-6)
    assert 0 < sum(flips) < len(flips)


def test_only_chosen_samples_reach_the_function():
    seen = set()

    def negate(value):
        seen.add(int(value))
        return -value

    numbers = list(np.arange(1, 41, dtype=np.int32))
    result = run(
        lambda x: fn.random_apply(x, lambda y: fn.python_function(y, function=negate)), numbers
    )
    assert seen == {-int(value) for value in result if value < 0}
    assert 0 < len(seen) < 40


def test_a_samples_draws_ignore_who_else_was_chosen():
    few, everyone = (
        drawn(lambda p=p: fn.random_apply(types.Constant(9.0), fn.random.normal, p), 50)
        for p in (0.3, 1)
    )
    assert 0 < (few != 9).sum() < 50
    np.testing.assert_array_equal(few[few != 9], everyone[few != 9])


def test_it_runs_at_once_on_arrays():
    images = np.stack(pictures(sizes=[(5, 7)] * 3))
    np.testing.assert_array_equal(fn.random_apply(images, fn.invert, 1), 255 - images)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.random_apply(x, fn.invert(x)), "op must be a function"),
        (
            lambda x: fn.random_apply(x, fn.invert, 1.5),
            "probability must be at least 0 and at most",
        ),
        (lambda x: fn.random_apply([x, x], lambda pair: pair[0]), "a list of 2 in one branch"),
        (lambda x: fn.random_apply(x, lambda y: None), "None in another"),
        (lambda x: fn.one_of(x, []), "one or more functions"),
        (lambda x: fn.one_of(x, [None, fn.invert], [1]), "weights must be 2 numbers"),
        (lambda x: fn.one_of(x, [None, fn.invert], [0, 0]), "must not all be 0"),
    ],
)
def test_misuse_is_refused_when_the_graph_is_built(graph, message):
    with pytest.raises((TypeError, ValueError), match=f"test_choices.py.*{message}"):
        make(graph, pictures())
