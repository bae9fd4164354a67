"""Every geometric operator moves an image, its mask and its boxes alike.

Each box is drawn into the mask and the image, and is then compared with where its pixels went.
"""

import numpy as np
import pytest

from dalliance import fn, types
from dalliance.augment.geometry.base import Geometric
from tests.running import make, pictures, run

IDS = 10, 70, 200  # no blend of two of them, or with 0, is one of them
IGNORE = 255


def scene(number):
    """Return a mask of three separate boxes, and their corners."""
    rng = np.random.default_rng(number)
    height, width = rng.integers(90, 140, 2)
    mask, corners = np.zeros((height, width, 1), np.uint8), []
    for third, label in enumerate(IDS):
        left, top = third * width // 3 + rng.integers(1, 6), rng.integers(1, height - 36)
        right, bottom = left + rng.integers(14, 24), top + rng.integers(14, 35)
        mask[top:bottom, left:right] = label
        corners.append((left, top, right, bottom))
    return mask, np.float32(corners)


MASKS, CORNERS = zip(*map(scene, range(12)), strict=True)
IMAGES = [np.repeat(mask, 3, axis=2) for mask in MASKS]
LABELS = [np.int64(IDS)] * len(MASKS)


def uniform(low, high, shape=()):
    return fn.random.uniform(range=(low, high), shape=shape)


def coin():
    return fn.random.coin_flip()


def sheared():
    matrix = fn.transforms.shear(shear=uniform(-0.3, 0.3, 2))
    return fn.transforms.translation(matrix, offset=uniform(-40, 40, 2))


MOVES = {
    "rotate": lambda s: fn.rotate(s, angle=uniform(-180, 180), fill_value=0),
    "rotate-cut": lambda s: fn.rotate(s, angle=uniform(-180, 180), size=(50, 60), fill_value=0),
    "warp_affine": lambda s: fn.warp_affine(s, sheared(), fill_value=0),
    "warp_affine-forward": lambda s: fn.warp_affine(s, sheared(), inverse_map=False, fill_value=0),
    "perspective": fn.perspective,
    "elastic": lambda s: fn.elastic(s, alpha=150, sigma=9),
    "grid_distortion": fn.grid_distortion,
    "water": lambda s: fn.water(s, ampl_x=4, ampl_y=3, phase_x=uniform(0, 6)),
    "sphere": fn.sphere,
    "remap": lambda s: fn.remap(s, *np.indices((90, 70))[::-1] * 1.2 + 7.5),
    "paste": lambda s: fn.paste(s, ratio=uniform(1, 2), paste_x=uniform(0, 1), fill_value=0),
    "pad": lambda s: fn.pad(s, axis_names="HW"),
    "rot90": lambda s: fn.rot90(s, k=fn.random.uniform(values=(0, 1, 2, 3))),
    "letterbox": lambda s: fn.letterbox(s, size=(131, 150), fill_value=0),
    "random_crop": lambda s: fn.random_crop(s, size=(150, 60)),
    "paired_random_crop": lambda s: fn.paired_random_crop(s, size=(70, 60)),
    "flip": lambda s: fn.flip(s, horizontal=coin(), vertical=coin()),
    "resize": lambda s: fn.resize(s, size=uniform(60, 200, 2)),
    "resize-roi": lambda s: fn.resize(s, size=(90, 90), roi_start=(80, 10), roi_end=(10, 70)),
    "resize_crop_mirror": lambda s: fn.resize_crop_mirror(
        s, resize_shorter=100, crop=(70, 60), mirror=coin()
    ),
    "random_resized_crop": lambda s: fn.random_resized_crop(s, size=(110, 120)),
    "crop": lambda s: fn.crop(s, crop=(50, 40), crop_pos_x=uniform(0, 1)),
    "crop-pad": lambda s: fn.crop(s, crop=(150, 60), out_of_bounds_policy="pad"),
    "crop_mirror_normalize": lambda s: fn.crop_mirror_normalize(
        s, crop=(70, 60), mirror=coin(), output_layout="HWC"
    ),
    "slice": lambda s: fn.slice(s, uniform(0, 0.5, 2), uniform(0.3, 0.5, 2)),
    "slice-pad": lambda s: fn.slice(s, start=(-9, 5), shape=(70, 150), out_of_bounds_policy="pad"),
    "transpose": lambda s: fn.transpose(s, perm=(1, 0, 2), transpose_layout=False),
    "transpose-twice": lambda s: fn.transpose(fn.transpose(s, perm=(2, 0, 1)), output_layout="HWC"),
}
POLICIES = {
    name: lambda s, name=name: getattr(fn, name)(s)
    for name in ("rand_augment", "trivial_augment", "auto_augment")
}


