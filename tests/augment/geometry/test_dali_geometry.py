"""`box_encoder`, `bbox_rotate`, `multi_paste`, `grid_mask` and the warps with a fixed formula."""

import numpy as np
import pytest

from dalliance import fn, types
from tests.running import pictures, run


def test_a_box_takes_its_best_anchor_and_those_above_the_criteria():
    anchors = [(0, 0, 0.5, 0.5), (0, 0, 0.5, 0.4), (0.5, 0.5, 1, 1), (0.5, 0, 1, 0.5)]
    boxes, labels = [np.float32([(0, 0, 0.5, 0.5), (0.8, 0.8, 0.9, 1)])], [np.int32([7, 9])]
    (found,), (classes,) = run(lambda *x: fn.box_encoder(*x, anchors=anchors), boxes, labels)
    assert classes.tolist() == [7, 7, 9, 0]
    wanted = [(0.25, 0.25, 0.5, 0.5)] * 2 + [(0.85, 0.9, 0.1, 0.2), (0.75, 0.25, 0.5, 0.5)]
    np.testing.assert_allclose(found, wanted, atol=1e-6)


def test_a_rotated_box_encloses_its_rotated_pixels():
    picture = np.zeros((60, 90, 3), np.uint8)
    picture[10:30, 40:80] = 255

    def graph(x, box):
        box = fn.bbox_rotate(box, angle=30, input_shape=x.shape(), bbox_normalized=False)
        return fn.rotate(x, angle=30, fill_value=0, interp_type=types.INTERP_NN), box

    (turned,), (box,) = run(graph, [picture], [np.float32([(40, 10, 80, 30)])])
    places = np.argwhere(turned[..., 0])[:, ::-1]
    np.testing.assert_allclose(box[0], [*places.min(axis=0), *places.max(axis=0) + 1], atol=1.2)


@pytest.mark.parametrize("second", [(0, 10), (0, 5)], ids=["side by side", "overlapping"])
def test_multi_paste_covers_earlier_regions_and_clears_the_rest(second):
    data = pictures()
    ids = [np.int32([4 - at, at][: 2 - (at == 3)]) for at in range(5)]
    ends = [np.int32([(0, 0), second][: len(each)]) for each in ids]

    def graph(x, ids, ends):
        options = {"in_anchors": 0 * ends + 2, "shapes": 0 * ends + 10, "output_size": (10, 20)}
        return fn.multi_paste(
            [x, fn.as_mask(x, fill_value=9)], in_ids=ids, out_anchors=ends, **options
        )

    for fill, found in zip((0, 9), run(graph, data, ids, ends), strict=True):
        wanted = np.full((5, 10, 20, 3), fill)
        for canvas, own, places in zip(wanted, ids, ends, strict=True):
            for at, (_, left) in zip(own, places, strict=True):
                canvas[:, left : left + 10] = data[at][2:12, 2:12]
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"in_ids": [5], "output_size": (99, 99)}, "below the batch's size, 5"),
        ({"in_ids": [0]}, "give output_size"),
        ({"output_size": (9, 9)}, "inside the canvas"),
        ({"in_anchors": [(70, 0)]}, "inside its picture"),
        ({"shapes": [(1, 1), (2, 2)]}, "each of the 1 regions"),
        ({"shapes": [(1, 1)], "shapes_rel": [(1, 1)]}, "not both"),
    ],
)
def test_multi_paste_names_what_does_not_fit(options, message):
    with pytest.raises(ValueError, match=message):
        run(lambda x: fn.multi_paste(x, **options), pictures())


def test_grid_mask_hides_squares_of_the_picture_alone():
    def graph(x):
        return fn.grid_mask([x, fn.as_mask(x)], tile=8, ratio=0.25, shift_x=3)

    for x, found, mask in zip(pictures(), *run(graph, pictures()), strict=True):
        rows, columns, _ = np.indices(x.shape)
        np.testing.assert_array_equal(found, x * ((rows % 8 >= 2) | ((columns - 3) % 8 >= 2)))
        np.testing.assert_array_equal(mask, x)


def coordinates(height=48, width=64):
    """Return a picture whose first two channels are each pixel's x and y."""
    return np.dstack([*np.indices((height, width))[::-1], np.ones((height, width))]).astype(
        np.uint8
    )


@pytest.mark.parametrize("operator", [fn.water, fn.sphere])
def test_keypoints_follow_the_picture_unless_it_is_skipped(operator):
    points = np.float32([(20.5, 20.5), (40.5, 30.5), (33.5, 15.5)])

    def graph(x, points, mask):
        return operator([x, fn.as_keypoints(points, relative=False)], mask=mask)

    found, moved = run(graph, [coordinates()] * 2, [points] * 2, [np.int32(1), np.int32(0)])
    x, y = moved[0].astype(int).T
    assert np.abs(moved[0] - points).max() > 3
    np.testing.assert_allclose(found[0][y, x, :2] + 0.5, points, atol=1)
    np.testing.assert_array_equal(found[1], coordinates())
    np.testing.assert_array_equal(moved[1], points)


def test_jitter_draws_its_shifts_evenly_and_stays_inside():
    x = coordinates()
    (found,), (mask,) = run(lambda x: fn.jitter([x, fn.as_mask(x)], nDegree=4), [x])
    shifts = (found.astype(int) - x)[2:-2, 2:-2, :2].reshape(-1, 2)
    kinds, counts = np.unique(shifts, axis=0, return_counts=True)
    assert kinds.tolist() == [[a, b] for a in range(-2, 2) for b in range(-2, 2)]
    assert np.abs(counts - counts.mean()).max() < 4 * counts.mean() ** 0.5
    assert found[..., 2].all()
    np.testing.assert_array_equal(mask, found)


def test_multi_paste_takes_a_place_for_each_frame():
    def graph(x, starts):
        return fn.multi_paste(x, in_anchors=fn.per_frame(starts), output_size=(5, 9))

    clip = np.stack(pictures(sizes=[(8, 10)] * 2))
    (found,) = run(graph, [clip], [np.int32([[(3, 1)], [(4, 1)]])], layout=["FHWC", ""])
    wanted = clip[0, 3:, 1:], np.pad(clip[1, 4:, 1:], ((0, 1), (0, 0), (0, 0)))
    np.testing.assert_array_equal(found, wanted)
