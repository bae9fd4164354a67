"""Slices and indices against NumPy's indexing and padding."""

import numpy as np
import pytest

from dalliance import fn, newaxis, types
from tests.running import make, pictures, run, tensors

S = np.s_
INDICES = [
    S[3], S[-1, 2], S[1, -2, 0], S[:], S[2:9], S[:, 3:-2], S[..., 1], S[..., ::-1], S[:, ::-1],
    S[::-2, 1::3], S[5:2], S[-99:99, 99:-99:-4], S[None, :, 4, None], S[..., :2], S[:: 10**12],
]  # fmt: skip


def assert_samples(actual, expected):
    for a, b in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(a, b, strict=True)


@pytest.mark.parametrize("images", [pictures(), pictures()[:1]], ids=["ragged", "uniform"])
def test_constant_indices(images):
    results = run(lambda x: [x[index] for index in INDICES], images)
    for index, actual in zip(INDICES, results, strict=True):
        assert_samples(actual, [x[index] for x in images])


def test_bounds_for_each_sample():
    rng = np.random.default_rng(0)
    samples = [np.arange(size) for size in rng.integers(0, 12, 300)]
    bounds = [*rng.integers(-14, 14, (2, 300)), rng.choice([-5, -2, -1, 1, 2, 3], 300)]

    def forms(x, start, stop, step):
        return x[start:stop:step], x[start::step], x[:stop:step], x[::step], x[start:stop]

    expected = zip(*map(forms, samples, *bounds), strict=True)
    for pair in zip(run(forms, samples, *bounds), expected, strict=True):
        assert_samples(*pair)