def moved(move, boxes=CORNERS, format="ltrb", relative=False, masks=MASKS):
    def graph(image, mask, boxes, labels):
        marked = fn.as_boxes(boxes, labels, format=format, relative=relative)
        return move([image, fn.as_mask(mask, fill_value=IGNORE), *marked])

    return run(graph, IMAGES, masks, boxes, LABELS)


def test_every_geometric_operator_is_listed():
    operators = [getattr(each, "operator", object) for each in vars(fn).values()]
    geometric = {each.kind for each in operators if issubclass(each, Geometric)}
    listed = {name.partition("-")[0] for name in MOVES | POLICIES}
    tested_below = {"aug_mix", "jitter", "tensor_resize"}
    assert geometric | {"transpose"} == listed | tested_below


def test_tensor_resize_refuses_boxes():
    with pytest.raises(ValueError, match="one is marked as boxes"):
        moved(lambda s: fn.tensor_resize(s, sizes=60, axes=(0, 1)))


def test_aug_mix_refuses_what_cannot_follow_its_blend():
    with pytest.raises(ValueError, match="masks and boxes cannot follow"):
        moved(fn.aug_mix)


def test_jitter_moves_the_mask_with_its_pixels_and_leaves_the_boxes():
    images, masks, boxes, _ = moved(lambda s: fn.jitter(s, nDegree=5))
    np.testing.assert_equal([image[..., :1] for image in images], list(masks))
    np.testing.assert_equal(list(boxes), list(CORNERS))
    assert (masks[0] != MASKS[0]).any()


@pytest.mark.parametrize("name", MOVES | POLICIES)
def test_boxes_bound_their_pixels(name):
    for image, mask, boxes, labels in zip(*moved((MOVES | POLICIES)[name]), strict=True):
        assert mask.dtype == np.uint8 and mask.shape[:2] == image.shape[:2]
        assert set(np.unique(mask)) <= {0, IGNORE, *IDS}
        assert set(np.unique(mask)) - {0, IGNORE} <= set(labels)
        assert boxes.dtype == np.float32 and boxes.shape == (len(labels), 4)
        assert (boxes >= 0).all() and (boxes[:, 2:] <= mask.shape[1::-1]).all()
        for box, label in zip(boxes, labels, strict=True):
            y, x = np.nonzero(mask[..., 0] == label)
            if len(x) < 20:  # a sliver may slip between the pixels' centres
                assert (box[2:] - box[:2]).min() < 8
                continue
            # The tip of a slanted box holds no pixel's centre.
            slanted = "rotate", "warp_affine", "perspective", "elastic", "water", "sphere"
            slack = 0.51 if name.split("-")[0] not in (*slanted, *POLICIES) else 3
            assert np.abs(box - (x.min(), y.min(), x.max() + 1, y.max() + 1)).max() <= slack
            if name in MOVES:
                assert np.median(image[y, x]) == pytest.approx(label, rel=0.15)


@pytest.mark.parametrize("name", MOVES)
def test_a_mask_without_a_channel_axis_moves_alike(name):
    flat = moved(MOVES[name], masks=[each[..., 0] for each in MASKS])[1]
    np.testing.assert_equal(flat, [each[..., 0] for each in moved(MOVES[name])[1]])


