"""Warps that are not affine: their maps against SciPy, and their labels against the pictures."""

import hashlib

import numpy as np
import pytest
from scipy import interpolate, ndimage

from dalliance import fn, types
from tests.running import make, pictures, run, warnings_of

HEIGHT, WIDTH = 90, 141
Y, X = np.indices((HEIGHT, WIDTH)) + 0.5
PLACES = np.float32(np.dstack([X, Y]))
"""A picture whose values are its pixels' places, so that a warp of it shows the warp's map."""
MATRIX = np.array([[1.1, 0.2, -14], [-0.1, 1.2, 3], [0.002, -0.001, 1]])
WAVES = X * 0.9 + 6 * np.sin(Y / 9), Y + 4 * np.cos(X / 11) + 0.1 * X
WARPS = {
    "perspective": lambda x, **k: fn.perspective(x, **k),
    "matrix": lambda x, **k: fn.perspective(x, MATRIX, size=(70, 160), **k),
    "elastic": lambda x, **k: fn.elastic(x, alpha=120, sigma=7, **k),
    "grid": lambda x, **k: fn.grid_distortion(x, distort_limit=0.7, normalized=False, **k),
    "remap": lambda x, **k: fn.remap(x, *WAVES, **k),
}
BOXES = np.float32([[20, 15, 70, 60], [100.5, 40.25, 103, 42], [0, 0, 141, 90], [90, 2, 139, 30]])


def shown(warp, count=3):
    """Return each sample's map, with NaN where the output shows anything but the input."""
    return run(lambda x: warp(x, fill_value=np.nan), [PLACES] * count)


def uniforms(name, count):
    pipe = make(lambda: fn.random.uniform(range=(0, 1), shape=count, name=name), batch_size=3)
    return pipe.run()[0].as_array().astype(float)


def moved(warp, points, boxes=BOXES, count=3, **marks):
    def graph(x, points, boxes, labels):
        marked = fn.as_boxes(boxes, labels, format="ltrb", relative=False)
        points = fn.as_keypoints(points, relative=False, **marks)
        return warp([x, points, *marked], fill_value=np.nan)

    rows = np.float32(np.c_[points, np.ones(len(points))])
    inputs = PLACES, rows, np.float32(boxes), np.arange(len(boxes))
    return zip(*run(graph, *([each] * count for each in inputs)), strict=True)


def looked_up(places, points):
    at = points[:, 1::-1].T - 0.5
    planes = places.transpose(2, 0, 1)
    return np.c_[*(ndimage.map_coordinates(p, at, order=1, cval=np.nan) for p in planes)]


@pytest.mark.parametrize("name", WARPS)
def test_keypoints_and_boxes_go_where_the_content_went(name):
    points = np.random.default_rng(0).uniform(0, (WIDTH, HEIGHT), (300, 2))
    for places, found, boxes, labels in moved(WARPS[name], points):
        size, visible = places.shape[1::-1], found[:, 2] == 1
        beyond = np.maximum(-found[:, :2], found[:, :2] - size).max(axis=1)
        assert np.array_equal(visible, beyond <= 1e-3)  # the margin of all keypoints
        errors = np.hypot(*(looked_up(places, found) - points).T)
        assert np.isfinite(errors).sum() > 150 and np.nanmax(errors) < 0.2
        for point in points[~visible]:  # no pixel away from the edge shows it
            assert not (np.abs(places[1:-1, 1:-1] - point).max(axis=2) < 0.2).any()
        # Boxes against the bounds of their content, in a picture that is four times as fine.
        fine = ndimage.zoom(places, (4, 4, 1), order=1, grid_mode=True, mode="nearest")
        for label, box in enumerate(BOXES):
            rows, columns = np.nonzero(((fine >= box[:2]) & (fine <= box[2:])).all(axis=2))
            assert (label in labels) == bool(len(rows))
            if len(rows):
                wanted = (
                    np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / 4
                )
                # The reference lacks the pixels that blend with the border.
                tolerance = 3.5 if label == 2 else 0.6
                np.testing.assert_allclose(boxes[list(labels).index(label)], wanted, atol=tolerance)


