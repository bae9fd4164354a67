"""Nested items and results, and torchvision's targets."""

from typing import NamedTuple

import numpy as np
import pytest

from dalliance import Pipeline, Transform, fn, pipeline_def
from dalliance.pipeline.sources.structure import flatten

pytestmark = pytest.mark.filterwarnings("error")


def pipe_of(graph, size=2):
    return pipeline_def(graph)(batch_size=size, num_threads=1, seed=1)


def item(n):
    parts = [np.full(2, n), {"name": f"no. {n}"}]
    return np.full(3, n), {"size": (n, 7), "parts": parts, "frames": [np.full(2, n)] * (n + 1)}


def test_an_item_comes_back_in_its_own_structure():
    items = [item(0), (item(1)[0], dict(reversed(item(1)[1].items())))]
    pipe = pipe_of(lambda: fn.readers.dataset(items))
    for first, rest in pipe.run(), *pipe:
        assert list(rest) == ["size", "parts", "frames"] and type(rest["parts"]) is list
        assert first.as_array().tolist() == [[0] * 3, [1] * 3]
        assert rest["size"].as_array().tolist() == [[0, 7], [1, 7]]
        assert rest["frames"].shape() == [(1, 2), (2, 2)]
        assert rest["parts"][1]["name"].at(1).tobytes() == b"no. 1"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"parts": [1]}, r"item\[1\]\['parts'\] must be a tuple of 2"),
        ({"parts": [1, {}]}, r"item\[1\]\['parts'\]\[1\] must have the keys \('name',\)"),
        ({"size": None}, r"item\[1\]\['size'\]: a NoneType is not an array"),
    ],
)
def test_an_item_of_another_structure_is_named(change, message):
    items = [item(0), (item(1)[0], item(1)[1] | change)]
    with pytest.raises((ValueError, TypeError), match=message):
        pipe_of(lambda: fn.readers.dataset(items)).run()


class Pair(NamedTuple):
    left: object
    right: object


@pytest.mark.parametrize(
    "shaped",
    [
        lambda x: {"x": x},
        lambda x: ({"x": x},),
        lambda x: Pair(x, [x, {"y": (x,)}]),
        lambda x: (x,),
    ],
)
def test_a_pipeline_returns_what_its_function_did(shaped):
    found = []
    structure = flatten(pipe_of(lambda: shaped(fn.readers.dataset(np.arange(2)))).run(), found)
    assert structure == flatten(shaped(None), [])
    assert all(each.as_array().tolist() == [0, 1] for each in found)


def test_numbers_among_the_outputs_stay_one_constant():
    with Pipeline(batch_size=1) as pipe:
        pipe.set_outputs({"x": fn.readers.dataset(np.arange(2)), "mean": (1, 2)})
    assert pipe.run()["mean"].at(0).tolist() == [1, 2]


BOXES = np.float32([[2, 2, 10, 12], [40, 4, 48, 16], [20, 6, 36, 14]])


def detection(places=(0, 1, 2), format="XYXY", **more):
    import torch
    from torchvision import tv_tensors
    from torchvision.transforms.v2 import ConvertBoundingBoxFormat

    corners = BOXES[list(places)]
    masks = np.zeros((len(corners), 20, 50), np.uint8)
    for mask, (left, top, right, bottom) in zip(masks, corners.astype(int), strict=True):
        mask[top:bottom, left:right] = 1
    boxes = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=(20, 50))
    return tv_tensors.Image(np.zeros((3, 20, 50), np.uint8)), {
        "image_id": torch.tensor([7]),
        "masks": tv_tensors.Mask(masks),
        "boxes": ConvertBoundingBoxFormat(format)(boxes),
        "labels": torch.tensor(places, dtype=torch.int64),
        "points": tv_tensors.KeyPoints(corners.reshape(-1, 2, 2), canvas_size=(20, 50)),
    } | more


def cropped(image, target, names=("boxes", "labels", "masks", "points")):
    image, *moved = fn.slice([image, *map(target.get, names)], start=[0, 0], shape=[30, 20])
    return image, target | dict(zip(names, moved, strict=True))


@pytest.mark.peers
@pytest.mark.parametrize("format", ["XYXY", "XYWH", "CXCYWH"])
def test_torchvision_targets_are_cropped_as_torchvision_crops_them(format):
    from torchvision.transforms import v2

    from dalliance.plugin.pytorch import Loader

    items = [detection(places, format) for places in [(), (0, 1, 2), (1,), (2,)]]
    ((images, targets),) = Loader(pipe_of(lambda: cropped(*fn.readers.dataset(items)), 4))
    assert images.shape == (4, 3, 20, 30) and targets["image_id"].tolist() == [7] * 4
    transform = Transform(cropped)
    for at, (image, target) in enumerate(items):
        wanted = {n: v2.functional.crop(target[n], 0, 0, 20, 30) for n in ("boxes", "masks")}
        wanted = v2.SanitizeBoundingBoxes()(wanted | {"labels": target["labels"]})
        wanted["points"] = BOXES[wanted["labels"].tolist()].reshape(-1, 2, 2)
        alone = transform(image, target)[1]
        for name, value in wanted.items():
            for found in targets[name][at], alone[name]:
                np.testing.assert_array_equal(found.numpy(), np.asarray(value), strict=True)