def test_indexing_by_a_shape():
    images = pictures()
    actual = run(lambda x: x[x.shape()[0] // 2, : x.shape()[1] - 3], images)
    assert_samples(actual, [x[len(x) // 2, :-3] for x in images])


def test_layouts():
    pipe = make(lambda x: [x[0], x[:, 1:, 0], x[None], x[newaxis("F"), 0]], pictures())
    assert [each.layout() for each in pipe.run()] == ["WC", "HW", "", "FWC"]


@pytest.mark.parametrize(
    ("inputs", "arguments", "index"),
    [
        ((), {"start": [1, 2], "shape": [3, 4]}, S[2:6, 1:4]),
        ((), {"start": 2, "end": [5, 9], "axis_names": "HW"}, S[2:5, 2:9]),
        ((), {"rel_start": 0.25, "rel_shape": 0.25, "axes": 0}, S[3:5]),
        ((), {"rel_start": 0.35, "rel_end": 0.55, "axes": [0]}, S[4:6]),  # as DALI rounds
        ((), {"start": 2, "rel_shape": 0.5, "axes": [-2]}, S[:, 2:12]),
        ((), {"end": [1, 2, 2], "axes": []}, S[:1, :2, :2]),
        ((), {"start": 1, "axis_names": "C"}, S[..., 1:]),
        (([0.5, 0.1], [0.25, 0.3]), {}, S[1:4, 10:15]),
        (([1, 0], [1, 1]), {}, S[:1, 1:2]),
        ((2.6, 2.6), {"normalized_anchor": False, "normalized_shape": False}, S[3:5, 3:5]),
        ((), {"start": [-3, 8], "shape": 9, "out_of_bounds_policy": "trim_to_shape"}, S[8:, :6]),
    ],
)
def test_forms_of_a_window(inputs, arguments, index):
    images = pictures(sizes=[(10, 20)] * 2)
    actual = run(lambda x: fn.slice(x, *inputs, **arguments), images)
    assert_samples(actual, [x[index] for x in images])


def test_windows_and_axes_for_each_sample():
    images, numbers = pictures(), np.arange(5)

    def graph(x, k):
        return fn.slice(x, [k, 1], [4, 5], dtype=types.FLOAT), fn.slice(x, start=k, axes=k % 2)

    windows, tails = run(graph, images, numbers)
    assert_samples(windows, [np.float32(x[1:6, k : k + 4]) for k, x in enumerate(images)])
    assert_samples(tails, [x[:, k:] if k % 2 else x[k:] for k, x in enumerate(images)])


@pytest.mark.parametrize(
    ("policy", "mode"),
    {
        "pad": "constant", "edge": "edge", "reflect": "symmetric", "reflect_101": "reflect",
        "wrap": "wrap",
    }.items(),
)  # fmt: skip
def test_windows_past_the_edges(policy, mode):
    images = pictures(sizes=[(5, 7), (1, 1), (30, 2), (60, 60)])
    window = {"start": [-17, -3], "shape": [50, 40], "out_of_bounds_policy": policy}
    expected = [np.pad(x, [(3, 40), (17, 50), (0, 0)], mode)[:40, :50] for x in images]
    assert_samples(run(lambda x: fn.slice(x, **window), images), expected)


@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_a_fill_for_each_channel(layout):
    order = ["HWC".index(name) for name in layout]
    x = pictures()[0]
    expected = np.empty((38, 53, 4), np.uint8)
    expected[:] = [2, 2, 255, 0]
    expected[1:, :, :3] = x
    window = {"start": [-1, 0], "end": [37, 4], "axis_names": "HC", "out_of_bounds_policy": "pad"}
    actual = run(
        lambda x: fn.slice(x, fill_values=[1.5, 2, 300, -1], **window),
        [x.transpose(order)],
        layout=layout,
    )
    assert_samples(actual, [expected.transpose(order)])


def test_padding_empty_samples():
    samples = tensors()
    actual = run(lambda x: fn.slice(x, 0, 20, axes=0, out_of_bounds_policy="pad"), samples)
    assert_samples(actual, [np.pad(x, (0, 20))[:20] for x in samples])
    with pytest.raises(ValueError, match="nothing to repeat"):
        run(lambda x: fn.slice(x, 0, 20, axes=0, out_of_bounds_policy="wrap"), samples)


def test_an_image_moves_with_its_mask_and_boxes():
    image = pictures(sizes=[(10, 20)])[0]
    mask, boxes = image[:, :, 0] % 5, np.float32([[0, 0, 4, 4], [8, 2, 20, 6]])

    def graph(image, mask, boxes, labels):
        marked = (
            fn.as_mask(mask, fill_value=255),
            *fn.as_boxes(boxes, labels, format="ltrb", relative=False),
        )
        window = {"start": [5, -1], "shape": [10, 6], "out_of_bounds_policy": "pad"}
        return fn.slice([image, *marked], fill_values=7, dtype=types.FLOAT, **window)

    expected = [
        np.float32(np.pad(image[:5, 5:15], [(1, 0), (0, 0), (0, 0)], constant_values=7)),
        np.pad(mask[:5, 5:15], [(1, 0), (0, 0)], constant_values=255),
        np.float32([[3, 3, 10, 6]]),
        np.int32([9]),
    ]
    results = run(graph, [image], [mask], [boxes], [np.int32([8, 9])])
    assert_samples([each[0] for each in results], expected)


@pytest.mark.parametrize(
    ("graph", "error", "message"),
    [
        (lambda x: x[19], IndexError, r"index 19 .* axis 0 .* \(19, 19, 3\)"),
        (lambda x: x[0, 0, 0, 0], IndexError, "too many"),
        (lambda x: x[1.5], TypeError, "test_slicing.py.*must be an integer"),
        (lambda x: x[(0, 1), 2], TypeError, "must be an integer"),
        (lambda x: x[x > 0], ValueError, "one number for each sample"),
        (lambda x: x[::0], ValueError, "must not be 0"),
        (lambda x: x[:: x.shape()[0] - 19], ValueError, "must not be 0"),
        (lambda x: x[..., 0, ...], ValueError, "one ellipsis"),
        (lambda x: fn.slice(x), ValueError, "give the window"),
        (lambda x: fn.slice(x, end=2, shape=2), ValueError, "end or shape, not both"),
        (lambda x: fn.slice(x, end=[3, 20]), ValueError, r"0 to 20 on axis 0 .*\(19, 19, 3\) pass"),
        (lambda x: fn.slice(x, start=5, end=2), ValueError, "backwards"),
        (lambda x: fn.slice(x, start=[1, 1, 1]), ValueError, "3 values, but 2 axes"),
        (lambda x: fn.slice(x, start=1, axes=[0, -3]), ValueError, "repeat"),
        (lambda x: fn.slice(x, start=1, axis_names="D"), ValueError, "not all in"),
        (lambda x: fn.slice(x, start=1, fill_values=[1, 2]), ValueError, "each channel"),
        (lambda x: fn.slice(x, 2**32, 1, out_of_bounds_policy="pad"), ValueError, "limit"),
        (lambda x: fn.slice(x, 0, 10**6, out_of_bounds_policy="pad"), ValueError, "limit"),
    ],
)
def test_errors(graph, error, message):
    with pytest.raises(error, match=message):
        run(graph, pictures())