def test_a_point_is_found_where_the_picture_folds():
    points = np.random.default_rng(1).uniform(30, (WIDTH - 30, HEIGHT - 30), (200, 2))
    for places, found, _, _ in moved(lambda x, **k: fn.elastic(x, alpha=600, sigma=8, **k), points):
        assert (np.diff(places[..., 0], axis=1) < 0).any()
        assert found[:, 2].all() and np.nanmax(np.abs(looked_up(places, found) - points)) < 0.2


def test_a_map_may_jump_mirror_and_have_holes():
    mapx = np.where(X < 40, X + 100, X - 40)  # the last column but one is not shown
    mapx[60:, 40:] = np.nan
    points = [[100.2, 10], [139.9, 10], [0.1, 5], [50, 80], [140.8, 3]]
    boxes = [[110, 10, 120, 20], [10, 65, 30, 85], [0, 50, 30, 85]]
    ((_, found, boxes, labels),) = moved(lambda x, **k: fn.remap(x, mapx, Y, **k), points, boxes, 1)
    np.testing.assert_allclose(found[[1, 2]], [[39.9, 10, 1], [40.1, 5, 1]], atol=1e-3)
    assert found[:, 2].tolist() == [1, 1, 1, 0, 0] and np.isfinite(found).all()
    np.testing.assert_allclose(boxes, [[10, 10, 20, 20], [40, 50, 70, 60]], atol=0.01)
    assert labels.tolist() == [0, 2]

    mirror = [[-1, 0, WIDTH], [0, 1, 0], [0, 0, 1]]
    for warp in (
        lambda x, **k: fn.remap(x, WIDTH - X, Y, **k),
        lambda x, **k: fn.perspective(x, mirror, **k),
        lambda x, **k: fn.perspective(x, -2 * np.array(mirror), **k),
    ):
        ((_, found, _, _),) = moved(warp, [[1, 2], [30, 40]], count=1, flip_pairs=[(0, 1)])
        np.testing.assert_allclose(found, [[111, 40, 1], [140, 2, 1]], atol=1e-3)


def test_a_box_across_the_horizon_keeps_its_visible_part():
    forwards = [[1, 0, 0], [0, 1, 0], [0, -0.02, 1]]  # the horizon is at y = 50
    boxes = [[10, 10, 20, 80], [10, 60, 20, 80]]
    ((_, _, found, labels),) = moved(
        lambda x, **k: fn.perspective(x, forwards, inverse_map=False, **k), [[1, 1]], boxes, 1
    )
    np.testing.assert_allclose(found, [[12.5, 12.5, 20 * 2.8, 90]], rtol=1e-6)
    assert labels.tolist() == [0]


@pytest.mark.parametrize("name", ["matrix", "elastic", "grid"])
def test_masks_stacks_and_relative_boxes_follow(name):
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[15:60, 20:70] = 7

    def graph(x, mask, stack, boxes):
        marked = fn.as_boxes(boxes, fn.as_mask(stack), format="cxcywh", relative=True)
        return WARPS[name]([x, fn.as_mask(mask, fill_value=255), *marked], fill_value=np.nan)

    boxes = np.float32([[45, 37.5, 50, 45]] * 2) / np.float32([WIDTH, HEIGHT] * 2)
    inputs = [PLACES], [mask], [np.stack([mask, mask * 2])], [boxes]
    (places,), (found,), (boxes,), (stack,) = run(graph, *inputs, layout=["HWC", "HW", "CHW", ""])
    known = np.isfinite(places[..., 0]) & (np.abs(places - np.rint(places)) > 1e-3).all(axis=2)
    columns, rows = places[known].astype(int).T
    assert np.array_equal(found[known], mask[rows, columns]) and found.max() == 255
    assert np.array_equal(stack, [(found == 7) * 7, (found == 7) * 14])
    rows, columns = np.nonzero(stack[0])
    size = boxes[0, 2:] * found.shape[::-1]
    np.testing.assert_allclose(size, [np.ptp(columns) + 1, np.ptp(rows) + 1], atol=1.6)


