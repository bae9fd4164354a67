import numpy as np

from dalliance import fn
from tests.catalog import Case
from tests.catalog.geometry import PICTURE_TYPES, boxes_and_labels, uniform
from tests.running import pictures

COLORS = [(0, 0, 0), (128, 0, 0), (0, 128, 192), (224, 224, 192)]


def scenes():
    """Return pictures with boxes, labels, and a stack of masks that fill the boxes."""
    images, (boxes, labels), stacks = pictures(), boxes_and_labels(), []
    for image, rows in zip(images, boxes, strict=True):
        y, x = ((np.arange(side) + 0.5) / side for side in image.shape[:2])
        left, top, right, bottom = rows.T[..., None, None]
        stacks.append((left < x) & (x < right) & (top < y[:, None]) & (y[:, None] < bottom))
    return [images, boxes, labels, [each.astype(np.uint8) for each in stacks]]


def marked(image, boxes, labels, masks, **options):
    masks = fn.as_mask(masks)
    return [image, *fn.as_boxes(boxes, labels, masks, format="ltrb", relative=True, **options)]


def turned(x):
    return fn.rot90(x, k=fn.random.uniform(values=(0, 1, 2, 3, 1, 3)))


def mosaic(*inputs):
    sample = marked(*inputs, clip=False)
    others = fn.flip(sample), fn.letterbox(sample, size=(30, 41)), turned(sample)
    sample = fn.mosaic(sample, *others, size=(70, 90), fill_value=(1, 2, 3))
    sample = fn.random_crop(sample, size=60)
    image, boxes, labels, masks = fn.filter_boxes(sample, min_visibility=0.5, min_area=9)
    boxes = fn.convert_boxes(boxes, image, format="cxcywh", relative=False)
    return image, boxes, labels, masks, fn.boxes_from_masks(masks)


def copy_paste(*inputs):
    sample = marked(*inputs)
    return fn.copy_paste(sample, fn.flip(sample), max_overlap=0.9)


def from_the_batch(*inputs):
    return fn.copy_paste(fn.mosaic(marked(*inputs), size=(50, 60)))


def painted():
    return [np.uint8(COLORS)[each[..., 0].cumsum(axis=1) // 2000 % 4] for each in pictures()]


def segmentation(image, colors):
    mask = fn.colors_to_labels(colors, colors=COLORS, labels=(0, 1, 2, 255), fill_value=255)
    others = fn.colors_to_labels(colors, colors=COLORS[1:], unknown_label=-1)
    return fn.random_crop([image, mask, others], size=(24, 20), max_class_share=0.6)


def paired(x):
    high = fn.resize(x, size=(20, 30))
    low = fn.letterbox(x, size=(10, 15), paste_x=uniform(0, 1), fill_value=0)
    return fn.paired_random_crop([low, high], size=(12, 7), fill_value=(1, 0, 1))


CASES = [
    Case("rot90", turned, lambda dtype: [pictures(dtype)], dtypes=PICTURE_TYPES),
    Case("mosaic", mosaic, scenes),
    Case("copy_paste", copy_paste, scenes),
    Case("objects_from_the_batch", from_the_batch, scenes, mixes=True),
    Case("class_share", segmentation, lambda: [pictures(), painted()]),
    Case("paired_crop", paired, lambda dtype: [pictures(dtype)], dtypes=(np.uint8, np.float32)),
]
