"""Reshaping, joining, filling and recoding against NumPy."""

import itertools

import numpy as np
import pytest

from dalliance import fn, types
from tests.running import make, pictures, run, tensors

PLANES = np.float32([1, 2, 3])
TABLE = np.array([2, 9, 9, 255, *[9] * 252], np.uint8)

CASES = {  # the graph, the same in NumPy, and the layout
    "reshape": (lambda x: fn.reshape(x, shape=[-1, 3]), lambda x: x.reshape(-1, 3), ""),
    "by a node": (lambda x: fn.reshape(x, x.shape()[::-1]), lambda x: x.reshape(x.T.shape), "HWC"),
    "relative": (
        lambda x: fn.reshape(x, rel_shape=[3, -1], layout="AB"),
        lambda x: x.reshape(3 * len(x), -1),
        "AB",
    ),
    "src_dims": (
        lambda x: fn.reshape(x, src_dims=[-1, 1, 0, 2]),
        lambda x: x.reshape(1, -1, len(x), 3),
        "",
    ),
    "reinterpret": (
        lambda x: fn.reinterpret(x[:, :, :2], dtype=types.INT16),
        lambda x: x[:, :, :2].copy().view(np.int16),
        "HWC",
    ),
    "unaligned": (
        lambda x: fn.reinterpret(fn.reshape(x, -1)[1:9], dtype=types.INT32, shape=[2, -1]),
        lambda x: x.ravel()[1:9].view(np.int32)[:, None],
        "",
    ),
    "expand_dims": (
        lambda x: fn.expand_dims(x, axes=[-1, 0], new_axis_names="AB"),
        lambda x: x[None, ..., None],
        "BHWCA",
    ),
    "unnamed": (lambda x: fn.expand_dims(x, axes=1), lambda x: x[:, None], ""),
    "squeeze": (lambda x: fn.squeeze(x[:1], axis_names="H"), lambda x: x[0], "WC"),
    "transpose": (fn.transpose, np.transpose, "CWH"),
    "cat": (lambda x: fn.cat(x, x[:2]), lambda x: np.concatenate([x, x[:2]]), "HWC"),
    "cat across": (
        lambda x: fn.cat(x[:, 3:], x, axis=1),
        lambda x: np.hstack([x[:, 3:], x]),
        "HWC",
    ),
    "cat channels": (
        lambda x: fn.cat(x, x[..., :1], axis_name="C"),
        lambda x: np.dstack([x, x[..., :1]]),
        "HWC",
    ),
    "many channels": (lambda x: fn.cat(x, x, x, axis=-1), lambda x: np.dstack([x] * 3), "HWC"),
    "stack": (lambda x: fn.stack(x, ~x, axis_name="F"), lambda x: np.stack([x, ~x]), "FHWC"),
    "stack last": (lambda x: fn.stack(x, ~x, axis=-1), lambda x: np.stack([x, ~x], -1), ""),
    "stack scalars": (
        lambda x: fn.stack(x.shape(dtype=types.INT32)[1], 5),
        lambda x: np.int32([x.shape[1], 5]),
        "",
    ),
    "shapes": (fn.shapes, lambda x: np.int64(x.shape), ""),
    "zeros": (lambda x: fn.zeros(shape=x.shape()), lambda x: np.zeros(x.shape, np.int32), ""),
    "ones": (lambda x: fn.ones(shape=2, layout="C", dtype=types.BOOL), lambda x: [True] * 2, "C"),
    "zeros_like": (fn.zeros_like, np.zeros_like, "HWC"),
    "ones_like": (lambda x: fn.ones_like(x, dtype="f2"), lambda x: np.ones_like(x, "f2"), "HWC"),
    "full": (lambda x: fn.full(PLANES, shape=x.shape()), lambda x: np.full(x.shape, PLANES), ""),
    "full_like": (lambda x: fn.full_like(x, 1.5), lambda x: np.full_like(x, 2), "HWC"),
    "constant": (
        lambda x: fn.constant(fdata=[-0.5, 1.5, 300], dtype=types.INT8, shape=[3, 1]),
        lambda x: np.int8([[-1], [2], [127]]),
        "",
    ),
    "Constant": (
        lambda x: types.Constant(np.float64(2), shape=[2], layout="C"),
        lambda x: np.float32([2, 2]),
        "C",
    ),
    "cast_like": (lambda x: fn.cast_like(x * 2.0, x[0]), lambda x: x + x.clip(0, ~x), "HWC"),
    "lookup_table": (
        lambda x: fn.lookup_table(x, keys=[0, 3], values=[1.5, 300], default_value=9, dtype="u1"),
        lambda x: TABLE[x],
        "HWC",
    ),
    "keys beyond the table": (
        lambda x: fn.lookup_table((x - 100) * 2**32 + 1, keys=[1], values=[5]),
        lambda x: np.float32(5) * (x == 100),
        "HWC",
    ),
    "one_hot": (
        lambda x: fn.one_hot(x % 20 - 1, num_classes=17, on_value=0.75, off_value=0.25),
        lambda x: np.float32(x[..., None] % 20 == np.arange(1, 18)) / 2 + 0.25,
        "",
    ),
    "one_hot planes": (
        lambda x: fn.one_hot(x[..., 0] / 50, num_classes=4, axis=0, axis_name="C", dtype="u1"),
        lambda x: np.uint8(x[..., 0] // 50 == np.arange(4)[:, None, None]),
        "CHW",
    ),
    "one_hot of a label": (
        lambda x: fn.one_hot(x.shape()[2:], num_classes=4),
        lambda x: np.float32([0, 0, 0, 1]),
        "",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_against_numpy(name):
    graph, reference, layout = CASES[name]
    for images in pictures(), pictures(sizes=[(4, 4)]):
        (result,) = make(graph, images).run()
        assert result.layout() == layout
        for index, x in enumerate(images):
            np.testing.assert_array_equal(result.at(index), reference(x), strict=True)


@pytest.mark.parametrize("shape", [(3, 20, 17), (18, 2, 1, 21)])
def test_every_permutation(shape):
    x = np.arange(np.prod(shape), dtype=np.int16).reshape(1, *shape)
    for perm in itertools.permutations(range(len(shape))):
        np.testing.assert_array_equal(fn.transpose(x, perm=perm)[0], x[0].transpose(perm))


def test_empty_samples():
    samples = tensors()
    joined, shaped = run(lambda x: [fn.cat(x, x[1:]), fn.reshape(x, [1, -1])], samples)
    for x, a, b in zip(samples, joined, shaped, strict=True):
        np.testing.assert_array_equal(a, np.r_[x, x[1:]], strict=True)
        np.testing.assert_array_equal(b, x[None], strict=True)


def test_an_array_is_narrowed_to_join_a_node():
    (joined,) = run(lambda x: fn.cat(x, np.array([0.5])), [np.float32([1, 2])])
    np.testing.assert_array_equal(joined, np.float32([1, 2, 0.5]), strict=True)


def test_the_epoch_drives_a_schedule():
    pipe = make(lambda x: x + 10 * fn.epoch(), np.arange(3), batch_size=2)
    seen = [[int(value) for (batch,) in pipe for value in batch.as_array()] for _ in range(3)]
    assert seen == [[0, 1, 2], [10, 11, 12], [20, 21, 22]]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.reshape(x), "give one of layout"),
        (lambda x: fn.reshape(x, [2, -1]), r"\(37, 53, 3\) does not fit the shape \(2, -1\)"),
        (lambda x: fn.reshape(x, [0, -1]), "does not fit"),
        (lambda x: fn.reshape(x, [-1, -1]), "only one extent"),
        (lambda x: fn.reshape(x, [2**31] * 3), "limit"),
        (lambda x: fn.reshape(x, layout="HW"), "2 letters, but there are 3 axes"),
        (lambda x: fn.reshape(x, rel_shape=[1] * 4), "4 values for 3 axes"),
        (lambda x: fn.reshape(x, src_dims=[3]), "src_dims must be"),
        (lambda x: fn.reinterpret(x, dtype=types.INT16), "of uint8 does not fit"),
        (lambda x: fn.reinterpret(x, dtype=types.BOOL), "not every byte"),
        (lambda x: fn.expand_dims(x, axes=4), "out of range"),
        (lambda x: fn.squeeze(x, axes=2), "must have extent 1"),
        (lambda x: fn.transpose(x, perm=[1, 0]), "perm has 2 axes"),
        (lambda x: fn.transpose(x, perm=[0, 0, 1]), "repeat"),
        (lambda x: fn.cat(), "at least one"),
        (lambda x: fn.cat([x, x]), r"one by one, as in fn.cat\(\*nodes\)"),
        (lambda x: fn.stack((x, x)), "one by one"),
        (lambda x: fn.cat(x, x * 2), "3-D int32 and 3-D uint8"),
        (lambda x: fn.cat(x, x[:, 1:]), "differ on axis 1"),
        (lambda x: fn.stack(x, x[1:]), "differ on axis 0"),
        (lambda x: fn.full([1, 2, 3], shape=[2, 1]), "broadcasts to it"),
        (lambda x: fn.constant(idata=[1, 2], shape=[3]), "do not fill"),
        (lambda x: fn.lookup_table(x, keys=[1]), "1 keys, but 0 values"),
        (lambda x: fn.lookup_table(x, keys=[-1], values=[1]), "keys must be at least 0"),
        (lambda x: fn.lookup_table(x / 2), "must be integers"),
        (lambda x: fn.one_hot(x), "num_classes"),
    ],
)
def test_errors(graph, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(graph, pictures())
