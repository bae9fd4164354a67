"""Every operator of the catalog, given a mask in place of its first input."""

import functools
import itertools

import numpy as np
import pytest

from dalliance import fn, types
from dalliance.pipeline.operators.node import DataNode, current_scope
from dalliance.pipeline.operators.roles import Mask
from tests.catalog import all_cases
from tests.running import make, run

SIDES = (22, 23)  # which no case's arguments have
PIXEL_OPERATORS = """
    autocontrast brightness brightness_contrast coarse_dropout color_jitter color_space_conversion
    color_twist contrast dropout equalize erase gamma gaussian_blur grayscale hsv hue invert
    noise.gaussian noise.salt_and_pepper noise.shot noise.speckle noise.uniform normalize posterize
    random_erasing saturation sharpness solarize
""".split()  # noqa: SIM905
# They need file contents, boxes, numbers or matrices, or refuse masks.
REFUSING = (
    "decoders.",
    "peek_",
    "transforms.",
    "sparse",
    "vector",
    "mixup",
    "cutmix",
    "as_boxes",
    "bb",
    "random_bbox",
    "aug_mix",
    "box_encoder",
    "convert_boxes",
    "io.file.read",
    "random_crop_generator",
    "segmentation.select_masks",
)
# Their cases have arguments that suit other inputs.
CALLS = {
    "as_keypoints": lambda x: fn.as_keypoints(x, relative=False),
    "boxes_from_masks": lambda x: fn.boxes_from_masks(x[:, :, 0]),
    "colors_to_labels": lambda x: fn.colors_to_labels(
        x, colors=[(0, 0, 0)], unknown_label=2, fill_value=7
    ),
    "coord_transform": lambda x: fn.coord_transform(x, M=2),
    "element_extract": lambda x: fn.element_extract(as_clip(x), element_map=0),
    "python_function": lambda x: fn.python_function(x, function=np.negative),
    "random.normal": fn.random.normal,
    "random.uniform": fn.random.uniform,
    "reductions.std_dev": lambda x: fn.reductions.std_dev(x, 0.0, axes=2),
    "reductions.variance": lambda x: fn.reductions.variance(x, 0.0, axes=2),
    "reinterpret": lambda x: fn.reinterpret(x, dtype=types.INT8),
    "sequence_rearrange": lambda x: fn.sequence_rearrange(as_clip(x), new_order=(0, 0)),
    "squeeze": lambda x: fn.squeeze(x[None], axes=0),
    "warp_affine": lambda x: fn.warp_affine(x, [1, 0, 0.5, 0, 1, 0.5]),
}


def as_clip(x):
    return fn.expand_dims(x, axes=0, new_axis_names="F")


def labels(channels=3):
    return np.random.default_rng(0).choice(np.uint8([0, 10]), (*SIDES, channels))


@functools.cache
def first_cases():
    found = {}
    for case in all_cases():
        for identity in case.pipeline(case.data())._written:
            if identity.by_user and identity.inputs and isinstance(identity.inputs[0], DataNode):
                found.setdefault(identity.kind, case)
    return found


def on_mask(kind, listed=False, mark=lambda x: fn.as_mask(x, fill_value=7)):
    """Call an operator with its case's arguments. The mask stands in for all its picture inputs."""
    case = first_cases()[kind]
    data = case.data()
    count = len(data[0]) if data else 2

    def graph(mask, *inputs):
        marked = mark(mask)
        if kind in CALLS:
            return CALLS[kind](marked)
        start = len(current_scope().written)
        case.graph(*inputs)
        called = next(
            each
            for each in current_scope().written[start:]
            if each.kind == kind and each.by_user and isinstance(each.inputs[0], DataNode)
        )
        if listed:
            results = called.operator([mask, marked])
            return (results[0] if isinstance(results, tuple) else results)[1]
        return called.operator(*(marked if isinstance(x, DataNode) else x for x in called.inputs))

    layouts = ["HWC", *[case.layout] * len(data)]
    return make(graph, [labels()] * count, *data, layout=layouts).run()[0]


@pytest.mark.parametrize("kind", sorted(first_cases()))
def test_a_mask_stays_a_mask_while_it_keeps_its_height_and_width(kind):
    if kind.startswith(REFUSING):
        with pytest.raises((ValueError, TypeError)):
            on_mask(kind)
        return
    result = on_mask(kind)
    shape = result.shape()[0]
    is_drawn = kind.startswith("random.") and kind not in ("random.shuffle", "random.choice")
    if kind == "as_keypoints":
        assert result.role.kind == "keypoints"
    elif kind == "as_image" or is_drawn:
        assert result.role is None
    elif SIDES in itertools.pairwise(shape):
        assert result.role == (Mask() if kind == "as_mask" else Mask(7))


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("kind", PIXEL_OPERATORS)
def test_pixel_operators_spare_a_mask_alone_or_in_a_list(kind, listed):
    result = on_mask(kind, listed)
    assert result.role == Mask(7)
    np.testing.assert_array_equal(result.at(0), labels(), strict=True)


@pytest.mark.parametrize("kind", PIXEL_OPERATORS)
def test_pixel_operators_spare_keypoints_in_a_list(kind):
    result = on_mask(kind, listed=True, mark=lambda x: fn.as_keypoints(x, relative=False))
    assert result.role.kind == "keypoints"
    np.testing.assert_array_equal(result.at(0), labels())


@pytest.mark.parametrize("batch", [False, True])
def test_a_mask_from_a_python_function_is_not_blended(batch):
    def graph(x):
        options = {"output_layouts": "HWC", "batch_processing": batch}
        return fn.resize(
            fn.python_function(fn.as_mask(x), function=lambda m: m, **options), size=50
        )

    assert set(np.unique(run(graph, [labels(1)])[0])) == {0, 10}


def test_as_image_lets_a_mask_be_blurred():
    (wanted,) = run(lambda x: fn.gaussian_blur(x, sigma=1), [labels()])
    (found,) = run(lambda x: fn.gaussian_blur(fn.as_image(fn.as_mask(x)), sigma=1), [labels()])
    np.testing.assert_array_equal(found, wanted)
    assert len(np.unique(found)) > 2
