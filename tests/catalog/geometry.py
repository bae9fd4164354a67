import numpy as np

from dalliance import fn, types
from tests.catalog import Case
from tests.running import pictures

PICTURE_TYPES = (np.uint8, np.uint16, np.float32)


def uniform(low, high, shape=()):
    return fn.random.uniform(range=(low, high), shape=shape)


def boxes_and_labels():
    rng = np.random.default_rng(0)
    counts = (3, 0, 1, 40, 2)
    boxes = [np.sort(rng.random((n, 2, 2), np.float32), axis=1).reshape(n, 4) for n in counts]
    return [boxes, [np.arange(n, dtype=np.int32) for n in counts]]


def warp(x):
    t = fn.transforms
    matrix = t.shear(t.rotation(angle=uniform(-30, 30)), shear=uniform(-0.3, 0.3, 2))
    matrix = t.combine(matrix, t.scale(scale=uniform(0.5, 2, 2)), t.crop(to_end=(1.0, 1.1)))
    matrix = t.translation(matrix, offset=uniform(-9, 9, 2))
    return fn.warp_affine(x, matrix, size=uniform(1, 70, 2), fill_value=uniform(0, 1, 3))


def together(image, mask, boxes, labels):
    marked = fn.as_boxes(boxes, labels, format="ltrb", relative=True)
    sample = [image, fn.as_mask(mask, fill_value=255), *marked]
    sample = fn.rotate(sample, angle=uniform(-90, 90), keep_size=True, fill_value=9)
    sample = fn.paste(sample, ratio=uniform(1, 2), paste_x=uniform(0, 1), fill_value=(1, 2, 3))
    return fn.pad(sample, axis_names="HW", shape=1, align=16)


def on_boxes(boxes, labels):
    boxes = fn.bb_flip(boxes, horizontal=fn.random.coin_flip(), ltrb=True)
    boxes = fn.bbox_paste(boxes, ratio=uniform(1, 2))
    return fn.random_bbox_crop(
        boxes, labels, scaling=(0.3, 1), aspect_ratio=(0.5, 2), thresholds=(0, 0.1)
    )


def in_a_volume(boxes, labels):
    deep = fn.cat(boxes, boxes[:, ::2], axis=1)
    return fn.random_bbox_crop(
        deep, labels, scaling=(0.3, 1), aspect_ratio=(0.5, 2, 1, 1, 0.5, 2), bbox_layout="xyXYzZ"
    )


def instances(image, boxes, labels):
    masks = fn.python_function(
        image, labels, function=lambda x, rows: x[None, :, :, 0] + np.uint8(rows)[:, None, None]
    )
    marked = fn.as_boxes(boxes, labels, fn.as_mask(masks), format="ltrb", relative=True)
    image, *others, masks = fn.random_resized_crop([image, *marked], size=(9, 12))
    return image, *others, fn.as_image(masks)


def keypoints(image, boxes, labels):
    points = fn.stack(boxes[:, :3], boxes[:, 1:], axis=1)
    points = fn.as_keypoints(points, relative=True, flip_pairs=[(0, 1)])
    sample = [image, *fn.as_boxes(boxes, labels, points, format="ltrb", relative=True)]
    sample = fn.rotate(sample, angle=uniform(-90, 90), keep_size=True, fill_value=9)
    return fn.flip(fn.random_resized_crop(sample, size=(9, 12)), horizontal=fn.random.coin_flip())


CASES = [
    Case("keypoints", keypoints, lambda: [pictures(), *boxes_and_labels()]),
    Case("instances", instances, lambda: [pictures(), *boxes_and_labels()]),
    Case("warp_affine", warp, lambda dtype: [pictures(dtype)], dtypes=PICTURE_TYPES),
    Case(
        "rotate_planes",
        lambda x: fn.rotate(x, angle=uniform(-180, 180), dtype=types.FLOAT),
        lambda: [[each.transpose(2, 0, 1) for each in pictures(channels=2)]],
        layout="CHW",
    ),
    Case(
        "rotate_many_channels",
        lambda x: fn.rotate(x, angle=33, fill_value=range(5), interp_type=types.INTERP_NN),
        lambda: [pictures(channels=5)],
    ),
    Case("together", together, lambda: [pictures(), pictures(channels=1), *boxes_and_labels()]),
    Case("pad_to_batch", fn.pad, lambda: boxes_and_labels()[:1], mixes=True),
    Case(
        "erase",
        lambda x: fn.erase(
            x, anchor=uniform(-0.2, 1, 4), shape=uniform(0, 0.6, 4), normalized=True, fill_value=1
        ),
        lambda dtype: [pictures(dtype)],
        dtypes=PICTURE_TYPES,
    ),
    Case("boxes", on_boxes, boxes_and_labels),
    Case("boxes_in_a_volume", in_a_volume, boxes_and_labels),
    Case(
        "coordinates",
        lambda x: fn.coord_flip(
            fn.coord_transform(x, MT=uniform(-2, 2, (2, 5))), flip_y=fn.random.coin_flip()
        ),
        lambda: boxes_and_labels()[:1],
    ),
]
