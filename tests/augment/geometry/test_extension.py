"""Padding that repeats or mirrors the picture, against NumPy's."""

import numpy as np
import pytest

from dalliance import fn
from tests.running import make, pictures, run

MODES = {"replicate": "edge", "reflect": "symmetric", "reflect_101": "reflect", "wrap": "wrap"}
SIZES = (37, 53), (2, 3), (1, 70), (64, 1)


@pytest.mark.parametrize(
    ("border", "channels"), [("replicate", 1), ("reflect", 5), ("reflect_101", 3), ("wrap", 3)]
)
def test_paste_pad_and_crop_continue_the_picture(border, channels):
    samples, policy = pictures(np.uint8, channels, SIZES), border.replace("replicate", "clamp")

    def graph(x):
        window = {"crop": (41, 60), "rounding": "truncate", "out_of_bounds_policy": policy}
        return (
            fn.paste(x, ratio=5, border_mode=border),
            fn.pad(x, axis_names="HW", shape=80, border_mode=border),
            fn.crop(x, **window),
            fn.crop_mirror_normalize(x, mirror=1, mean=1, **window),
        )

    for x, pasted, padded, cropped, normalized in zip(samples, *run(graph, samples), strict=True):
        (height, width), whole = x.shape[:2], np.pad(x, [(150,), (150,), (0,)], MODES[border])
        wanted = whole[150 - 2 * height :, 150 - 2 * width :][: 5 * height, : 5 * width]
        assert np.array_equal(pasted, wanted)
        assert np.array_equal(padded, whole[150:230, 150:230])
        wanted = whole[150 + int((height - 41) / 2) :, 150 + int((width - 60) / 2) :][:41, :60]
        assert np.array_equal(cropped, wanted)
        assert np.array_equal(normalized, wanted[:, ::-1].transpose(2, 0, 1) - 1.0)


@pytest.mark.parametrize(
    ("border", "dtype", "channels"),
    [("replicate", "u2", 2), ("reflect", "u1", 1), ("reflect_101", "u1", 3), ("wrap", "f4", 1)],
)
def test_sides_of_eight_pixels_or_more_are_copied_in_runs(border, dtype, channels):
    samples = pictures(dtype, channels, [(3, 9), (5, 20), (2, 12)])
    pipe = make(lambda x: fn.paste(x, ratio=2.8, border_mode=border), samples)
    for x, found in zip(samples, map(pipe.run()[0].at, range(3)), strict=True):
        added = np.subtract(found.shape, x.shape)
        wanted = np.pad(x, np.column_stack([added // 2, added - added // 2]), MODES[border])
        assert np.array_equal(found, wanted)
    assert "extend_runs" in pipe.explain() and "extend_across" not in pipe.explain()


def test_masks_are_mirrored_with_the_picture_and_boxes_are_not_repeated():
    def graph(x, stack, boxes):
        marked = fn.as_boxes(boxes, fn.as_mask(stack), format="ltrb", relative=False)
        sample = fn.paste([x, *marked], ratio=3, border_mode="reflect")
        settings = {"crop": (121, 169), "out_of_bounds_policy": "wrap", "output_layout": "HWC"}
        return fn.crop_mirror_normalize(sample, mirror=1, **settings)

    (x,), boxes = pictures(sizes=SIZES[:1]), np.float32([[1, 2, 3, 4]] * 3)
    inputs = [x], [x.transpose(2, 0, 1)], [boxes]
    (found,), (moved,), (stack,) = run(graph, *inputs, layout=["HWC", "CHW", ""])
    assert np.array_equal(stack, found.transpose(2, 0, 1))
    assert moved.tolist() == [[108, 44, 110, 46]] * 3


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.paste(x, ratio=2), "give either fill_value"),
        (lambda x: fn.paste(x, ratio=2, fill_value=0, border_mode="wrap"), "give either"),
        (lambda x: fn.pad(x, shape=99, border_mode="wrap"), "channels cannot be padded"),
        (lambda x: fn.pad(x[:0], shape=9, axes=0, border_mode="wrap"), "nothing to repeat"),
    ],
)
def test_bad_arguments_are_named(graph, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run(graph, pictures())
