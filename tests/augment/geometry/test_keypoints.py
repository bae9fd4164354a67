"""Keypoints go where their picture's content goes."""

from types import SimpleNamespace

import numpy as np
import pytest

from dalliance import fn, types
from dalliance.augment.geometry.base import Affine, Geometric, PointMap
from tests.running import make, run

pytestmark = pytest.mark.filterwarnings("error")
HEIGHT, WIDTH = 80, 120
POINTS = np.float32([[50.3, 33.8, 2], [71.5, 44.1, 1], [58.9, 47.5, 2]])
IMAGE = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
COLOUR = "brightness color sharpness posterize solarize contrast auto_contrast equalize".split()  # noqa: SIM905
LINEAR = {"interp_type": types.INTERP_LINEAR, "fill_value": 0}


def angle():
    return fn.random.uniform(range=(-180, 180))


OPERATORS = {
    "resize": lambda s: fn.resize(s, size=(131, 75)),
    "resize a region": lambda s: fn.resize(s, size=(70, 99), roi_start=(9, 20), roi_end=(70, 99)),
    "resize_crop_mirror": lambda s: fn.resize_crop_mirror(s, size=(99, 111), crop=70, mirror=1),
    "random_resized_crop": lambda s: fn.random_resized_crop(s, size=(90, 70), random_area=(0.7, 1)),
    "crop": lambda s: fn.crop(s, crop=(51, 140), out_of_bounds_policy="pad"),
    "normalize": lambda s: fn.crop_mirror_normalize(s, crop=61, mirror=1, output_layout="HWC"),
    "flip": lambda s: fn.flip(s, horizontal=fn.random.coin_flip(), vertical=fn.random.coin_flip()),
    "slice": lambda s: fn.slice(s, start=[15, 7], shape=[90, 60]),
    "transpose": lambda s: fn.transpose(s, perm=(1, 0, 2), transpose_layout=False),
    "pad": lambda s: fn.pad(s, axis_names="HW", shape=130),
    "paste": lambda s: fn.paste(s, ratio=1.7, paste_x=0.3, fill_value=0),
    "rotate": lambda s: fn.rotate(s, angle=angle(), fill_value=0),
    "rotate in place": lambda s: fn.rotate(s, angle=angle(), keep_size=True, fill_value=0),
    "warp": lambda s: fn.warp_affine(s, [-0.9, 0.2, 100, 0.1, 0.8, 0], size=(90, 110), **LINEAR),
    "rand_augment": lambda s: fn.rand_augment(s, 2, 5, excluded=COLOUR, **LINEAR),
    "trivial_augment": lambda s: fn.trivial_augment(
        s, excluded=[*COLOUR, "shear_x", "shear_y", "rotate", "translate_y"], **LINEAR
    ),
}


def blobs():
    """Return a picture with a Gaussian blob on each point, each in its own channel."""
    y, x = np.indices((HEIGHT, WIDTH))[..., None] + 0.5
    squares = (x - POINTS[:, 0]) ** 2 + (y - POINTS[:, 1]) ** 2
    return np.rint(255 * np.exp(-squares / 12)).astype(np.uint8)


def centres(image):
    y, x = np.indices(image.shape[:2])[..., None] + 0.5
    return np.stack([(each * image).sum((0, 1)) / image.sum((0, 1)) for each in (x, y)], axis=1)


def turning(points):
    """Return 1 for a clockwise triangle, and -1 for its mirror image."""
    return np.sign(np.linalg.det(points[1:, :2] - points[0, :2]))


def moved(operator, points, **marking):
    def graph(image, points):
        return operator([image, fn.as_keypoints(points, **{"relative": False} | marking)])[1]

    return run(graph, [IMAGE], [points], layout=["HWC", None])[0]


@pytest.mark.parametrize("name", OPERATORS)
def test_points_stay_on_their_blobs_and_a_mirror_swaps_pairs(name):
    def graph(image, points):
        relative = fn.as_keypoints(points / [WIDTH, HEIGHT, 1], relative=True)
        paired = fn.as_keypoints(points, relative=False, flip_pairs=[(0, 1)])
        return OPERATORS[name]([image, relative, paired])

    for image, relative, paired in zip(*run(graph, [blobs()] * 8, [POINTS] * 8), strict=True):
        wanted = np.c_[centres(image), POINTS[:, 2]]
        np.testing.assert_allclose(relative * (*image.shape[1::-1], 1), wanted, atol=0.1)
        order = [0, 1, 2] if turning(wanted) == turning(POINTS) else [1, 0, 2]
        np.testing.assert_allclose(paired, wanted[order], atol=0.1)


def test_a_point_that_left_stays_invisible_when_its_place_comes_back():
    def crop_and_pad(sample):
        sample = fn.slice(sample, start=[0, 0], shape=[60, 80])
        return fn.flip(fn.pad(sample, axis_names="HW", shape=200))

    points = np.float32([[10, 10, 2, 7], [70, 10, 2, 8], [10, 90, 1, 9], [np.nan, 1, 1, 3]])
    wanted = [[130, 10, 0, 8], [190, 10, 2, 7], [190, 90, 0, 9], [np.nan, np.nan, 0, 3]]
    np.testing.assert_array_equal(moved(crop_and_pad, points, flip_pairs=[(1, 0)]), wanted)


