"""pad, paste and erase against NumPy's padding and slice assignment."""

import numpy as np
import pytest

from dalliance import fn, types
from tests.running import make, pictures, run, tensors


def padded(sample, shape, value=0):
    widths = [(0, after - before) for before, after in zip(sample.shape, shape, strict=True)]
    return np.pad(sample, widths, constant_values=value)


@pytest.mark.parametrize(
    ("arguments", "shape"),
    [
        ({}, lambda h, w: (64, 70, 3)),
        ({"axes": 1, "align": 16}, lambda h, w: (h, 80, 3)),
        ({"axis_names": "WH", "shape": (50, -1)}, lambda h, w: (64, max(w, 50), 3)),
        ({"axes": (0, 1), "shape": 1, "align": (8, 2)}, lambda h, w: (h + -h % 8, w + w % 2, 3)),
        ({"axes": -1, "shape": 4}, lambda h, w: (h, w, 4)),
    ],
)
def test_pad(arguments, shape):
    samples = pictures()
    found = run(lambda x: fn.pad(x, fill_value=7, **arguments), samples, num_threads=3)
    np.testing.assert_equal(found, [padded(x, shape(*x.shape[:2]), 7) for x in samples])


def test_pad_takes_empty_samples_scalars_and_values_for_each_sample():
    samples = tensors()
    fills = list(np.arange(len(samples), dtype=np.float32))
    found, scalars = run(lambda x, v: (fn.pad(x, fill_value=v), fn.pad(v)), samples, fills)
    wanted = [padded(x, [1031], v) for x, v in zip(samples, fills, strict=True)]
    np.testing.assert_equal([found, scalars], [wanted, fills])


def test_pad_makes_a_dense_batch_of_boxes_and_labels():
    boxes = [np.full((count, 4), 0.5, np.float32) for count in (2, 0, 5)]
    labels = [np.arange(len(each)) for each in boxes]

    def graph(b, n):
        return fn.pad(fn.as_boxes(b, n, format="ltrb", relative=True), fill_value=-1)

    wanted = [padded(x, (5, 4), -1) for x in boxes], [padded(x, [5], -1) for x in labels]
    np.testing.assert_equal(run(graph, boxes, labels), wanted)


@pytest.mark.parametrize(
    ("dtype", "channels", "layout"),
    [(np.uint8, 3, "HWC"), (np.uint16, 1, "HWC"), (np.float32, 4, "CHW"), (np.uint8, 5, "HWC")],
)
def test_paste_and_erase(dtype, channels, layout):
    samples, colour = pictures(dtype, channels), np.arange(channels) + 1
    order = (0, 1, 2) if layout == "HWC" else (2, 0, 1)

    def graph(x):
        pasted = fn.paste(x, ratio=1.5, paste_x=0.25, paste_y=1, fill_value=colour)
        return pasted, fn.erase(x, anchor=(-2, 5.9, 12, 10), shape=(9, 3, 99, 7), fill_value=colour)

    found = run(graph, [each.transpose(order) for each in samples], layout=layout)
    for sample, pasted, erased in zip(samples, *found, strict=True):
        height, width = sample.shape[:2]
        canvas = np.full((height * 3 // 2, width * 3 // 2, channels), colour, dtype)
        canvas[-height:, width // 2 // 4 :][:, :width] = sample
        np.testing.assert_array_equal(pasted, canvas.transpose(order), strict=True)
        sample[:7, 5:8] = sample[12:, 10:17] = colour
        np.testing.assert_array_equal(erased, sample.transpose(order), strict=True)


@pytest.mark.parametrize(
    ("arguments", "region"),
    [
        ({"anchor": (0.5, 0.25), "shape": (0.25, 0.5), "normalized": True}, np.s_[10:15, 10:30]),
        ({"anchor": (0.5, 0.25), "shape": (2, 3), "normalized_anchor": True}, np.s_[10:12, 10:13]),
        ({"anchor": (9, 8), "shape": (4, 6), "centered_anchor": True}, np.s_[7:11, 5:11]),
        ({"anchor": (9, 8), "shape": (4, 6), "axes": (1, 0)}, np.s_[8:14, 9:13]),
        ({"anchor": 9, "shape": 4, "axis_names": "W"}, np.s_[:, 9:13]),
        ({"anchor": (-1e300, 0), "shape": (1e3, 1e300), "normalized": True}, np.s_[:0]),
        ({}, np.s_[:0]),
    ],
)
def test_erases_ways_to_give_a_region(arguments, region):
    (sample,) = pictures(sizes=[(20, 40)])
    found = fn.erase(sample, layout="HWC", fill_value=300, **arguments)
    sample[region] = 255
    assert np.array_equal(found, sample)


def test_samples_may_differ_in_their_number_of_regions():
    ones = [np.ones((4, 4, 3), np.uint8)] * 3
    corners = [np.float32(each) for each in ([0, 0, 2, 2], [], [3, 3])]
    found = run(lambda x, at: fn.erase(x, anchor=at, shape=at * 0 + 2), ones, corners)
    assert [int((each[..., 0] == 0).sum()) for each in found] == [8, 0, 1]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.pad(x, shape=(64, 64)), "each of the 3 padded axes"),
        (lambda x: fn.pad(x, shape=types.Constant(-1)), "only where it is a constant"),
        (lambda x: fn.pad(x, axes=3), "out of range"),
        (lambda x: fn.pad([x, fn.as_mask(x)], shape=80), "channels cannot be padded"),
        (lambda x: fn.paste(x, ratio=0.9, fill_value=0), "ratio must be at least 1"),
        (lambda x: fn.paste(x, ratio=1e9, fill_value=0), "limit"),
        (lambda x: fn.erase(x, anchor=(1, 2, 3), shape=(1, 2, 3)), "2 values for each region"),
        (lambda x: fn.erase(x, anchor=(1, 2), shape=(1, -2)), "shape must be at least 0"),
        (lambda x: fn.erase(x, axis_names="C", fill_value=(1, 2, 3)), "span whole"),
        (lambda x: fn.erase(x[:, :, 0], fill_value=(1, 2, 3)), "needs a C axis"),
    ],
)
def test_bad_arguments_are_named(graph, message):
    with pytest.raises(ValueError, match=message):
        run(graph, pictures())


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_a_large_canvas_has_only_its_margins_filled(order):
    (x,), fill = pictures(sizes=[(60, 70)]), (1, 2.6, 300)
    layout = "".join("HWC"[axis] for axis in order)
    pipe = make(
        lambda x: fn.paste(x, ratio=3, fill_value=fill), [x.transpose(order)], layout=layout
    )
    wanted = np.full((180, 210, 3), (1, 3, 255))
    wanted[60:120, 70:140] = x
    assert np.array_equal(pipe.run()[0].at(0), wanted.transpose(order))
    assert "fill_rectangle" in pipe.explain()
