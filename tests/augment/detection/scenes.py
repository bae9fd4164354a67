"""Samples with objects, whose labels can be checked against their pixels."""

import numpy as np

from dalliance import Transform, fn


def scene(seed, height, width, count):
    """Return a picture, boxes, labels, masks that fill the boxes, and each box's two end pixels."""
    rng = np.random.default_rng(seed)
    first = rng.integers(0, (width - 3, height - 3), (count, 2))
    boxes = np.hstack([first, rng.integers(first + 3, (width + 1, height + 1))])
    masks = np.zeros((count, height, width), np.uint8)
    for mask, (left, top, right, bottom) in zip(masks, boxes, strict=True):
        mask[top:bottom, left:right] = 1
    points = np.dstack(
        [boxes.reshape(count, 2, 2) + np.array([[0.5], [-0.5]]), np.ones((count, 2))]
    )
    image = rng.integers(0, 256, (height, width, 3), np.uint8)
    return [image, np.float32(boxes), np.arange(count) + 100 * seed, masks, np.float32(points)]


def marked(image, boxes, labels, masks, points, relative=False, **options):
    rows = labels, fn.as_mask(masks), fn.as_keypoints(points, relative=False)
    return [image, *fn.as_boxes(boxes, *rows, format="ltrb", relative=relative, **options)]


def on_scenes(function, **options):
    """Return a transform that gives `function` its scenes marked."""
    return Transform(lambda *scenes: function(*(marked(*s, **options) for s in scenes)), seed=1)


def bounds(masks):
    rows = []
    for mask in masks:
        y, x = mask.nonzero()
        rows.append([x.min(), y.min(), x.max() + 1, y.max() + 1] if len(x) else [0] * 4)
    return np.float32(rows).reshape(-1, 4)


def assert_same(found, wanted):
    for ours, theirs in zip(found, wanted, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def uniforms(name, count, position=0):
    """Return an operator's draws, to 24 bits, by way of a generator that has its name."""
    draw = Transform(lambda _: fn.random.uniform(range=(0, 1), shape=count, name=name), seed=1)
    return draw.at(position)(0).astype(float)


def shifted(array, top, left, height, width, fill):
    """Return a canvas on which an array's first two axes start at (top, left)."""
    far = 500
    canvas = np.full((2 * far, 2 * far, *array.shape[2:]), fill, array.dtype)
    canvas[far + top :, far + left :][: len(array), : array.shape[1]] = array
    return canvas[far : far + height, far : far + width]