@pytest.mark.parametrize("name", ["rotate", "paste", "pad", "crop-pad", "slice-pad"])
def test_a_cast_mask_must_still_hold_its_fill(name):
    with pytest.raises(ValueError, match="int8 cannot hold its fill_value 255"):
        moved(lambda s: MOVES[name]([s[0], fn.cast(s[1], dtype=types.INT8), *s[2:]]))


@pytest.mark.parametrize("name", ["rotate", "paste", "pad", "crop-pad"])
def test_new_pixels_get_the_masks_own_fill(name):
    _, masks, _, _ = moved(MOVES[name])
    for mask, before in zip(masks, MASKS, strict=True):
        old = 60 * len(before) if name == "crop-pad" else before.size
        assert (mask != IGNORE).sum() == pytest.approx(old, rel=0.01)


@pytest.mark.parametrize(
    "move",
    [
        lambda mask, fill: fn.rotate(mask, angle=45, fill_value=fill),
        lambda mask, fill: fn.pad(mask, axis_names="HW", shape=150, fill_value=fill),
        lambda mask, fill: fn.crop(mask, crop=150, out_of_bounds_policy="pad", fill_values=fill),
        lambda mask, fill: fn.slice(
            mask, end=(150, 150), out_of_bounds_policy="pad", fill_values=fill
        ),
    ],
)
def test_a_lone_mask_takes_the_operators_fill(move):
    def corner(fill):
        found = run(lambda x: move(fn.as_mask(x, fill_value=IGNORE), fill), [MASKS[0][..., 0]])
        return found[0][-1, -1]

    assert [corner(0), corner(99)] == [IGNORE, 99]
    with pytest.raises(ValueError, match="cannot hold its fill_value 300"):
        corner(300)


def test_a_lone_mask_is_spared_as_it_is_in_a_list():
    np.testing.assert_equal(
        run(lambda x: fn.gaussian_blur(fn.as_mask(x), sigma=2), MASKS), list(MASKS)
    )


def test_boxes_drop_out_with_their_labels():
    _, _, boxes, labels = moved(lambda s: fn.slice(s, rel_start=(0.34, 0), rel_end=(1, 1)))
    assert [each.tolist() for each in labels] == [[70, 200]] * len(MASKS)
    _, _, boxes, labels = moved(lambda s: fn.warp_affine(s, [1, 0, 500, 0, 1, 0]))
    assert {each.shape for each in boxes + labels} == {(0, 4), (0,)}


def test_slanted_boxes_are_bounded_by_what_stays_in_view():
    # Both squares become diamonds whose hulls reach into the picture, but only the larger does.
    def graph(image, box):
        matrix = [0.5, -0.5, -3, 0.5, 0.5, -8]
        sample = [image, fn.as_boxes(box, format="ltrb", relative=False)]
        return fn.warp_affine(sample, matrix, inverse_map=False)[1]

    boxes = [np.float32([[0, 0, 10, 10], [0, 0, 14, 14]])]
    np.testing.assert_allclose(run(graph, IMAGES[:1], boxes)[0], [[0, 0, 3, 3]])


@pytest.mark.parametrize("format", ["xywh", "cxcywh"])
@pytest.mark.parametrize("relative", [False, True])
def test_boxes_keep_their_format_and_unit(format, relative):
    def converted(corners, image):
        size = corners[:, 2:] - corners[:, :2]
        rows = np.hstack([corners[:, :2] + size / 2 * (format == "cxcywh"), size])
        return rows / np.tile(image.shape[1::-1], 2) if relative else rows

    images, _, corners, _ = moved(MOVES["rotate-cut"])
    given = list(map(converted, CORNERS, IMAGES))
    found = moved(MOVES["rotate-cut"], given, format, relative)[2]
    for rows, wanted in zip(found, map(converted, corners, images), strict=True):
        np.testing.assert_allclose(rows, wanted, atol=1e-4)


