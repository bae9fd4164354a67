"""A clip's frames give what single pictures give."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dalliance import fn, types
from tests.augment.volumes.arrays import volumes
from tests.running import run

CLIPS = volumes("FHWC", np.uint8)


def draw(low, high):
    return fn.random.uniform(range=(low, high))


@pytest.mark.parametrize(
    "graph",
    [
        lambda x: fn.resize(x, resize_shorter=draw(5, 30)),
        lambda x: fn.random_resized_crop(x, size=9),
        lambda x: fn.gaussian_blur(x, sigma=draw(0.5, 2)),
        lambda x: fn.rotate(x, angle=draw(-90, 90)),
        lambda x: fn.color_jitter(x, 0.4, 0.4, 0.4, 0.1),
        lambda x: fn.hsv(x, hue=draw(0, 90)),
        lambda x: fn.random_erasing(fn.median_blur(x), probability=1),
        lambda x: fn.erase(x, anchor=(draw(0, 5), 2), shape=(4, 5), fill_value=(1, 2, 3)),
    ],
)
def test_the_frames_share_one_draw(graph):
    clips = run(graph, CLIPS, layout="FHWC")
    for number in (0, 2):
        pictures = run(graph, [clip[number] for clip in CLIPS])
        for clip, picture in zip(clips, pictures, strict=True):
            assert_array_equal(clip[number], picture)


@pytest.mark.parametrize(
    "graph",
    [
        lambda x, value: fn.gaussian_blur(x, sigma=value),
        lambda x, value: fn.hue(fn.brightness(x, brightness=value), hue=value) // 2,
        lambda x, value: fn.rotate(x, angle=value, keep_size=True),
        lambda x, value: fn.warp_affine(x, fn.transforms.rotation(angle=value, center=(5, 5))),
    ],
)
def test_each_frame_takes_its_own_argument(graph):
    clips, values = [CLIPS[0], CLIPS[1][:2]], [np.float32([0.5, 1, 7]), np.float32([3, 0.7])]
    results = run(lambda x, v: graph(x, fn.per_frame(v)), clips, values, layout=["FHWC", None])
    for clip, own, found in zip(clips, values, results, strict=True):
        assert_array_equal(found, run(graph, list(clip), list(own)))


def test_a_canvas_holds_every_frame_and_its_mask():
    def graph(x, angles):
        return fn.rotate([x, fn.as_mask(x)], angle=fn.per_frame(angles), fill_value=0)

    clip = volumes("FHWC", np.uint8)[1]
    for (found,) in run(graph, [clip], [np.float32([0, 90, 180])], layout=["FHWC", None]):
        assert found.shape == (3, 15, 15, 3)
        assert_array_equal(found[0, :, 2:-2], clip[0])
        assert_array_equal(found[1, 2:-2], np.rot90(clip[1]))


def test_boxes_and_one_mask_follow_a_whole_clip():
    def graph(x, mask, boxes):
        sample = [x, fn.as_mask(mask), fn.as_boxes(boxes, format="ltrb", relative=False)]
        return fn.rotate(fn.flip(sample), angle=180)

    inputs = [CLIPS[0]], [CLIPS[0][0, ..., 0]], [np.float32([[1, 2, 5, 6]])]
    (clip,), (mask,), (boxes,) = run(graph, *inputs, layout=["FHWC", None, None])
    assert_array_equal(clip, CLIPS[0][:, ::-1])
    assert_array_equal(mask, clip[0, ..., 0])
    assert_allclose(boxes, [[1, 6, 5, 10]], atol=1e-5)


@pytest.mark.parametrize("layout", ["FHWC", "FCHW"])
def test_a_mask_with_frames_follows_its_clip(layout):
    def graph(x, mask):
        both = fn.pad([x, fn.as_mask(mask)], axis_names="HW", shape=(16, 36))
        both = fn.crop(both, crop=(2, 12, 30), crop_pos_z=draw(0, 1), crop_pos_x=draw(0, 1))
        both = fn.flip(both, horizontal=fn.random.coin_flip())
        both = fn.resize(both, size=(15, 21), interp_type=types.INTERP_NN)
        return fn.rotate(both, angle=draw(0, 40), fill_value=0, interp_type=types.INTERP_NN)

    masks, axis = volumes("FHW", np.uint8), layout.index("C")
    clips = [np.stack([each] * 3, axis) for each in masks]
    for clip, mask in zip(*run(graph, clips, masks, layout=[layout, "FHW"]), strict=True):
        assert len(np.unique(mask)) > 50
        assert_array_equal(clip.take(1, axis), mask)


def test_frames_are_picked_and_reordered():
    def graph(x, order):
        return fn.sequence_rearrange(x, new_order=order), *fn.element_extract(x, element_map=(2, 0))

    orders = [np.int32([2, 2, 0, 1]), np.int32([1])]
    outputs = run(graph, CLIPS, orders, layout=["FHWC", None])
    for clip, order, reordered, last, first in zip(CLIPS, orders, *outputs, strict=True):
        assert_array_equal(reordered, clip[order])
        assert_array_equal([last, first], clip[[2, 0]])


def varying(count):
    return fn.per_frame(fn.random.uniform(range=(1, 9), shape=count))


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.hue(x, hue=varying(2)), "values for 2 frames, but there are 3"),
        (lambda x: fn.noise.gaussian(x, stddev=varying(3)), "cannot be per_frame"),
        (lambda x: fn.brightness(x[0], brightness=varying(3)), "must be a clip"),
        (lambda x: fn.rotate([x, fn.as_mask(x[0])], angle=varying(3)), "cannot follow"),
        (lambda x: fn.rotate(x, angle=0, size=fn.per_frame(x[:, 0, 0, :2] + 1)), "one shape"),
        (lambda x: fn.rotate([x, fn.as_mask(x[1:])], angle=0), "one number of frames"),
        (lambda x: fn.sequence_rearrange(x, new_order=(0, 3)), "holds 3, but the clip has 3"),
        (lambda x: fn.element_extract(x, element_map=3), "holds 3, but the clip has 3"),
        (lambda x: fn.per_frame(x[0]), "must begin with F"),
    ],
)
def test_mistakes_are_named(graph, message):
    with pytest.raises(ValueError, match=message):
        run(graph, CLIPS[:1], layout="FHWC")


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_clip_with_its_channels_first_gets_the_same_random_window(dtype):
    clips = list(np.random.default_rng(0).uniform(0, 255, (3, 4, 21, 30, 3)).astype(dtype))
    graph = lambda x: fn.random_resized_crop(x, size=(9, 14))  # noqa: E731
    found = run(graph, [np.moveaxis(clip, 3, 0) for clip in clips], layout="CFHW")
    assert_allclose(np.moveaxis(found, 1, 4), run(graph, clips, layout="FHWC"), atol=1e-3)