def test_points_on_the_edge_stay_visible_and_two_columns_are_enough():
    corners = np.float32([[0, 0, 1], [WIDTH, HEIGHT, 1], [0, HEIGHT, 1]])
    assert moved(lambda s: fn.rotate(s, angle=90), corners)[:, 2].all()
    assert moved(fn.flip, np.int32([[1, 2], [300, 4]])).tolist() == [[119, 2], [-180, 4]]


BOXES = np.float32([[2, 2, 10, 12], [90, 10, 99, 20], [20, 6, 70, 14]])
OBJECTS = np.concatenate([BOXES.reshape(3, 2, 2), np.ones((3, 2, 1), np.float32)], axis=2)


def left_half(sample):
    return fn.slice(sample, start=[0, 0], shape=[60, 80])


@pytest.mark.parametrize("given_to_boxes", [False, True])
def test_objects_drop_out_with_their_boxes(given_to_boxes):
    def graph(image, boxes, points):
        points = fn.as_keypoints(points, relative=False, flip_pairs=[(0, 1)])
        if given_to_boxes:
            boxes, points = fn.as_boxes(boxes, points, format="ltrb", relative=False)
        else:
            boxes = fn.as_boxes(boxes, format="ltrb", relative=False)
        return fn.flip(left_half([image, points, boxes]))[1]

    inputs = [IMAGE] * 3, [BOXES, BOXES[1:2], []], [OBJECTS, OBJECTS[1:2], []]
    found = run(graph, *inputs, layout=["HWC", "", ""])
    assert found[0].tolist() == [[[50, 12, 1], [58, 2, 1]], [[-10, 14, 0], [40, 6, 1]]]
    assert found[1].shape == found[2].shape == (0, 2, 3)


def test_one_point_for_each_box_drops_out_only_if_it_was_given_to_the_boxes():
    def graph(image, boxes):
        points = fn.as_keypoints(fn.as_image(boxes)[:, :2], relative=False)
        boxes, owned = fn.as_boxes(boxes, points, format="ltrb", relative=False)
        return left_half([image, boxes, fn.cast(owned, dtype=np.float64), points])[2:]

    (owned,), (free,) = run(graph, [IMAGE], [BOXES])
    assert (owned.tolist(), free.tolist()) == ([[2, 2], [20, 6]], BOXES[:, :2].tolist())


def test_keypoints_that_would_be_left_behind_are_an_error():
    def marked(boxes, points):
        points = fn.as_keypoints(points, relative=False)
        return fn.as_boxes(boxes / 100, points, format="ltrb", relative=True)[0]

    for crop in left_half, lambda sample: fn.random_bbox_crop(sample[1]):
        with pytest.raises(ValueError, match="their keypoints"):
            run(lambda x, *more, crop=crop: crop([x, marked(*more)]), [IMAGE], [BOXES], [OBJECTS])


def test_a_part_is_keypoints_only_if_it_has_their_columns():
    def graph(points):
        points = fn.as_keypoints(points, relative=False)
        return points[0], points[..., :2], points[..., 2]

    one, plain, visibility = make(graph, [OBJECTS], layout="").run()
    assert (one.role.per_box, plain.role.per_box, visibility.role) == (False, True, None)


class _Squared(Geometric):
    def plan(self, ctx, picture):
        return SimpleNamespace(height=picture.height, width=picture.width)

    def move(self, ctx, picture, plan):
        return picture.sample

    def point_maps(self, ctx, picture, plan):
        return [PointMap(lambda x: ctx.python(np.square, x), mirrors=True), Affine(x0=-50)]


def test_an_operator_may_give_its_own_map():
    points = np.float32([[8, 2, 1], [11, 3, 1]])
    assert moved(_Squared(), points, flip_pairs=[(0, 1)]).tolist() == [[71, 9, 0], [14, 4, 1]]


@pytest.mark.parametrize(
    ("points", "marking", "message"),
    [
        (POINTS[0], {}, r"rows of x, y.*not \(3,\)"),
        (POINTS[:, :1], {}, r"rows of x, y.*not \(3, 1\)"),
        (POINTS, {"flip_pairs": [(1, 3)]}, r"flip_pairs has \(1, 3\).*3 points"),
        (POINTS, {"flip_pairs": [(-1, 0)]}, "flip_pairs must hold 0"),
        (POINTS, {"flip_pairs": [(0, 1), (1, 2)]}, "point 1 with both 0 and 2"),
        (POINTS, {"flip_pairs": [1, 2]}, "flip_pairs must be a list of tuples"),
        (POINTS, {"flip_pairs": [(0, 1, 2)]}, "flip_pairs must have 2 values"),
        (POINTS, {"relative": True}, "seem to be in pixels"),
    ],
)
def test_bad_keypoints_are_named(points, marking, message):
    with pytest.raises(ValueError, match=message):
        moved(fn.flip, points, **marking)


def test_keypoints_need_a_picture_that_they_still_fit():
    with pytest.raises(ValueError, match="move with their picture"):
        run(lambda x: fn.flip(fn.as_keypoints(x, relative=False)), [POINTS])