@pytest.mark.parametrize(
    "change",
    [
        lambda s: fn.noise.gaussian(s, stddev=30),
        lambda s: fn.dropout(s, dropout_prob=0.5),
        lambda s: fn.brightness_contrast(s, brightness=0.5),
        lambda s: fn.gaussian_blur(s, sigma=2),
        lambda s: fn.erase(s, anchor=(0, 0), shape=(80, 80), fill_value=(1, 2, 3)),
        lambda s: fn.random_erasing(s, probability=1, value=9),
        lambda s: fn.random_apply(s, fn.invert, 1),
        lambda s: fn.normalize(s),
        fn.equalize,
    ],
)
def test_operators_on_colour_change_only_the_image(change):
    images, *marks = moved(lambda s: fn.flip(fn.flip(change(s))))
    assert not np.array_equal(images[0], IMAGES[0])
    np.testing.assert_equal(marks, [MASKS, CORNERS, LABELS])


def test_marks_outlive_branches_casts_and_arithmetic():
    def move(sample):
        image, mask, boxes, labels = fn.random_apply(sample, fn.flip, 0.5)
        sample = [image * (mask > 0), fn.cast(mask, dtype=types.INT64), boxes, labels + 1]
        return fn.rotate(sample, angle=30, keep_size=True)

    images, masks, _, labels = moved(move)
    assert set(np.unique(masks[0])) == {0, *IDS} < set(np.unique(images[0]))
    assert labels[0].tolist() == [11, 71, 201]


def test_a_mask_without_channels_and_samples_without_boxes():
    def graph(image, mask, boxes):
        boxes = fn.as_boxes(boxes, format="xywh", relative=True)
        return fn.rotate([image, fn.as_mask(mask), boxes], angle=90, dtype=types.FLOAT)[1:]

    masks = [each[..., 0] for each in MASKS[:2]]
    found = run(graph, IMAGES[:2], masks, [np.empty((0, 4))] * 2)
    np.testing.assert_equal(found, [list(map(np.rot90, masks)), [np.empty((0, 4))] * 2])


def marked(boxes, *labels, relative=False):
    return fn.as_boxes(boxes, *labels, format="ltrb", relative=relative)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x, b, n: marked(b, relative=True), "seem to be in pixels"),
        (lambda x, b, n: fn.bb_flip(b), "seem to be in pixels"),
        (lambda x, b, n: fn.random_bbox_crop(b), "seem to be in pixels"),
        (lambda x, b, n: fn.bb_flip(marked(b / 999)), "are in pixels"),
        (lambda x, b, n: fn.bb_flip(marked(b / 999, relative=True), ltrb=False), "marked as ltrb"),
        (lambda x, b, n: marked(b[:, :3]), r"shape \(count, 4\)"),
        (lambda x, b, n: marked(b * np.nan), "must be finite"),
        (lambda x, b, n: marked(b[:, ::-1]), "read as ltrb, the box .* negative width"),
        (lambda x, b, n: fn.bb_flip(b / -999), "read as xywh, the box .* negative width"),
        (lambda x, b, n: fn.flip(fn.transpose(x, perm=(1, 0, 2))), "transpose_layout=False"),
        (lambda x, b, n: marked(b, n[1:]), "3 boxes, but labels of shape"),
        (lambda x, b, n: fn.crop([x, marked(b, n)[0]], crop=(9, 9)), "labels must come too"),
        (lambda x, b, n: fn.flip([x, *marked(b / 9, n)[::-1]]), "right after their boxes"),
        (lambda x, b, n: fn.flip(marked(b)), "move with their picture"),
        (lambda x, b, n: fn.flip([x, b]), "fn.as_boxes"),
        (lambda x, b, n: fn.flip([x, fn.as_mask(x[1:])]), "does not fit its image"),
        (lambda x, b, n: fn.as_mask(x, fill_value=-1), "cannot hold its fill_value -1"),
        (lambda x, b, n: fn.as_mask(n), "a mask must be"),
        (lambda x, b, n: fn.warp_affine([x, marked(b)], [0] * 6), "no inverse"),
    ],
)
def test_mistakes_are_named(graph, message):
    with pytest.raises(ValueError, match=message):
        make(graph, pictures()[:1], CORNERS[:1], LABELS[:1]).run()
