"""Compares with OpenCV, torchvision and Albumentations on photographs."""

import os

import numpy as np
import pytest

from dalliance import Transform, fn
from tests.augment.color.comparing import assert_close, photographs, replays
from tests.augment.detection.scenes import assert_same, on_scenes, scene
from tests.running import needs_data, run

pytestmark = [pytest.mark.peers, needs_data]
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"


@pytest.fixture(scope="module")
def scenes():
    return [[x, *scene(at, *x.shape[:2], 8)[1:]] for at, x in enumerate(photographs())]


def albumentations(transforms, given, **limits):
    import albumentations as A

    boxes = A.BboxParams("pascal_voc", label_fields=["labels"], **limits)
    found = A.Compose(transforms, bbox_params=boxes)(
        image=given[0], bboxes=given[1], labels=given[2]
    )
    return found["image"], np.reshape(found["bboxes"], (-1, 4)), np.array(found["labels"])


def test_rot90(scenes):
    import cv2

    turn = on_scenes(lambda s: fn.rot90(s, k=-1)[0])
    assert_same(map(turn, scenes), [cv2.rotate(s[0], cv2.ROTATE_90_CLOCKWISE) for s in scenes])


@pytest.mark.parametrize("size", [224, 641])
def test_letterbox(scenes, size):
    import albumentations as A

    steps = [A.LongestMaxSize(size), A.PadIfNeeded(size, size, border_mode=0, fill=(114,) * 3)]
    box = on_scenes(lambda s: fn.letterbox(s, size=size)[:3])
    for given in scenes:
        assert_close(box(given), albumentations(steps, given), 1)
        assert_close(box(given)[1:], albumentations(steps, given)[1:], 1e-3)


def test_filter_boxes(scenes):
    import albumentations as A

    limits = {"min_area": 500, "min_visibility": 0.3}
    ours = on_scenes(
        lambda s: fn.filter_boxes(
            fn.crop(s, crop=150, rounding="truncate"), max_aspect_ratio=3, **limits
        ),
        clip=False,
    )
    for given in scenes:
        wanted = albumentations([A.CenterCrop(150, 150)], given, max_accept_ratio=3, **limits)
        assert_close(ours(given)[:3], wanted, 1e-3)


def test_random_crops(scenes):
    import torch
    from torchvision.transforms.v2 import functional as F

    images = [each[0] for each in scenes]
    results = replays(lambda x: fn.random_crop(x, size=(200, 600)), images)
    for image, ((found,), drawn) in zip(images, results, strict=True):
        wanted = F.crop(torch.from_numpy(image).permute(2, 0, 1), *drawn["window"].tolist())
        np.testing.assert_array_equal(found, wanted.permute(1, 2, 0))


def test_a_paired_crop_commutes_with_shrinking(scenes):
    import cv2

    def shrunk(x):
        return cv2.resize(x, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)

    high = [each[0][:160, :200] for each in scenes]
    found = run(lambda *pair: fn.paired_random_crop(pair, size=24), list(map(shrunk, high)), high)
    assert_same(found[0], map(shrunk, found[1]))


def test_mosaic(scenes):
    import cv2

    found = on_scenes(lambda *s: fn.mosaic(*s, size=300, center_range=(0.5, 0.5))[0])(*scenes)
    a, b, c, d = (each[0] for each in scenes)
    rows = [a[-150:, -150:], b[-150:, :150]], [c[:150, -150:], d[:150, :150]]
    np.testing.assert_array_equal(found, cv2.vconcat(list(map(cv2.hconcat, rows))))


def test_copy_paste_and_boxes_from_masks(scenes):
    import cv2
    import torch
    from torchvision import ops

    def graph(s):
        image, boxes, _, masks, _ = fn.copy_paste(s, fn.flip(s), probability=1)
        return image, fn.convert_boxes(boxes, format="cxcywh"), fn.boxes_from_masks(masks), masks

    for given in scenes:
        image, boxes, tight, masks = on_scenes(graph)(given)
        cover = cv2.flip(given[3].max(axis=0), 1)
        assert_same([image], [cv2.copyTo(cv2.flip(given[0], 1), cover, given[0].copy())])
        wanted = ops.masks_to_boxes(torch.from_numpy(masks)) + torch.tensor([0, 0, 1, 1])
        assert_same([tight, boxes], [wanted, ops.box_convert(wanted, "xyxy", "cxcywh")])


def test_colors_to_labels(scenes):
    import cv2

    painted = scenes[0][0] & 0xC0
    colors = np.unique(painted.reshape(-1, 3), axis=0)
    found = Transform(lambda x: fn.colors_to_labels(x, colors=colors))(painted)
    for label, color in enumerate(colors):
        np.testing.assert_array_equal(found == label, cv2.inRange(painted, color, color) > 0)