@pytest.mark.peers
@pytest.mark.parametrize("format", ["XYXY", "XYWH", "CXCYWH"])
def test_torchvision_can_go_on_with_a_transforms_results(format):
    from torchvision.transforms import v2

    def flipped(image, target):
        names = "boxes", "labels", "masks", "points"
        image, *moved = fn.flip(fn.pad([image, *map(target.get, names)], shape=60, axis_names="W"))
        return image, target | dict(zip(names, moved, strict=True))

    item = detection(format=format)
    upend = v2.RandomVerticalFlip(1)
    image, target = v2.Compose([Transform(flipped), upend])(*item)
    theirs = v2.Compose([v2.Pad([0, 0, 10, 0]), v2.RandomHorizontalFlip(1), upend])(*item)
    assert type(image) is type(theirs[0])
    for name, wanted in theirs[1].items():
        assert type(target[name]) is type(wanted)
        assert getattr(target[name], "canvas_size", 0) == getattr(wanted, "canvas_size", 0)
        # torchvision's points count from the first pixel's centre, and ours from its corner.
        shift = np.float32([1, 0]) if name == "points" else 0
        np.testing.assert_array_equal(target[name].numpy(), wanted.numpy() + shift)


@pytest.mark.peers
def test_each_view_has_its_own_canvas_and_untouched_boxes_keep_theirs():
    import torch
    from torchvision.transforms.v2 import functional as F

    def views(image, boxes):
        return [fn.resize([image, boxes], size=size) for size in ((8, 9), (30, 40))], boxes

    image, target = detection()
    for picture in image, F.to_pil_image(image):
        found, untouched = Transform(views)(picture, target["boxes"])
        assert [boxes.canvas_size for _, boxes in found] == [(8, 9), (30, 40)]
        assert untouched.canvas_size == (20, 50) and isinstance(found[0][0], torch.Tensor)


@pytest.mark.peers
def test_a_video_is_a_clip():
    import torch
    from torchvision import tv_tensors

    video = tv_tensors.Video(torch.rand(2, 3, 6, 8))
    found = Transform(lambda x: fn.flip(x))(video)
    assert type(found) is tv_tensors.Video and torch.equal(found, video.flip(3))


@pytest.mark.peers
def test_empty_lists_stand_for_no_objects_in_a_target():
    nothing = {name: [] for name in ("boxes", "labels", "masks", "points")}
    items = [detection(**nothing), detection()]
    _, target = pipe_of(lambda: cropped(*fn.readers.dataset(items))).run()
    assert [target[name].shape()[0] for name in nothing] == [(0, 4), (0,), (0, 20, 30), (0, 2, 2)]
    _, target = Transform(cropped)(*detection((), labels=[], masks=[]))
    assert (target["labels"].shape, target["masks"].shape) == ((0,), (0, 20, 30))


@pytest.mark.peers
@pytest.mark.parametrize(
    ("names", "more", "message"),
    [
        ("boxes masks points", {}, "their labels must come"),
        ("boxes labels points", {}, "their masks must come"),
        ("boxes labels masks", {}, "their keypoints must come"),
        ("boxes labels masks points", {"area": np.ones(3)}, "their 2 arrays of labels"),
        ("boxes labels masks points", {"labels": [1]}, r"3 boxes, but labels of shape \(1,\)"),
        ("boxes labels masks points", {"masks": np.ones((3, 9, 9))}, "does not fit its image"),
    ],
)
def test_a_target_is_never_misaligned_in_silence(names, more, message):
    def graph(image, target):
        return cropped(image, target, names.split())

    with pytest.raises(ValueError, match=message):
        pipe_of(lambda: graph(*fn.readers.dataset([detection(**more)]))).run()
    with pytest.raises(ValueError, match=message):
        Transform(graph)(*detection(**more))


@pytest.mark.peers
def test_a_tuple_has_its_labels_after_its_boxes_and_rotated_boxes_have_no_role():
    image, target = detection()
    items = [(image, target["boxes"], target["labels"], target["masks"])]
    pipe = pipe_of(lambda: fn.slice(list(fn.readers.dataset(items)), start=0, shape=[30, 20]), 1)
    _, _, labels, masks = pipe.run()
    assert labels.at(0).tolist() == [0, 2] and masks.shape() == [(2, 20, 30)]
    rotated = type(target["boxes"])(np.ones((3, 5)), format="XYWHR", canvas_size=(20, 50))
    with pytest.raises(ValueError, match="have no layout"):
        Transform(lambda *sample: fn.flip(list(sample)))(image, rotated)
    larger = type(rotated)(np.ones((3, 4)), format="XYXY", canvas_size=(40, 100))
    with pytest.raises(ValueError, match=r"boxes: its canvas_size is \(40, 100\), .* \(20, 50\)"):
        Transform(lambda image, boxes: fn.flip([image, boxes]))(image, larger)


def test_a_transform_takes_empty_lists_and_names_its_mistakes():
    @Transform
    def crop(image, mask, boxes, labels):
        marked = fn.as_boxes(boxes, labels, format="ltrb", relative=False)
        return fn.crop([image, fn.as_mask(mask), *marked], crop=20)[2:]

    image = np.zeros((20, 50, 3), np.uint8)
    for given, count in ([], 0), (BOXES.tolist(), 1), ([], 0):
        boxes, labels = crop(image, image[..., 0], given, [1] * len(given))
        assert (boxes.shape, labels.shape, labels.dtype) == ((count, 4), (count,), np.int64)
    with pytest.raises(ValueError, match=r"mask of shape \(20, 49\) does not fit its image"):
        crop(image, image[:, 1:, 0], [], [])
    with pytest.raises(TypeError, match="cannot be a dict"):
        Transform(lambda *sample: fn.flip(list(sample)))(image, {"boxes": BOXES})
