"""The operators on boxes alone, against their definitions in plain NumPy."""

import numpy as np
import pytest
from scipy import stats

from dalliance import fn
from tests.running import run

BOXES = np.float32([[0.1, 0.2, 0.5, 0.6], [0.4, 0.3, 0.9, 0.8], [0.7, 0.05, 0.8, 0.2]])
LABELS = np.int32([5, 6, 7])
SSD = {"scaling": (0.3, 1), "aspect_ratio": (0.5, 2), "allow_no_crop": False}


def area(boxes):
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)


def inside(window):
    return np.clip(BOXES, np.tile(window[:2], 2), np.tile(window[2:], 2))


def crops(count=300, boxes=BOXES, **arguments):
    """Return each sample's window as corners, and the other outputs."""
    graph = lambda *nodes: fn.random_bbox_crop(*nodes, **arguments)  # noqa: E731
    anchors, shapes, *rest = run(graph, [boxes] * count, [LABELS[: len(boxes)]] * count)
    return np.hstack([anchors, np.add(anchors, shapes)]), *rest


def test_bb_flip_and_bbox_paste():
    def graph(boxes, flags):
        centred = fn.as_boxes(boxes, format="cxcywh", relative=True)
        return (
            fn.bb_flip(boxes, horizontal=flags),
            fn.bb_flip(boxes, vertical=1, ltrb=True),
            fn.bb_flip(centred),
            fn.bbox_paste(boxes, ratio=2, paste_x=1, paste_y=0),
        )

    box = np.float32([[0.1, 0.2, 0.3, 0.4]])
    found = run(graph, [box, box[:0], box], [True, True, False])
    wanted = (
        [0.6, 0.2, 0.3, 0.4],
        [0.7, 0.6, 0.9, 0.8],
        [0.9, 0.2, 0.3, 0.4],
        [0.55, 0.1, 0.15, 0.2],
    )
    np.testing.assert_allclose([each[0][0] for each in found], wanted, atol=1e-6)
    assert found[0][1].shape == (0, 4)
    np.testing.assert_allclose(found[0][2], box, atol=1e-7)


@pytest.mark.parametrize("prune", [None, 0, 0.5])
def test_the_kept_boxes_are_clipped_and_relative_to_the_window(prune):
    found = crops(bbox_prune_threshold=prune, output_bbox_indices=True, **SSD)
    for window, boxes, labels, indices in zip(*found, strict=True):
        centres, share = (BOXES[:, :2] + BOXES[:, 2:]) / 2, area(inside(window)) / area(BOXES)
        kept = ((centres > window[:2]) & (centres < window[2:])).all(axis=1)
        kept = kept if prune is None else share > prune
        assert kept.any() and indices.tolist() == np.flatnonzero(kept).tolist()
        assert labels.tolist() == LABELS[kept].tolist()
        wanted = (inside(window)[kept].reshape(-1, 2) - window[:2]) / (window[2:] - window[:2])
        np.testing.assert_allclose(boxes.reshape(-1, 2), wanted, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "every", "threshold"),
    [("iou", True, 0.02), ("iou", False, 0.5), ("overlap", True, 0.7)],
)
def test_windows_meet_the_threshold_and_come_close_to_it(kind, every, threshold):
    windows, *_ = crops(
        thresholds=threshold, threshold_type=kind, all_boxes_above_threshold=every, **SSD
    )
    shared = np.array([area(inside(window)) for window in windows])
    cover = shared / (area(BOXES) + (area(windows)[:, None] - shared) * (kind == "iou"))
    assert threshold - 1e-6 <= (cover.min(1) if every else cover.max(1)).min() < threshold * 1.05


VOLUME_BOXES = np.float32([[0.1, 0.2, 0.3, 0.5, 0.6, 0.9], [0.4, 0.3, 0.1, 0.9, 0.8, 0.4]])


def columns(corners, layout):
    """Write boxes of three axes in one of DALI's layouts, which may leave out the last axis."""
    named = np.hstack([corners, corners[:, 3:] - corners[:, :3]])
    return named[:, ["xyzXYZWHD".index(letter) for letter in layout]]


@pytest.mark.parametrize("layout", ["xyzXYZ", "xyzWHD", "zyxZYX", "DzHyWx", "yxYX", "WHxy"])
def test_boxes_of_any_layout_stay_by_their_centre_and_move_into_the_window(layout):
    ndim, counts = len(layout) // 2, set()
    windows, boxes, labels = crops(100, columns(VOLUME_BOXES, layout), bbox_layout=layout, **SSD)
    for window, found, names in zip(windows, boxes, labels, strict=True):
        start, end = np.zeros(3), np.ones(3)
        start[:ndim], end[:ndim] = window.reshape(2, ndim)
        centres = VOLUME_BOXES.reshape(-1, 2, 3).mean(axis=1)
        kept = ((centres > start) & (centres < end)).all(axis=1)
        moved = ((VOLUME_BOXES[kept].reshape(-1, 2, 3) - start) / (end - start)).clip(0, 1)
        np.testing.assert_allclose(found, columns(moved.reshape(-1, 6), layout), atol=1e-5)
        assert names.tolist() == LABELS[:2][kept].tolist()
        counts.add(len(found))
    assert counts == {1, 2}


