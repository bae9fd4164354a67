import numpy as np

from dalliance import fn, types
from tests.catalog import Case
from tests.catalog.geometry import PICTURE_TYPES, boxes_and_labels, uniform
from tests.running import pictures


def anchors(cells=5):
    """Return relative boxes of three shapes around each cell of a grid."""
    centres = (np.indices((cells, cells)).reshape(2, -1, 1).T + 0.5) / cells
    reaches = np.array([[[0.1, 0.1]], [[0.3, 0.15]], [[0.2, 0.35]]])
    corners = np.concatenate([centres - reaches, centres + reaches], axis=2)
    return corners.reshape(-1, 4).clip(0, 1).astype(np.float32)


def label_maps():
    return [[each[..., 0] // 64 for each in pictures()]]


def sensors(dtype):
    return [pictures(dtype, 1, [(4, 4), (38, 70), (20, 6), (6, 134)])]


def encoded(boxes, labels):
    return fn.box_encoder(boxes, labels, anchors=anchors(), offset=True, stds=(0.1, 0.1, 0.2, 0.2))


def rotated(boxes, labels):
    return fn.bbox_rotate(
        boxes, labels, angle=uniform(-90, 90), input_shape=(40, 60), keep_size=True
    )


def windows(x):
    corner = fn.roi_random_crop(x, crop_shape=(9, 5, 3), roi_start=(4, 2, 0), roi_shape=(3, 11, 3))
    return corner, *fn.random_crop_generator(fn.shapes(x))


def picked(mask):
    pixel = fn.segmentation.random_mask_pixel(mask, foreground=fn.random.coin_flip(), threshold=1)
    return pixel, *fn.segmentation.random_object_bbox(mask, k_largest=4, output_class=True)


def selected():
    polygons = np.int32([[0, 0, 3], [1, 3, 7], [0, 7, 10]])
    return fn.segmentation.select_masks(
        fn.random.choice(2, shape=1), polygons, uniform(0, 1, (10, 2))
    )


def pasted(x):
    places = {"in_anchors_rel": uniform(0, 0.4, (2, 2)), "out_anchors_rel": uniform(0, 0.4, (2, 2))}
    return fn.multi_paste(x, x, shapes=[(9, 7), (5, 10)], output_size=(24, 30), **places)


def pasted_from_batch(x):
    ids, ends = fn.random.choice(5, shape=3), [(0, 0), (4, 9), (2, 3)]
    return fn.multi_paste(x, in_ids=ids, out_anchors=ends, output_size=(80, 80))


def displaced(x):
    x = fn.water(x, ampl_x=uniform(0, 5), mask=fn.random.coin_flip())
    return fn.jitter(fn.sphere(x), nDegree=5)


def morphology(x):
    x = fn.experimental.dilate(x, mask_size=fn.random.choice([1, 2, 7], shape=2))
    return fn.experimental.erode(x, border_mode="wrap", iterations=2)


def debayered(x):
    return fn.debayer(x, blue_position=fn.random.choice(2, shape=2))


def warped(x):
    return fn.experimental.warp_perspective(x, [1, 0.2, 3, 0, 1, 2, 0.01, 0, 1], size=(20, 30))


def typed(dtype):
    return [pictures(dtype)]


CASES = [
    Case("box_encoder", encoded, boxes_and_labels),
    Case("bbox_rotate", rotated, boxes_and_labels),
    Case("window generators", windows, lambda: [pictures()]),
    Case("mask picks", picked, label_maps),
    Case("select_masks", selected),
    Case("multi_paste", pasted, typed, dtypes=PICTURE_TYPES),
    Case("multi_paste by ids", pasted_from_batch, lambda: [pictures()], mixes=True),
    Case("displacements", displaced, typed, dtypes=(np.uint8, np.float32)),
    Case(
        "grid_mask",
        lambda x: fn.grid_mask(x, tile=9, angle=uniform(-3, 3), shift_x=uniform(0, 9)),
        typed,
        dtypes=PICTURE_TYPES,
    ),
    Case(
        "laplacian",
        lambda x: fn.laplacian(x, window_size=fn.random.choice([3, 23]), dtype=types.FLOAT),
        typed,
        dtypes=(np.uint8, np.float16),
    ),
    Case("morphology", morphology, typed, dtypes=(np.uint8, np.float32, np.float16)),
    Case("debayer", debayered, sensors, dtypes=(np.uint8, np.uint16)),
    Case("warp_perspective", warped, lambda: [pictures()]),
]