def test_perspective_takes_the_start_points_to_the_end_points():
    start, end = [[5, 8], [130, 3], [120, 80], [9, 70]], [[20, 30], [100, 9], [135, 88], [2, 60]]
    ((_, found, _, _),) = moved(
        lambda x, **k: fn.perspective(x, startpoints=start, endpoints=end, **k), start, count=1
    )
    np.testing.assert_allclose(found[:, :2], end, atol=1e-4)


def test_perspective_uses_its_draws_as_the_manual_says():
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    results = moved(
        lambda x, **k: fn.perspective(x, distortion_scale=0.4, **k), corners * (WIDTH, HEIGHT)
    )
    for (_, found, _, _), u in zip(results, uniforms("perspective#0", 8), strict=True):
        wanted = (corners + (0.5 - corners) * 0.4 * u.reshape(4, 2)) * (WIDTH, HEIGHT)
        np.testing.assert_allclose(found[:, :2], wanted, atol=1e-4)


def test_the_strongest_random_perspective_never_tears_the_picture():
    corners = [[0, 0], [WIDTH, 0], [WIDTH, HEIGHT], [0, HEIGHT]]
    for _, found, _, _ in moved(
        lambda x, **k: fn.perspective(x, distortion_scale=1, **k), corners, count=200
    ):
        x, y = (np.roll(found[:, :2], -1, axis=0) - found[:, :2]).T
        assert (x * np.roll(y, -1) > y * np.roll(x, -1)).all()


def test_elastic_uses_its_draws_as_the_manual_says():
    alpha, sigma = 80, 6
    spacing = np.sqrt(3) * sigma
    rows, columns = int(HEIGHT / spacing) + 4, int(WIDTH / spacing) + 4
    pipe = make(lambda: fn.random.normal(shape=(rows, 2, columns), name="elastic#0"), batch_size=3)
    maps = shown(lambda x, **k: fn.elastic(x, alpha=alpha, sigma=sigma, **k))
    for places, normals in zip(maps, pipe.run()[0].as_array(), strict=True):
        knots = normals * alpha / sigma * 315 / (302 * np.sqrt(12 * np.pi))
        for axis, side in (0, Y[:, 0]), (2, X[0]):
            places_of_knots = np.arange(-3, knots.shape[axis] + 1) * spacing
            knots = interpolate.BSpline(places_of_knots, knots, 3, axis=axis)(side)
        assert np.nanmax(np.abs(places - PLACES - knots.transpose(0, 2, 1))) < 1e-4


@pytest.mark.parametrize("normalized", [True, False])
def test_grid_distortion_uses_its_draws_as_the_manual_says(normalized):
    settings = {"num_steps": 4, "distort_limit": (-0.5, 0.2), "normalized": normalized}
    maps = shown(lambda x, **k: fn.grid_distortion(x, **settings, **k))
    for places, u in zip(maps, uniforms("grid_distortion#0", 8), strict=True):
        for axis, side in enumerate((WIDTH, HEIGHT)):
            ends = np.r_[0, np.cumsum(0.5 + 0.7 * u.reshape(2, 4)[axis])]
            ends *= side / (ends[-1] if normalized else 4)
            wanted = np.interp(PLACES[..., axis], np.linspace(0, side, 5), ends)
            assert np.nanmax(np.abs(places[..., axis] - wanted)) < 1e-4


GOLDEN = {
    "perspective": "6238a2c5da515cd0",
    "elastic": "acfe243d84e6d141",
    "grid_distortion": "a77fc76a43892a3c",
}
"""These digests are golden: this code made them, and they stay."""


@pytest.mark.parametrize("name", GOLDEN)
def test_golden_results(name):
    ramp = (np.arange(24 * 40 * 3) * 7 % 251).astype(np.uint8).reshape(24, 40, 3)
    found = np.array(run(getattr(fn, name), [ramp] * 4))
    assert hashlib.sha256(found).hexdigest()[:16] == GOLDEN[name]