@pytest.mark.parametrize("fixed", ["100", "010", "001", "110", "101", "011", "111"])
def test_a_volumes_aspect_ratios_hold_in_pixels_for_each_pair_of_axes(fixed):
    pairs = zip((0.5, 0.75, 1.5), fixed, strict=True)
    ranges = np.array([(ratio, ratio) if flag == "1" else (0.4, 2) for ratio, flag in pairs])
    given = SSD | {"aspect_ratio": ranges.ravel().tolist(), "input_shape": (40, 50, 30)}
    windows, boxes, _ = crops(50, VOLUME_BOXES[:0], **given)
    shares = windows[:, 3:] - windows[:, :3]
    ratios = (shares * (40, 50, 30))[:, [0, 0, 1]] / (shares * (40, 50, 30))[:, [1, 2, 2]]
    assert (ratios > ranges[:, 0] - 1e-4).all() and (ratios < ranges[:, 1] + 1e-4).all()
    assert shares.max(axis=1).min() >= 0.3 and windows.min() >= 0 and windows.max() <= 1
    assert boxes[0].shape == (0, 6)


@pytest.mark.parametrize(
    ("boxes", "arguments", "message"),
    [
        (VOLUME_BOXES * 9, {}, "must be relative"),
        (VOLUME_BOXES[:, ::-1], {}, "no negative side"),
        (VOLUME_BOXES, {"aspect_ratio": (2, 2)}, "no window has the aspect ratios"),
        (VOLUME_BOXES, {"input_shape": (9, 9), "shape_layout": "HW"}, "does not suit"),
        (BOXES, {"aspect_ratio": (1, 2) * 3}, "2 values for boxes in a picture"),
        (BOXES, {"bbox_layout": "xyzXYZ"}, r"\(count, 6\)"),
    ],
)
def test_boxes_and_arguments_must_have_the_same_axes(boxes, arguments, message):
    with pytest.raises(ValueError, match=message):
        crops(1, boxes, **arguments)


def test_without_boxes_sizes_and_places_are_uniform():
    windows, boxes, _ = crops(2000, BOXES[:0], **SSD | {"aspect_ratio": (0.01, 100)})
    sizes = windows[:, 2:] - windows[:, :2]
    shares = np.hstack([(sizes - 0.3) / 0.7, windows[:, :2] / (1 - sizes)])
    assert min(stats.kstest(each, "uniform").pvalue for each in shares.T) > 1e-3
    assert np.abs(np.corrcoef(shares.T) - np.eye(4)).max() < 0.08
    assert boxes[0].shape == (0, 4)


def test_no_crop_is_one_of_the_picks():
    windows, *_ = crops(2000, BOXES[:0], scaling=(0.3, 0.9), thresholds=(0, 0.1, 0.2))
    assert stats.binomtest(int((area(windows) == 1).sum()), 2000, 1 / 4).pvalue > 1e-3


@pytest.mark.parametrize("aspect", [(1.5, 1.5), (0.8, 1.25)])
def test_the_aspect_ratio_is_in_pixels_if_the_shape_is_known(aspect):
    settings = {"aspect_ratio": aspect, "input_shape": (100, 200, 3), "shape_layout": "HWC"}
    windows, *_ = crops(**SSD | settings)
    width, height = ((windows[:, 2:] - windows[:, :2]) * (200, 100)).T
    assert windows.min() >= 0 and windows.max() <= 1 + 1e-6
    assert [(width / height).min(), (width / height).max()] == pytest.approx(aspect, rel=0.03)


def test_a_fixed_shape_is_in_pixels_and_may_overhang():
    windows, *_ = crops(crop_shape=(97, 52), input_shape=(100, 50))
    assert (windows[:, 2:] - windows[:, :2] == (97, 52)).all()
    assert [set(each) for each in windows.T[:2]] == [{0, 1, 2, 3}, {-2, -1, 0}]


def test_an_impossible_threshold_ends_with_the_best_window_and_a_warning():
    with pytest.warns(UserWarning, match="found no window"):
        windows, boxes, _ = crops(2, thresholds=0.9, **SSD)
    assert min(map(len, boxes)) > 0
    assert min((area(inside(each)) / area(each)).min() for each in windows) > 0.03


def test_golden_draws():
    """These values come from the code itself. They pin the stream, which must never change."""
    settings = SSD | {"thresholds": (0, 0.01, 0.02), "num_attempts": 3, "allow_no_crop": True}
    assert crops(4, **settings)[0].astype(float).round(5).tolist() == [
        [0.00748, 0.04732, 0.79599, 0.79343],
        [0.3456, 0.51132, 0.92391, 0.95097],
        [0.34289, 0.03882, 0.88077, 0.7371],
        [0.0, 0.0, 1.0, 1.0],
    ]
    fixed = crops(3, crop_shape=(40, 30), input_shape=(100, 80))[0]
    assert fixed.tolist() == [[2, 9, 42, 39], [43, 41, 83, 71], [40, 25, 80, 55]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scaling": (0.9, 0.3)}, "scaling must be"),
        ({"thresholds": 1.5}, "at most 1"),
        ({"thresholds": ()}, "must not be empty"),
        ({"crop_shape": (9, 9)}, "needs input_shape"),
        ({"crop_shape": (9, 9), "input_shape": (9, 9), "scaling": (0.5, 1)}, "not both"),
        ({"input_shape": (9, 9, 3)}, "must match shape_layout"),
        ({"bbox_layout": "xyXH"}, "must have the letters"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        crops(1, **arguments)