@pytest.mark.parametrize("interp_type", [types.INTERP_NN, types.INTERP_LINEAR, types.INTERP_CUBIC])
def test_wild_maps_give_the_fill(interp_type):
    wild = np.float32([[np.nan, np.inf, -np.inf, 3e38, -3e9, 2e7] * 7])
    settings = {"fill_value": 9, "interp_type": interp_type}
    found = run(lambda x, m: fn.remap(x, m, wild[:, ::-1], **settings), pictures()[:1], [wild])
    assert np.unique(found).tolist() == [9]


@pytest.mark.parametrize("name", ["perspective", "elastic", "grid"])
def test_tiny_pictures_and_no_objects(name):
    def graph(x, points, boxes):
        marked = fn.as_boxes(boxes, format="ltrb", relative=True)
        sample = [x, fn.as_keypoints(points, relative=True), marked]
        return WARPS[name](sample, border_mode="replicate")

    images = [np.full((*size, 2), 0.5, np.float32) for size in ((1, 1), (1, 9), (3, 2))]
    points = [np.float32([[0.5, 0.5]]), np.zeros((0, 2), np.float32), np.float32([[np.nan, 0]])]
    found, points, boxes = run(graph, images, points, [np.zeros((0, 4), np.float32)] * 3)
    np.testing.assert_allclose(np.concatenate(found, axis=None), 0.5, rtol=1e-6)
    assert np.isfinite(points[0]).all() and len(points[1]) == 0 and np.isnan(points[2][0, 0])
    assert [each.shape for each in boxes] == [(0, 4)] * 3


def test_pictures_of_different_sizes_warn_only_where_the_map_is_in_pixels():
    large, small = [PLACES], [PLACES[::2, ::2].copy()]
    for name, warp in WARPS.items():
        messages = warnings_of(lambda *sample, warp=warp: warp(list(sample)), large, small)
        assert len(messages) == (name in ("matrix", "elastic", "remap")), name


LINE = [[0, 0], [1, 1], [2, 2], [0, 5]]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.perspective(x, np.eye(2, 3)), "matrix must have 3 rows of 3"),
        (lambda x: fn.perspective(x, np.ones((3, 3)), inverse_map=False), "no inverse"),
        (lambda x: fn.perspective(x, np.eye(3), distortion_scale=0.1), "only one of"),
        (lambda x: fn.perspective(x, distortion_scale=2), "distortion_scale must be"),
        (lambda x: fn.perspective(x, inverse_map=False), "needs a matrix"),
        (lambda x: fn.perspective(x, startpoints=LINE), "given together"),
        (lambda x: fn.perspective(x, startpoints=LINE, endpoints=LINE), "startpoints may lie on"),
        (lambda x: fn.elastic(x, sigma=0), "sigma must be at least 1"),
        (lambda x: fn.elastic(x[:0]), "must not be empty"),
        (lambda x: fn.elastic(x, fill_value=1, border_mode="wrap"), "takes no fill_value"),
        (lambda x: fn.grid_distortion(x, num_steps=0), "num_steps must be"),
        (lambda x: fn.grid_distortion(x, distort_limit=(0.3, 0.1)), "low <= high"),
        (lambda x: fn.grid_distortion(x, distort_limit=(0, 0, 0)), "one number or two"),
        (lambda x: fn.remap(x, X, Y.T), "one shape"),
        (lambda x: fn.remap(x, PLACES, Y), r"mapx must have the shape \(height, width\)"),
        (lambda x: fn.remap(x, X, Y[:0]), "mapy must not be empty"),
        (lambda x: fn.remap(x, X, Y, interp=types.INTERP_AREA), "not INTERP_AREA"),
    ],
)
def test_bad_arguments_are_named(graph, message):
    with pytest.raises(ValueError, match=message):
        run(graph, pictures())
