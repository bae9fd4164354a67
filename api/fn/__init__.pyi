# Written by `python docs/reference.py` from the operators' declarations. Do not edit.
# fmt: off
# ruff: noqa
"""The operators. Each is made from its declaration; `help(fn.resize)` shows its arguments.

All take `name`, for errors, reports and the key of their draws, and `device`. Called on arrays
outside a pipeline they run at once, and then also take `batch_size` and `layout`.
"""

import numpy as np
from typing import Any, Literal, TypedDict, Unpack, overload
from dalliance._typing import BoolLike, Data, Device, DTypeLike, FloatLike, IntLike, Nodes, OneOrSeveral, PerSample, Several
from dalliance.pipeline.operators.enums import DALIDataType, DALIImageType, DALIInterpType
from dalliance.pipeline.operators.node import DataNode
from dalliance.fn import decoders as decoders
from dalliance.fn import experimental as experimental
from dalliance.fn import io as io
from dalliance.fn import noise as noise
from dalliance.fn import random as random
from dalliance.fn import readers as readers
from dalliance.fn import reductions as reductions
from dalliance.fn import segmentation as segmentation
from dalliance.fn import transforms as transforms

class _Hints1(TypedDict, total=False):
    bytes_per_sample_hint: Any
    preserve: Any

class _Hints2(TypedDict, total=False):
    bytes_per_sample_hint: Any
    image_type: Any
    output_dtype: Any
    preserve: Any

class _Hints3(TypedDict, total=False):
    blocking: Any
    bytes_per_sample_hint: Any
    cuda_stream: Any
    prefetch_queue_depth: Any
    preserve: Any
    use_copy_kernel: Any

class _Hints4(TypedDict, total=False):
    bytes_per_sample_hint: Any
    output_dtype: Any
    preserve: Any

class _Hints5(TypedDict, total=False):
    bytes_per_sample_hint: Any
    minibatch_size: Any
    preserve: Any
    temp_buffer_hint: Any

class _Hints6(TypedDict, total=False):
    bytes_per_sample_hint: Any
    image_type: Any
    minibatch_size: Any
    preserve: Any
    temp_buffer_hint: Any

class _Hints7(TypedDict, total=False):
    bytes_per_sample_hint: Any
    preserve: Any
    type: Any

def adjust_hsv(x: Data, /, *, hue: PerSample | None = 0.0, saturation: PerSample | None = 1.0,
    value: PerSample | None = 1.0, hue_gain: PerSample | None = 1.0, saturation_shift: PerSample | None = 0.0,
    value_shift: PerSample | None = 0.0, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Scale and shift the hue, saturation and value of true HSV, as YOLO and mmseg do.

    `fn.hsv` is DALI's linear approximation of this. Saturation and value are limited to their
    ranges, and white is 1 for float32. Grey pixels stay grey, and a fourth channel is kept.

    Args:
        hue: A shift in degrees, from red towards green. OpenCV's uint8 hue counts in steps of 2.
        saturation: A factor on the saturation.
        value: A factor on the value, which is the largest channel's level.
        hue_gain: A factor on the hue from 0 to 360, before the shift, as in YOLOv5.
        saturation_shift: Added to the scaled saturation, which runs from 0 to 1.
        value_shift: Added to the scaled value, as a share of white.
    """

@overload
def as_boxes(boxes: Nodes, /, *, format: Literal['ltrb', 'xywh', 'cxcywh'], relative: BoolLike,
    clip: BoolLike | None = True, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> Nodes:
    """Mark a node of shape (count, 4) as boxes, and any further nodes as their labels.

    `boxes, labels = fn.as_boxes(boxes, labels, format="ltrb", relative=False)`. Labels are any
    arrays with a row for each box, such as classes or crowd flags. Geometric operators given
    `[image, boxes, labels]` move and clip the boxes, and drop those that leave the picture together
    with their labels. Boxes become float32, and keep their format and unit.

    A further node that is marked as a mask is a stack of shape (count, height, width). Its masks
    move with the picture, and drop out with their boxes. So do nodes from `fn.as_keypoints`.

    Args:
        format: "ltrb" (left, top, right, bottom), "xywh" (left, top, width, height, as in COCO)
            or "cxcywh" (centre, width, height, as in YOLO).
        relative: True if the picture spans 0 to 1, False if the unit is the pixel.
        clip: With False, geometric operators let a box reach beyond its picture, so that
            `fn.filter_boxes` can tell how much of it is visible. One that is out of view still
            drops out.
    """
@overload
def as_boxes(boxes: Nodes, /, *labels: Any, format: Literal['ltrb', 'xywh', 'cxcywh'], relative: BoolLike,
    clip: BoolLike | None = True, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> tuple[Nodes, ...]: ...

def as_image(x: Nodes, /, *, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> Nodes:
    """Take a node's role away, so that it counts as a picture or as plain numbers.

    Use it to blur, recolour or interpolate a mask on purpose. Nothing is copied.
    """

def as_keypoints(x: Nodes, /, *, relative: BoolLike, flip_pairs: Several[Several[IntLike]] | None = (),
    name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> Nodes:
    """Mark a node as keypoints: rows of x, y and any further columns.

    The shape is (points, 2+), or (objects, points, 2+), where each object drops out with its box.
    Geometric operators given `[image, keypoints]` move the points. One that leaves the picture
    keeps its row, and a third column, its visibility, becomes 0. Keypoints become float32.

    Args:
        relative: True if the picture spans 0 to 1. False if the unit is the pixel, and the first
            pixel's centre is (0.5, 0.5).
        flip_pairs: The points, counted from 0, that change places whenever the picture is
            mirrored, such as `[(1, 2)]` for the left and the right eye.
    """

def as_mask(x: Nodes, /, *, fill_value: FloatLike | None = 0, instances: BoolLike | None = False,
    name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> Nodes:
    """Mark a node as a mask: a label for each pixel, which geometric operators never blend.

    They sample it with the nearest pixel and keep its type. Colour, noise and filter operators
    pass it on unchanged.

    Args:
        fill_value: The label of new pixels, where its image is padded or filled. Give the loss's
            ignore index, often 255, to leave them out of training.
        instances: It is a stack of shape (count, height, width), with a mask for each object. In
            a list with boxes, each mask drops out with its box.
    """

def aug_mix(x: Data, /, severity: PerSample | None = 3, *, mixture_width: IntLike | None = 3,
    chain_depth: IntLike | None = -1, alpha: PerSample | None = 1.0, all_ops: BoolLike | None = True,
    num_magnitude_bins: IntLike | None = 10, interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR,
    fill_value: PerSample | None = 0.0, excluded: OneOrSeveral[str] | None = None, seed: IntLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Blend each uint8 picture with copies that went through chains of operations.

    The operations, their ranges and the defaults are those of torchvision's `AugMix`. The copies
    move in different ways, so no mask or box can follow. They are refused, unless `excluded` names
    shear_x, shear_y, translate_x, translate_y and rotate; then they stay as they are.

    Args:
        severity: From 1 to `num_magnitude_bins`. Each operation draws a magnitude below it.
        mixture_width: The number of chains, up to 16.
        chain_depth: The operations in a chain, up to 8. With -1, each chain draws 1, 2 or 3.
        alpha: From 0.01. The picture keeps a share from Beta(alpha, alpha), and the chains divide
            the rest by Dirichlet(alpha, ..., alpha).
        all_ops: False leaves out brightness, color, contrast and sharpness, as the paper does.
        num_magnitude_bins: The number of steps on the scale of magnitudes.
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`, for the geometric operations.
        fill_value: The level, or one for each channel, of what comes into view. None repeats the
            picture's edge.
        excluded: Operations to leave out, named as for `rand_augment`. There is no identity.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def auto_augment(x: Data, /, policy: Any = 'imagenet', *, num_magnitude_bins: IntLike | None = 10,
    interp_type: PerSample | None = DALIInterpType.INTERP_NN, fill_value: PerSample | None = 0.0,
    excluded: OneOrSeveral[str] | None = None, seed: IntLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Apply one sub-policy of an AutoAugment policy to each uint8 picture.

    The policies, their ranges and the defaults are those of torchvision's `AutoAugment`. Given
    `[image, mask, boxes, labels]`, it moves them together.

    Args:
        policy: "imagenet", "cifar10" or "svhn", or a list of equally likely sub-policies. Each of
            these is a list of up to 64 steps, such as `("rotate", 0.6, 9)`: an operation, the
            probability that it is applied, and its magnitude, or None if it takes none. The
            operations are those of `rand_augment`, invert and solarize_add.
        num_magnitude_bins: The number of steps on the scale of magnitudes, which starts at 0.
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`, for the geometric operations.
        fill_value: The level, or one for each channel, of what comes into view. None repeats the
            picture's edge.
        excluded: Operations whose steps are skipped.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def autocontrast(x: Data, /, *, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Stretch each channel so that its lowest level becomes 0 and its highest white.

    White is 255 for uint8, 65535 for uint16, and 1 for float32. A flat channel stays as it is.
    """

@overload
def batch_permutation(*, allow_repetitions: BoolLike | None = False, no_fixed_points: BoolLike | None = False,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> DataNode:
    """Give each sample the int32 index of a sample in its batch, for `permute_batch`.

    Args:
        allow_repetitions: Draw each index on its own, so that some repeat and others are left out.
        no_fixed_points: No sample gets its own index, unless it is alone in its batch.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """
@overload
def batch_permutation(*, allow_repetitions: BoolLike | None = False, no_fixed_points: BoolLike | None = False,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...

def bb_flip(boxes: Data, /, *, horizontal: PerSample | None = 1, vertical: PerSample | None = 0,
    ltrb: BoolLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Mirror relative boxes of shape (count, 4). `fn.flip([image, boxes])` also takes pixel boxes.

    Args:
        horizontal: Whether to swap left and right.
        vertical: Whether to swap top and bottom.
        ltrb: True for left, top, right, bottom; False for left, top, width, height. Marked boxes
            bring their format, and for others the default is False.
    """

def bbox_paste(boxes: Data, /, *, ratio: PerSample, paste_x: PerSample | None = 0.5,
    paste_y: PerSample | None = 0.5, ltrb: BoolLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Move relative boxes to where `fn.paste` with the same arguments puts their picture.

    Args:
        ratio: The canvas's size over the picture's, at least 1.
        paste_x, paste_y: Where the picture lies, from 0 (left, top) to 1 (right, bottom).
        ltrb: True for left, top, right, bottom; False for left, top, width, height. Marked boxes
            bring their format, and for others the default is False.
    """

@overload
def bbox_rotate(boxes: Nodes, /, *, angle: PerSample, input_shape: PerSample, shape_layout: str | None = 'HW',
    keep_size: BoolLike | None = False, size: PerSample | None = None,
    mode: Literal['expand', 'fixed', 'halfway'] | None = 'expand', remove_threshold: FloatLike | None = 0.1,
    bbox_layout: Literal['xyXY', 'xyWH'] | None = None, bbox_normalized: BoolLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Nodes:
    """Move boxes to where `fn.rotate` with the same arguments puts their picture.

    The inputs are boxes of shape (count, 4) and any labels, and the outputs those that stay.
    `fn.rotate([image, boxes, labels])` does both jobs at once, and takes masks and keypoints too.

    Args:
        angle: Degrees, counter-clockwise.
        input_shape: The picture's shape before it is rotated.
        shape_layout: The order of `input_shape`, in which only the places of H and W matter.
        keep_size: The picture keeps its size.
        size: The rotated picture's (height, width).
        mode: "expand" encloses the rotated box, "fixed" keeps the box's size, and "halfway" is
            their mean.
        remove_threshold: A box is dropped if less than this share of it stays in the picture.
        bbox_layout: "xyXY" (left, top, right, bottom) or "xyWH" (left, top, width, height). Marked
            boxes bring their format, and for others the default is "xyXY".
        bbox_normalized: Whether the boxes are relative, and not in pixels. Marked boxes bring
            their unit, and for others the default is True.
    """
@overload
def bbox_rotate(boxes: Nodes, /, *labels: Any, angle: PerSample, input_shape: PerSample,
    shape_layout: str | None = 'HW', keep_size: BoolLike | None = False, size: PerSample | None = None,
    mode: Literal['expand', 'fixed', 'halfway'] | None = 'expand', remove_threshold: FloatLike | None = 0.1,
    bbox_layout: Literal['xyXY', 'xyWH'] | None = None, bbox_normalized: BoolLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> tuple[Nodes, ...]: ...

def box_encoder(boxes: Nodes, labels: Any, /, *, anchors: PerSample, criteria: FloatLike | None = 0.5,
    offset: BoolLike | None = False, scale: FloatLike | None = 1.0,
    means: Several[FloatLike] | None = (0.0, 0.0, 0.0, 0.0), stds: Several[FloatLike] | None = (1.0, 1.0, 1.0, 1.0),
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> tuple[Nodes, Nodes]:
    """Match boxes to the anchors of an SSD detector. Returns a box and a label for each anchor.

    The inputs are boxes of shape (count, 4) and their labels. Unmarked boxes are left, top, right
    and bottom. Each box takes the anchor that it overlaps most, and any other anchor takes the box
    that it overlaps most, if that is by more than `criteria`. The results are float32 rows of the
    centre's x and y, the width and the height. An anchor without a match gives itself and label 0.

    Args:
        anchors: The left, top, right and bottom of each anchor, in the boxes' unit.
        criteria: The intersection over union that a match must exceed.
        offset: Give each box relative to its anchor: the centre's shift in anchor sizes, and the
            logarithm of the sizes' ratio. An anchor without a match then gives zeros.
        scale: Multiplies boxes and anchors before the offsets are taken.
        means, stds: Each of the four offsets becomes `(offset - mean) / std`.
    """

def boxes_from_masks(masks: Data, /, *, format: Literal['ltrb', 'xywh', 'cxcywh'] | None = 'ltrb',
    relative: BoolLike | None = False, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Give the tightest box around the nonzero pixels of each mask, as float32 marked as boxes.

    The input is a stack of shape (count, height, width), or one mask of shape (height, width).
    After a rotation these boxes fit their objects, whereas boxes that were moved are looser.
    A box covers its pixels whole, so its right and bottom are one above torchvision's. An empty
    mask gives four zeros, and `fn.filter_boxes` drops it.

    Args:
        format: "ltrb", "xywh" or "cxcywh", as in `fn.as_boxes`.
        relative: True if the picture is to span 0 to 1, False for pixels.
    """

def brightness(x: Data, /, *, brightness: PerSample | None = 1.0, brightness_shift: PerSample | None = 0.0,
    dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Multiply every channel, and add a share of the output type's white.

    Args:
        brightness: The factor. 0 gives black, and 1 no change.
        brightness_shift: What is added. 1 is the largest value of an integer type, or 1.0.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

def brightness_contrast(x: Data, /, *, brightness: PerSample | None = 1.0, brightness_shift: PerSample | None = 0.0,
    contrast: PerSample | None = 1.0, contrast_center: PerSample | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Compute `brightness * (center + contrast * (x - center)) + brightness_shift * white`.

    Args:
        brightness: A factor. 0 gives black, and 1 no change.
        brightness_shift: What is added. 1 is the largest value of an integer type, or 1.0.
        contrast: A factor. 0 gives flat grey, and 1 no change.
        contrast_center: The level that contrast leaves, in the input's units. By default it is
            half the type's range: 128 for uint8, and 0.5 for floats.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

def cast(x: Data, /, dtype: DTypeLike, *, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Convert to another type, without rescaling.

    Floats become integers by rounding to nearest, ties away from zero. Integers saturate, and NaN
    gives 0.

    Args:
        dtype: The output's type.
    """

def cast_like(x: Nodes, like: Any, /, *, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Nodes:
    """Convert the first input to the type of the second, as `cast` does."""

@overload
def cat(*inputs: DataNode, axis: IntLike | None = None, axis_name: str | None = None, name: str | None = None,
    device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Join tensors along an axis that they have. They must agree in type and on all other axes.

    Args:
        axis: The axis, by number. By default 0.
        axis_name: The axis, by name.
    """
@overload
def cat(*inputs: Any, axis: IntLike | None = None, axis_name: str | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...

def clahe(x: Data, /, *, tiles_x: PerSample, tiles_y: PerSample, clip_limit: PerSample,
    luma_only: BoolLike | None = True, bins: IntLike | None = 256, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Equalise uint8 pictures tile by tile, with a limit on the gain in contrast.

    Each pixel blends the curves of the four nearest tiles. The results are those of OpenCV.

    Args:
        tiles_x, tiles_y: The number of tiles across and down, up to 128. 8 is usual.
        clip_limit: The most that a level may count in a tile's histogram, as a multiple of the
            mean count. 2 is usual, and 0 sets no limit.
        luma_only: For RGB pictures, which must then be HWC, equalise only CIELAB's lightness.
            With False, and with any other number of channels, each channel is equalised.
        bins: Accepted from DALI scripts, if it is 256.
    """

@overload
def coarse_dropout(x: Data, /, *, num_holes: PerSample | None = (1, 2), hole_height: PerSample | None = (0.1, 0.2),
    hole_width: PerSample | None = (0.1, 0.2), normalized: BoolLike | None = True,
    fill_value: PerSample | None = 0.0, return_mask: Literal[False] | None = False,
    is_training: BoolLike | None = True, mask: Any = None, seed: IntLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Blank out random rectangles, which lie wholly inside the picture and may overlap.

    The number and sizes are each one value, or a range (low, high) that includes both ends.
    Nothing is rescaled.

    Args:
        num_holes: How many rectangles, up to 1,024.
        hole_height: Their heights. One beyond the picture's is cut to it.
        hole_width: Their widths, likewise.
        normalized: Sizes are fractions of the picture's height and width. If false, pixels.
        fill_value: What dropped pixels become; one value, or one for each channel.
        is_training: If false, nothing is drawn or dropped.
        mask: A mask to apply in place of a drawn one. It broadcasts to the input.
        return_mask: Also return the mask, which holds 0 in the holes and else 1. Only in training.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """
@overload
def coarse_dropout(x: Data, /, *, num_holes: PerSample | None = (1, 2), hole_height: PerSample | None = (0.1, 0.2),
    hole_width: PerSample | None = (0.1, 0.2), normalized: BoolLike | None = True,
    fill_value: PerSample | None = 0.0, return_mask: Literal[True], is_training: BoolLike | None = True,
    mask: Any = None, seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> tuple[Data, Data]: ...
@overload
def coarse_dropout(x: Data, /, *, num_holes: PerSample | None = (1, 2), hole_height: PerSample | None = (0.1, 0.2),
    hole_width: PerSample | None = (0.1, 0.2), normalized: BoolLike | None = True,
    fill_value: PerSample | None = 0.0, return_mask: BoolLike | None = False, is_training: BoolLike | None = True,
    mask: Any = None, seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...

def color_jitter(x: Data, /, brightness: PerSample | None = 0.0, contrast: PerSample | None = 0.0,
    saturation: PerSample | None = 0.0, hue: PerSample | None = 0.0, *, seed: IntLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Change brightness, contrast, saturation and hue by random amounts, in a random order.

    This is torchvision's `ColorJitter`, with a draw for each sample. Contrast is about the
    picture's mean grey, and the hue is HSV's. Each step limits the levels to the range from 0 to
    white, which is 1 for float32. A fourth channel is kept. Two equal numbers fix an amount.

    Args:
        brightness: A strength s, for a factor from max(0, 1 - s) to 1 + s; or a pair of factors.
        contrast: The same, for contrast.
        saturation: The same, for saturation.
        hue: A strength s up to 0.5, for a shift from -s to s turns; or a pair of shifts.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def color_space_conversion(x: Data, /, *, image_type: DALIImageType, output_type: DALIImageType,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Convert between `types.RGB`, `BGR`, `GRAY` and `YCbCr`.

    YCbCr is BT.601's, with luma from 16 to 235 in uint8 and the same shares of other types' white.

    Args:
        image_type: The input's colour space. GRAY has one channel, and the others three.
        output_type: The output's colour space.
    """

def color_twist(x: Data, /, *, brightness: PerSample | None = 1.0, contrast: PerSample | None = 1.0,
    hue: PerSample | None = 0.0, saturation: PerSample | None = 1.0,
    image_type: DALIImageType | None = DALIImageType.RGB, dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Change hue and saturation, then contrast, then brightness, in one linear map.

    Args:
        hue: The angle by which colours turn, in degrees.
        saturation: A factor. 0 gives grey, and 1 no change.
        contrast: A factor on the distance from 128, or 32768 for uint16, or 0.5 for floats.
        brightness: A factor. 0 gives black, and 1 no change.
        image_type: The colour space, which must be `types.RGB`.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

def colors_to_labels(x: Data, /, *, colors: Any, labels: Any = None, unknown_label: IntLike | None = None,
    fill_value: IntLike | None = 0, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Turn a uint8 RGB picture whose colours stand for classes into a mask (HW).

    The result is marked as a mask. It is uint8 if all its labels are from 0 to 255, else int32.
    Convert before any resizing, which would blend the colours. An alpha channel is ignored.

    Args:
        colors: Up to 1,024 different rows of (red, green, blue).
        labels: Each colour's label. By default it is the colour's place, from 0.
        unknown_label: The label of any other colour. Without it, such a pixel is an error.
        fill_value: The label of new pixels where the mask is padded later, as in `fn.as_mask`.
    """

def constant(*, fdata: OneOrSeveral[FloatLike] | None = None, idata: OneOrSeveral[IntLike] | None = None,
    shape: OneOrSeveral[IntLike] | None = None, dtype: DTypeLike | None = None, layout: str | None = None,
    name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Give the same tensor for every sample. `types.Constant` does so for an array.

    Args:
        fdata: The values, as floats: one, or one for each element.
        idata: The values, as integers. Give this or `fdata`.
        shape: The tensor's shape. By default it has one axis.
        dtype: Its type. By default float32 for `fdata` and int32 for `idata`.
        layout: The names of its axes.
    """

def contrast(x: Data, /, *, contrast: PerSample | None = 1.0, contrast_center: PerSample | None = None,
    dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Scale every channel's distance from a fixed level.

    `color_jitter` scales it from the picture's mean grey instead, as Pillow and torchvision do.

    Args:
        contrast: The factor. 0 gives flat grey, and 1 no change.
        contrast_center: The level that stays, in the input's units. By default it is half the
            type's range: 128 for uint8, and 0.5 for floats.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

def convert_boxes(boxes: Nodes, picture: Any = None, /, *, format: Literal['ltrb', 'xywh', 'cxcywh'] | None = None,
    relative: BoolLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Nodes:
    """Write marked boxes in another format or unit. Their labels still belong to them.

    A change of unit needs the picture too: `fn.convert_boxes(boxes, image, relative=True)`.

    Args:
        format: "ltrb", "xywh" or "cxcywh", as in `fn.as_boxes`. By default it stays.
        relative: True if the picture is to span 0 to 1, False for pixels. By default it stays.
    """

def coord_flip(x: Data, /, *, flip_x: PerSample | None = 1, flip_y: PerSample | None = 0,
    flip_z: PerSample | None = 0, center_x: PerSample | None = 0.5, center_y: PerSample | None = 0.5,
    center_z: PerSample | None = 0.5, layout: str | None = '', name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Mirror points, which lie along the last axis, about a centre. The result is float32.

    Args:
        flip_x, flip_y, flip_z: Whether to mirror that coordinate.
        center_x, center_y, center_z: What to mirror it about.
        layout: The order of the coordinates, such as "yx"; by default x, y, z.
    """

def coord_transform(x: Data, /, *, M: PerSample | None = None, T: PerSample | None = None,
    MT: PerSample | None = None, dtype: DTypeLike | None = np.float32, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Map each point along the last axis, such as a keypoint or a pixel, to `M @ point + T`.

    Args:
        M: A matrix with a column for each of up to 8 components, or one number to scale by.
        T: The shift: a value for each row of `M`, or one for all.
        MT: Instead of both, `M` with `T` as a last column, as `fn.transforms` gives it.
        dtype: The output's type. Integers are rounded and saturate.
    """

def copy(x: Data, /, *, name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Move a batch to `device`."""

def copy_paste(sample: Nodes, donor: Any = None, /, *, probability: PerSample | None = 0.5,
    max_overlap: PerSample | None = 1.0, seed: IntLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Nodes:
    """Paste some objects of a donor on a sample, each at the place that it has in the donor.

    `fn.copy_paste(sample, donor)` takes two lists such as `[image, boxes, labels, masks]`, whose
    pictures have one size, and returns one. In a pipeline, `fn.copy_paste(sample)` takes the donor
    from the batch. A mask of class labels in the list is pasted as the picture is.

    The pasted objects come last. The sample's own masks lose what is covered, their boxes shrink
    with them, and an object that is covered whole drops out. Keypoints keep their visibility.

    Args:
        probability: The chance that each of the donor's objects is pasted.
        max_overlap: Leave out an object whose box would hide more than this share of one of the
            sample's boxes. YOLO takes 0.3, with the sample's mirror image as the donor.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def crop(x: Data, /, *,
    out_of_bounds_policy: Literal['error', 'trim_to_shape', 'pad', 'constant', 'const', 'clamp', 'edge', 'reflect', 'reflect_1001', 'reflect_101', 'wrap'] | None = 'error',
    fill_values: PerSample | None = 0.0, dtype: DTypeLike | None = None, crop_d: PerSample | None = None,
    crop_pos_z: PerSample | None = 0.5, crop: PerSample | None = None, crop_h: PerSample | None = None,
    crop_w: PerSample | None = None, crop_pos_x: PerSample | None = 0.5, crop_pos_y: PerSample | None = 0.5,
    rounding: Literal['round', 'truncate', 'half_even'] | None = 'round', name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints2]) -> Data:
    """Cut a window out of each picture, by default at its centre.

    Args:
        crop: The window's (height, width) in pixels, or one number for both. An extent of 0, or
            none, is the picture's own.
        crop_h: The window's height, in place of `crop`.
        crop_w: The window's width, in place of `crop`.
        crop_pos_x: Where the window lies, from 0 at the left edge to 1 at the right edge.
        crop_pos_y: Where the window lies, from 0 at the top to 1 at the bottom.
        rounding: How the window's corner becomes a whole pixel: "round" takes halves away from
            zero, "half_even" takes them to the even pixel as torchvision's centre crop does, and
            "truncate" drops the fraction.
        crop_d: The window's depth in a volume, or its frames in a clip. `crop` may hold it too, as
            (depth, height, width). By default it is all.
        crop_pos_z: Where the window lies, from 0 at the front or first frame to 1 at the back.
        out_of_bounds_policy: For a window larger than the picture: "error"; "pad" or "constant",
            which fill the rest; "trim_to_shape", which shrinks the window; or "clamp", "reflect",
            "reflect_101" or "wrap", which continue the picture as in `slice`.
        fill_values: The padding, in the output's units: one number, or one for each channel.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

def crop_mirror_normalize(x: Data, /, *, mean: PerSample | None = 0.0, std: PerSample | None = 1.0,
    scale: PerSample | None = 1.0, shift: PerSample | None = 0.0, mirror: PerSample | None = 0,
    dtype: DTypeLike | None = np.float32,
    output_layout: Literal['CHW', 'HWC', '', 'CDHW', 'DHWC', 'FCHW', 'CFHW', 'FHWC', 'FCDHW', 'CFDHW', 'FDHWC'] | None = 'CHW',
    pad_output: BoolLike | None = False,
    out_of_bounds_policy: Literal['error', 'trim_to_shape', 'pad', 'constant', 'const', 'clamp', 'edge', 'reflect', 'reflect_1001', 'reflect_101', 'wrap'] | None = 'error',
    fill_values: PerSample | None = 0.0, crop_d: PerSample | None = None, crop_pos_z: PerSample | None = 0.5,
    crop: PerSample | None = None, crop_h: PerSample | None = None, crop_w: PerSample | None = None,
    crop_pos_x: PerSample | None = 0.5, crop_pos_y: PerSample | None = 0.5,
    rounding: Literal['round', 'truncate', 'half_even'] | None = 'round', name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints2]) -> Data:
    """Crop, mirror, normalise, and change the layout and type, in one pass.

    The output is `scale * (x - mean) / std + shift`, computed in float32. A mask is cropped,
    mirrored and laid out alike, and keeps its type and values.

    Args:
        mean: In the input's units, so from 0 to 255 for uint8: one number, or one for each channel.
        std: The standard deviation, given like `mean`. It must not be 0.
        scale: A factor on the result.
        shift: An offset that is added last.
        mirror: Nonzero swaps left and right.
        dtype: The output's type, such as `types.FLOAT16`. Integers are rounded and saturate.
        output_layout: "CHW", "HWC", or "" for the input's. Volumes and clips also take their own
            layouts, such as "CDHW" and "FCHW"; "CHW" and "HWC" just place their channels.
        pad_output: Add channels up to a power of two, so that 3 become 4. They hold 0, or
            `fill_values` if `out_of_bounds_policy` pads.
        crop: The window's (height, width) in pixels, or one number for both. An extent of 0, or
            none, is the picture's own.
        crop_h: The window's height, in place of `crop`.
        crop_w: The window's width, in place of `crop`.
        crop_pos_x: Where the window lies, from 0 at the left edge to 1 at the right edge.
        crop_pos_y: Where the window lies, from 0 at the top to 1 at the bottom.
        rounding: How the window's corner becomes a whole pixel: "round" takes halves away from
            zero, "half_even" takes them to the even pixel as torchvision's centre crop does, and
            "truncate" drops the fraction.
        crop_d: The window's depth in a volume, or its frames in a clip. `crop` may hold it too, as
            (depth, height, width). By default it is all.
        crop_pos_z: Where the window lies, from 0 at the front or first frame to 1 at the back.
        out_of_bounds_policy: For a window larger than the picture: "error"; "pad" or "constant",
            which fill the rest; "trim_to_shape", which shrinks the window; or "clamp", "reflect",
            "reflect_101" or "wrap", which continue the picture as in `slice`.
        fill_values: The padding, in the output's units: one number, or one for each channel.
    """

def cutmix(images: Nodes, labels: Any, /, *, alpha: PerSample | None = 1.0, probability: PerSample | None = 1.0,
    num_classes: IntLike | None = None, seed: IntLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> tuple[Nodes, Nodes]:
    """Paste into each picture a rectangle of another of its batch. Returns (images, soft labels).

    Each sample draws its own weight w and a centre. The rectangle has the picture's shape and
    the share 1 - w of its area, and is clipped; the labels are blended by the area that remains.
    The partners are a random permutation of the batch, whose pictures must have one shape. If the
    labels are marked masks, they get the same rectangle, and stay masks.

    Args:
        alpha: The weight is drawn from Beta(alpha, alpha). 1 is uniform.
        probability: The chance that a sample is mixed.
        num_classes: Lets the labels be class numbers, which become float32 vectors of this
            length. Without it, they must be vectors or floats already.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def debayer(x: Data, /, *, blue_position: PerSample,
    algorithm: Literal['bilinear_ocv', 'edgeaware_ocv', 'vng_ocv', 'gray_ocv', 'default_npp'] | None = 'bilinear_ocv',
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Turn a Bayer sensor's picture into RGB, of the layout HWC.

    The input is uint8 or uint16, of shape (height, width) or (height, width, 1), with even sides of
    at least 4. Masks and boxes stay as they are.

    Args:
        blue_position: The (y, x) of blue in the 2x2 tile that starts in the second row and column,
            as in OpenCV. So (0, 0) is a sensor whose first cell is red.
        algorithm: "bilinear_ocv", "edgeaware_ocv", "vng_ocv" (variable number of gradients, uint8
            only) and "gray_ocv" (one channel) follow OpenCV. "default_npp" is the method that DALI
            takes on a GPU. Each runs on both devices.
    """

@overload
def dropout(x: Data, /, dropout_prob: PerSample | None = 0.5, is_training: BoolLike | None = True, *,
    fill_value: PerSample | None = 0.0, return_mask: Literal[False] | None = False,
    mode: Literal['upscale_in_train', 'downscale_in_infer'] | None = 'upscale_in_train',
    rescale: BoolLike | None = None, shared_axes: OneOrSeveral[IntLike] | str | None = (), mask: Any = None,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Set random elements to zero. An element is kept when its draw is below 1 - dropout_prob.

    Args:
        dropout_prob: The chance of dropping, from 0 to 1.
        is_training: If false, nothing is drawn or dropped.
        mode: "upscale_in_train" multiplies what is kept by 1 / (1 - dropout_prob).
            "downscale_in_infer" multiplies by 1 - dropout_prob when not training instead.
        rescale: Whether to scale at all. By default floats are scaled and integers are not.
        shared_axes: The axes along which one draw is shared, as numbers or as letters of the
            layout: "C" drops whole pixels, and "HW" whole channels.
        mask: A mask to apply in place of a drawn one. It broadcasts to the input.
        fill_value: What dropped elements become; one value, or one for each channel.
        return_mask: Also return the mask, which holds 0 or the scale. Only in training.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """
@overload
def dropout(x: Data, /, dropout_prob: PerSample | None = 0.5, is_training: BoolLike | None = True, *,
    fill_value: PerSample | None = 0.0, return_mask: Literal[True],
    mode: Literal['upscale_in_train', 'downscale_in_infer'] | None = 'upscale_in_train',
    rescale: BoolLike | None = None, shared_axes: OneOrSeveral[IntLike] | str | None = (), mask: Any = None,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> tuple[Data, Data]: ...
@overload
def dropout(x: Data, /, dropout_prob: PerSample | None = 0.5, is_training: BoolLike | None = True, *,
    fill_value: PerSample | None = 0.0, return_mask: BoolLike | None = False,
    mode: Literal['upscale_in_train', 'downscale_in_infer'] | None = 'upscale_in_train',
    rescale: BoolLike | None = None, shared_axes: OneOrSeveral[IntLike] | str | None = (), mask: Any = None,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...

def dropout_backward(x: Data, /, dropout_prob: PerSample | None = 0.5, is_training: BoolLike | None = True, *,
    mode: Literal['upscale_in_train', 'downscale_in_infer'] | None = 'upscale_in_train',
    rescale: BoolLike | None = None, shared_axes: OneOrSeveral[IntLike] | str | None = (), mask: Any = None,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Turn the gradient of dropout's output into the gradient of its input.

    Give the `mask` that dropout returned, or else its `seed` and its other arguments, from which
    the mask is drawn again.

    Args:
        dropout_prob: As given to `dropout`.
        is_training: As given to `dropout`.
        mode: As given to `dropout`.
        rescale: As given to `dropout`.
        shared_axes: As given to `dropout`.
        mask: The saved mask. With it, the other arguments play no part.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def elastic(x: Data, /, *, alpha: PerSample | None = 50.0, sigma: PerSample | None = 5.0,
    seed: IntLike | None = None,
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
    fill_value: PerSample | None = None, interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR,
    dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Bend a picture by a smooth random field of displacements (Simard et al., 2003).

    The field has the strength and smoothness of torchvision's `ElasticTransform`.
    Given `[image, mask, boxes, labels, keypoints]`, it moves them together.

    Args:
        alpha: The strength. Along each axis, the displacement has a standard deviation of
            `0.081 * alpha / sigma` pixels.
        sigma: The smoothness, as the standard deviation in pixels of a blur on the field.
        fill_value: The value, or one for each channel, of a constant border. By default it is 0.
        border_mode: What lies outside the input: "constant"; "replicate", which repeats the edge;
            "reflect" and "reflect_101", which mirror with and without the edge repeated; or "wrap".
            None is "constant" if there is a `fill_value`, and else "replicate".
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`. None of them antialiases.
        dtype: The output's type, by default the input's. Values are not rescaled.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def element_extract(x: Data, /, *, element_map: OneOrSeveral[IntLike], name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Any:
    """Give single frames of a clip, as one output each. Nothing is copied.

    Args:
        element_map: The frames' numbers, counted from 0.
    """

def epoch(*, name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Give the number of the sample's epoch, counted from 0, as an int32 scalar.

    Use it to make a strength follow a schedule: `stddev=math.min(fn.epoch() * 2.0, 20.0)`.
    """

def equalize(x: Data, /, *, method: Literal['opencv', 'pillow'] | None = 'opencv', name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Spread each channel of uint8 pictures so that its levels are about equally common.

    Args:
        method: Whose formula: "opencv", which DALI follows, or "pillow", which torchvision
            follows. They differ most where the darkest or the lightest level is common.
    """

def erase(x: Data, /, *, anchor: PerSample | None = (), shape: PerSample | None = (),
    fill_value: PerSample | None = 0.0, axis_names: str | None = '', axes: OneOrSeveral[IntLike] | None = (),
    normalized_anchor: BoolLike | None = False, normalized_shape: BoolLike | None = False,
    normalized: BoolLike | None = False, centered_anchor: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Fill rectangular regions with a constant. What lies outside the input is ignored.

    Masks, and boxes in a list with their image, pass unchanged, as the object is only hidden.

    Args:
        anchor: Each region's first corner, one after another: (y0, x0, y1, x1, ...).
        shape: Each region's extents, in the same order. Both are rounded down to whole elements.
        fill_value: One value, or one for each channel.
        axis_names: The axes that the coordinates belong to, by default "HW". A region spans all
            of the other axes.
        axes: Instead of `axis_names`, the axes' numbers. Without a layout the default is (1, 0).
        normalized_anchor, normalized_shape: That argument is in shares of the extent, 0 to 1.
        normalized: Both are.
        centered_anchor: The anchor is the region's centre.
    """

def expand_dims(x: Data, /, *, axes: OneOrSeveral[IntLike], new_axis_names: str | None = '',
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Add axes of extent 1. Nothing is copied.

    Args:
        axes: The places of the new axes in the output.
        new_axis_names: A letter for each new axis. Without them the layout is dropped.
    """

@overload
def external_source(source: Any = None, num_outputs: None = None, *, batch: BoolLike | None = None,
    batch_info: BoolLike | None = False, cycle: Any = None, layout: Any = None, dtype: Any = None, ndim: Any = None,
    no_copy: BoolLike | None = None, repeat_last: BoolLike | None = False, parallel: BoolLike | None = False,
    name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints3]) -> DataNode:
    """Take data from Python. Unless it is `parallel`, the thread that runs the pipeline calls it.

    A batch is an array whose first axis is the sample, or a list of arrays. An epoch ends where
    an iterable does, or a callable raises StopIteration; a short last batch is kept. Only a
    per-sample callable that takes a `SampleInfo` is divided among shards, resumed and replayed.

    Args:
        source: An iterable, a generator function, or a callable. A callable with one parameter
            gets a `SampleInfo`, or for batches the iteration's number. Without a source, give
            batches to `run(name=...)` or `feed_input`.
        num_outputs: If given, each item is a tuple of that many, and so is the result.
        batch: Whether an item is a batch, and not one sample. The default is `not parallel`.
        batch_info: Give a per-batch callable a `BatchInfo`, and not a number.
        cycle: With True or "quiet", an iterable starts again at its end: `run()` goes on into the
            next epoch, and beside a longer source or a reader it repeats within the epoch.
            Otherwise `run()` raises StopIteration there once.
        layout: One for each of the first outputs, or one such as "HWC" for all that have that
            many axes.
        dtype, ndim: What the samples must have; one for each output, or one for all.
        no_copy: Use the arrays in place. They must then not change until the batch is delivered.
        repeat_last: Without a source, use the last batch again when none was fed.
        parallel: Run the source in worker processes, ahead of need. The pipeline's `py_num_workers`
            share a callable, whose result must depend on its one parameter alone, and one worker
            takes an iterable. A callable without a parameter stays in this process.
    """
@overload
def external_source(source: Any = None, num_outputs: IntLike | None = None, *, batch: BoolLike | None = None,
    batch_info: BoolLike | None = False, cycle: Any = None, layout: Any = None, dtype: Any = None, ndim: Any = None,
    no_copy: BoolLike | None = None, repeat_last: BoolLike | None = False, parallel: BoolLike | None = False,
    name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints3]) -> tuple[DataNode, ...]: ...

def filter(x: Data, /, filter: PerSample, fill_value: PerSample | None = None, *, anchor: PerSample | None = -1,
    border: Literal['reflect_101', 'reflect_1001', 'wrap', 'clamp', 'constant', '101', 'reflect101', '1001', 'reflect1001', 'reflect', 'const', 'fill', 'pad'] | None = 'reflect_101',
    mode: Literal['same', 'valid'] | None = 'same', dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Correlate each channel with a filter, as OpenCV's `filter2D` does. It is not flipped.

    Takes uint8, uint16, int16, float16 and float32, and adds in float32. Masks and boxes stay as
    they are, so `mode="valid"`, which cuts the picture, refuses them. Filters from about 17x17 go
    through a Fourier transform, which spreads a NaN or an infinity over up to 128 rows.

    Args:
        filter: The weights, of the shape (rows, columns). They are not normalised.
        fill_value: The level beyond the edges, for `border="constant"`. By default it is 0.
        anchor: The filter's (row, column) that lies on the output's pixel. -1 is the middle.
        border: What lies beyond the edges of `abcd`: "reflect_101" gives `cb|abcd|cb`,
            "reflect_1001" `ba|abcd|dc`, "wrap" `cd|abcd|ab`, "clamp" `aa|abcd|dd`, and "constant"
            the `fill_value`. DALI's other spellings, such as "101" and "1001", work too.
        mode: "same" keeps the size. "valid" gives only the places where the whole filter lies
            inside the picture, and ignores `anchor` and `border`.
        dtype: The output's type: the input's, or `types.FLOAT`, which does not rescale.
    """

def filter_boxes(sample: Data, /, *, min_area: PerSample | None = 0.0, min_size: PerSample | None = 0.0,
    min_visibility: PerSample | None = None, max_aspect_ratio: PerSample | None = None,
    clip: BoolLike | None = True, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Drop the boxes of `[image, boxes, labels, ...]` that are too small, too hidden or too thin.

    Their labels, instance masks and keypoints drop out with them, and all else passes through.
    A box is measured by its part inside the picture, in pixels. One without area always goes.

    Args:
        min_area: The least area.
        min_size: The least width and height.
        min_visibility: The least share of a box that lies inside the picture. A clipped box has
            lost that knowledge, so this needs `fn.as_boxes(..., clip=False)`.
        max_aspect_ratio: The most that the longer side may be, over the shorter one.
        clip: Clip the boxes that remain to the picture. Later operators still heed the `clip`
            of `fn.as_boxes`.
    """

def flip(x: Data, /, *, horizontal: PerSample | None = 1, vertical: PerSample | None = 0,
    depthwise: PerSample | None = 0, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Flip pictures.

    As in DALI, `horizontal` is on by default, so `vertical=1` alone flips both ways.

    Args:
        horizontal: Nonzero swaps left and right.
        vertical: Nonzero swaps top and bottom.
        depthwise: Nonzero swaps a volume's front and back.
    """

def full(fill_value: Data, /, *, shape: PerSample | None = None, layout: str | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Give a tensor filled with the input, which is broadcast and gives the type.

    Args:
        shape: The output's shape. By default it is a scalar.
        layout: The names of its axes.
    """

def full_like(x: Nodes, fill_value: Any, /, *, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Nodes:
    """Give the first input's shape, layout and type, filled with the second, which is broadcast."""

def gamma(x: Data, /, gamma: PerSample, *, gain: PerSample | None = 1.0, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Compute `white * gain * (x / white) ** gamma`, limited to the range from 0 to white.

    Args:
        gamma: The exponent. Above 1 darkens the shadows, and below 1 lightens them.
        gain: A factor.
    """

def gaussian_blur(x: Data, /, *, sigma: PerSample | None = 0.0, window_size: PerSample | None = 0,
    dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Blur pictures with a Gaussian. Beyond its edges a picture is mirrored, as in `dcb|abcd|cba`.

    It runs along the one to three axes that are neither frames nor channels.
    Takes uint8, uint16, int16, int32, float16 and float32. Masks and boxes stay as they are.

    Args:
        sigma: The standard deviation in pixels, up to 1365: one number, or (vertical, horizontal),
            or for a volume (depthwise, vertical, horizontal).
            0 means `0.3 * (radius - 1) + 0.8`, for a window of `2 * radius + 1`.
        window_size: The filter's odd length in pixels, up to 8191, given like `sigma`. 0 means
            `2 * ceil(3 * sigma) + 1`.
        dtype: The output's type: the input's, or `types.FLOAT`, which does not rescale.
    """

def get_property(x: Data, /, *, key: Literal['source_info', 'layout'], name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Give a property of each sample as a vector of UTF-8 bytes. No element is read.

    Args:
        key: "layout", or "source_info" for the file or record that the sample comes from, through
            each operator's first input. That is empty if it comes from no reader. The names of all
            the reader's items are listed when the first sample is computed.
    """

def grayscale(x: Data, /, *, num_output_channels: IntLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Replace RGB by its luma, as Pillow's mode L does.

    `fn.random_apply(x, fn.grayscale, 0.2)` is torchvision's `RandomGrayscale(0.2)`.

    Args:
        num_output_channels: 1, or 3 equal ones. By default the input's channels stay, and a fourth
            is kept as it is.
    """

def grid_distortion(x: Data, /, *, num_steps: IntLike | None = 5, distort_limit: PerSample | None = (-0.3, 0.3),
    normalized: BoolLike | None = True, seed: IntLike | None = None,
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
    fill_value: PerSample | None = None, interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR,
    dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Stretch each row and each column of a grid over the picture by a random factor.

    The arguments are those of Albumentations' `GridDistortion`.
    Given `[image, mask, boxes, labels, keypoints]`, it moves them together.

    Args:
        num_steps: The number of cells along each side, up to 256.
        distort_limit: A cell shows `1 + d` times its own length of the input, where d is drawn
            from this range, (low, high). One number stands for (-limit, limit).
        normalized: Scale the cells so that together they show just the whole input.
        fill_value: The value, or one for each channel, of a constant border. By default it is 0.
        border_mode: What lies outside the input: "constant"; "replicate", which repeats the edge;
            "reflect" and "reflect_101", which mirror with and without the edge repeated; or "wrap".
            None is "constant" if there is a `fill_value`, and else "replicate".
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`. None of them antialiases.
        dtype: The output's type, by default the input's. Values are not rescaled.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def grid_mask(x: Data, /, *, tile: PerSample | None = 100, ratio: PerSample | None = 0.5,
    angle: PerSample | None = 0.0, shift_x: PerSample | None = 0.0, shift_y: PerSample | None = 0.0,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Set a regular grid of squares to 0. Masks and boxes in a list stay as they are.

    Args:
        tile: The grid's period, in pixels.
        ratio: A square's side, as a share of the period.
        angle: Turns the grid about the picture's top left corner, in radians.
        shift_x, shift_y: Move the turned grid along its own axes, in pixels.
    """

def hsv(x: Data, /, *, hue: PerSample | None = 0.0, saturation: PerSample | None = 1.0,
    value: PerSample | None = 1.0, dtype: DTypeLike | None = DALIDataType.UINT8, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Change the hue, saturation and value of RGB pictures, by a linear map in YIQ space.

    Args:
        hue: The angle by which colours turn, in degrees.
        saturation: A factor. 0 gives grey, and 1 no change.
        value: A factor. 0 gives black, and 1 no change.
        dtype: The output's type. As in DALI it is uint8 whatever the input, and values are not
            rescaled, so name the type for other inputs. None keeps the input's.
    """

def hue(x: Data, /, *, hue: PerSample | None = 0.0, image_type: DALIImageType | None = DALIImageType.RGB,
    dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Turn the colours about the grey axis, in YIQ space.

    Args:
        hue: The angle, in degrees.
        image_type: The colour space, which must be `types.RGB`.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

def invert(x: Data, /, *, name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Subtract every channel from white: 255 for uint8, 65535 for uint16, and 1 for float32."""

def jitter(x: Data, /, *, nDegree: PerSample | None = 2, seed: IntLike | None = None,
    interp_type: PerSample | None = DALIInterpType.INTERP_NN, mask: PerSample | None = 1,
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
    fill_value: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Replace each pixel by a random one near it, inside the picture.

    Masks in a list take the same pixels. Boxes and keypoints stay where they are.

    Args:
        nDegree: The number of equally likely shifts along each axis, up to 1,024. The lowest is
            `-(nDegree // 2)`.
        mask: 0 leaves this sample as it is.
        fill_value: The value, or one for each channel, of a constant border. By default it is 0.
        border_mode: What lies outside the input: "constant"; "replicate", which repeats the edge;
            "reflect" and "reflect_101", which mirror with and without the edge repeated; or "wrap".
            None is "constant" if there is a `fill_value`, and else "replicate".
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`. None of them antialiases.
        dtype: The output's type, by default the input's. Values are not rescaled.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def jpeg_compression_distortion(x: Data, /, quality: PerSample | None = 50, *, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Give uint8 pictures the artefacts of being saved as JPEG and read again.

    The result is that of libjpeg-turbo, and so of Pillow and OpenCV, with chroma at half the
    resolution (4:2:0). Takes RGB as HWC, and grey pictures. Masks and boxes stay as they are.

    Args:
        quality: A whole number from 1, the worst, to 100. Others are limited to that range.
    """

def laplacian(x: Data, /, *, window_size: PerSample | None = 3, smoothing_size: PerSample | None = None,
    scale: PerSample | None = None, normalized_kernel: BoolLike | None = False, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Add the second derivatives along one to three axes, as OpenCV's `Laplacian` does for two.

    Frames and channels are kept apart, and the edges are mirrored. It computes in float32, and
    integers saturate, so ask for `dtype=types.FLOAT` to keep what is negative. Masks and boxes stay
    as they are.

    Args:
        window_size: The odd size of the derivative's window, from 3 to 31, or one for each axis.
        smoothing_size: The odd size, from 1 to 31, of the window that smooths along an axis while
            the derivative is taken along another. By default it is that derivative's size.
        scale: Multiplies all derivatives, or each.
        normalized_kernel: Instead, scale them so that the windows' sizes do not change the level.
        dtype: The output's type: the input's, or `types.FLOAT`.
    """

def letterbox(x: Data, /, *, size: PerSample, fill_value: PerSample | None = 114.0,
    scale_up: BoolLike | None = True, align: IntLike | None = None, paste_x: PerSample | None = 0.5,
    paste_y: PerSample | None = 0.5, antialias: BoolLike | None = False,
    interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, min_filter: PerSample | None = None,
    mag_filter: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Resize pictures to fit in a size with their aspect ratio kept, and pad the rest.

    The defaults are YOLO's, so it does not antialias. The picture lies at a whole pixel, and its
    labels take the same offset. A picture that already has the right size is not resampled.

    Args:
        size: The output's (height, width) in pixels, or one number for both.
        fill_value: The padding's value, or one for each channel.
        scale_up: Whether a picture that is smaller than `size` is enlarged.
        align: Pad less, by as many multiples of this as fit. If `size` is a multiple of it, the
            output is the smallest one that is too. YOLO's validation takes 32.
        paste_x, paste_y: The share of the padding that lies left of and above the picture. It is
            rounded down, so an odd pixel goes to the right or the bottom.
        interp_type: The filter: `types.INTERP_NN`, `INTERP_LINEAR` (the default), `INTERP_CUBIC`,
            `INTERP_LANCZOS3`, `INTERP_GAUSSIAN`, `INTERP_TRIANGULAR`, which is the linear one, or
            `INTERP_AREA`, the mean of all that an output pixel covers, whatever `antialias` says.
        min_filter: The filter for an axis that shrinks, in place of `interp_type`.
        mag_filter: The filter for an axis that does not shrink, in place of `interp_type`.
        antialias: Widen the filter by the factor that the picture shrinks, as Pillow does.
        dtype: The output's type: the input's, or `types.FLOAT`, which does not rescale.
    """

def lookup_table(x: Data, /, *, keys: OneOrSeveral[IntLike] | None = (),
    values: OneOrSeveral[FloatLike] | None = (), default_value: FloatLike | None = 0.0,
    dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints4]) -> Data:
    """Replace each integer by its entry in a table.

    Args:
        keys: The inputs that have an entry, from 0 to 65535.
        values: The entry of each key.
        default_value: What any other input gives.
        dtype: The output's type, float32 by default.
    """

def median_blur(x: Data, /, window_size: PerSample | None = (3, 3), *, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Replace each level by the median of the window around it, in its own channel.

    Beyond its edges a picture repeats its outermost pixels, as in OpenCV's `medianBlur`. Takes
    uint8, uint16, int16, float16 and float32. Masks and boxes stay as they are.

    Args:
        window_size: The window's odd side in pixels, up to 255: one number, or (height, width).
    """

def mixup(images: Nodes, labels: Any, /, *, alpha: PerSample | None = 1.0, probability: PerSample | None = 1.0,
    num_classes: IntLike | None = None, seed: IntLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> tuple[Nodes, Nodes]:
    """Blend each sample and its label with another of its batch. Returns (images, soft labels).

    Each sample draws its own weight w, and becomes `w * own + (1 - w) * partner`. The partners
    are a random permutation of the batch, whose samples must have one shape.

    Args:
        alpha: The weight is drawn from Beta(alpha, alpha). 1 is uniform, and 0.2 is mild.
        probability: The chance that a sample is mixed.
        num_classes: Lets the labels be class numbers, which become float32 vectors of this
            length. Without it, they must be vectors or floats already.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def mixup_cutmix(images: Nodes, labels: Any, /, *, mixup_alpha: FloatLike | None = 1.0,
    cutmix_alpha: FloatLike | None = 0.0, cutmix_minmax: Several[FloatLike] | None = None,
    prob: PerSample | None = 1.0, switch_prob: PerSample | None = 0.5,
    mode: Literal['batch', 'pair', 'elem'] | None = 'batch', correct_lam: BoolLike | None = True,
    label_smoothing: FloatLike | None = 0.1, multi_label: BoolLike | None = False,
    num_classes: IntLike | None = None, seed: IntLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> tuple[Nodes, Nodes]:
    """Apply mixup or CutMix, and smooth the labels, as timm does. Returns (images, soft labels).

    Each sample's partner is the one at its place in the reversed batch; the middle one of an odd
    batch takes the first. The samples must have one shape. With `mixup_alpha=0` the labels may be
    marked masks, which get the same rectangle as their pictures.

    Args:
        mixup_alpha: The weight of mixup is drawn from Beta(alpha, alpha). 0 turns mixup off.
        cutmix_alpha: The same for the share of the area that CutMix keeps. 0 turns CutMix off.
        cutmix_minmax: The least and the most share of each side that the rectangle covers, which
            then lies inside the picture. It turns CutMix on, in place of `cutmix_alpha`.
        prob: The chance of mixing.
        switch_prob: The chance of CutMix, if both are on.
        mode: What shares one choice, weight and rectangle: the whole "batch", each "pair" of
            partners, or each sample, "elem".
        correct_lam: Weigh the labels by the area that remains once the rectangle is clipped.
        label_smoothing: The share of each label that is spread evenly over all classes.
        multi_label: Each class is a choice of its own, so smoothing moves its value towards 0.5.
        num_classes: Lets the labels be class numbers, which become float32 vectors of this
            length. Without it, they must be vectors already.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

@overload
def mosaic(*samples: DataNode, size: PerSample, center_range: Several[FloatLike] | None = (0.25, 0.75),
    fill_value: PerSample | None = 114.0, seed: IntLike | None = None, name: str | None = None,
    device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Put four samples on one canvas, with their corners meeting at a random point, as YOLO does.

    `fn.mosaic(a, b, c, d, size=1280)` takes four lists such as `[image, boxes, labels]`, for the
    top left, top right, bottom left and bottom right, and returns one. In a pipeline,
    `fn.mosaic(a, size=1280)` takes the other three from the batch.

    Pictures keep their scale and are cut at the canvas's edges. Boxes, labels, keypoints and
    instance masks are joined in the samples' order. Boxes are always clipped here, and one that
    has no area left drops out with all that belongs to it.

    Args:
        size: The canvas's (height, width), or one number for both. YOLO resizes the pictures'
            longer side to its training size first, and takes twice that.
        center_range: The lowest and highest share of the height and the width at which the
            corners meet.
        fill_value: The value where no picture lies, or one for each channel.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """
@overload
def mosaic(*samples: Any, size: PerSample, center_range: Several[FloatLike] | None = (0.25, 0.75),
    fill_value: PerSample | None = 114.0, seed: IntLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...

def motion_blur(x: Data, /, window_size: PerSample, angle: PerSample | None = 0.0, *,
    direction: PerSample | None = 0.0, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Average the pixels along a line, as a camera does that moves during the exposure.

    The line is that of Albumentations' `MotionBlur` with `allow_shifted=False`. Beyond its edges a
    picture is mirrored, as in `dcb|abcd|cba`. Takes uint8, uint16, int16, float16 and float32.
    Masks and boxes stay as they are.

    Args:
        window_size: The line's odd length in pixels, up to 255. 1 changes nothing.
        angle: The line's angle in degrees, counter-clockwise from the horizontal.
        direction: From -1 to 1. At 0 the line is centred on the pixel. Towards 1 its rear half
            shrinks to nothing, and towards -1 its front half, which moves the picture's content by
            up to a quarter of `window_size`.
    """

def multi_paste(x: Nodes, /, *others: Any, in_ids: PerSample | None = None, output_size: PerSample | None = None,
    in_anchors: PerSample | None = None, shapes: PerSample | None = None, out_anchors: PerSample | None = None,
    in_anchors_rel: PerSample | None = None, shapes_rel: PerSample | None = None,
    out_anchors_rel: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Nodes:
    """Paste a region of each input on a canvas of zeros. Later regions cover earlier ones.

    The inputs are HWC pictures, or masks, whose canvas has their own fill value. Each argument for
    places has a row of (y, x) or (height, width) for each region, which must lie inside its picture
    and the canvas. `fn.mosaic` moves boxes too.

    Args:
        in_ids: With one input, the places in the batch of the pictures to paste, up to 256.
        output_size: The canvas's (height, width). By default it is that of the pictures, which must
            then all have one size.
        in_anchors: The regions' corners in their pictures, by default 0.
        shapes: Their sizes. By default they reach to their pictures' far edges.
        out_anchors: Their corners on the canvas, by default 0.
        in_anchors_rel, shapes_rel, out_anchors_rel: The same as shares of the picture or the
            canvas. Corners are rounded down, and sizes up.
        dtype: The output's type, by default the inputs'. Values are not rescaled.
    """

def normalize(x: Data, /, *, mean: PerSample | None = None, stddev: PerSample | None = None,
    axes: OneOrSeveral[IntLike] | None = None, axis_names: str | None = None, batch: BoolLike | None = False,
    ddof: IntLike | None = 0, epsilon: PerSample | None = 0.0, scale: PerSample | None = 1.0,
    shift: PerSample | None = 0.0, dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Give `scale * (x - mean) / stddev + shift`. Statistics that are not given are measured.

    Where the deviation is 0, as in a flat picture, the result is `shift`. Masks pass through
    unchanged, as do boxes and labels that come in a list with their image.

    Args:
        mean: A number, one for each channel, or a tensor that broadcasts to the input.
        stddev: The standard deviation, in the same forms.
        axes: The axes to measure over. By default those along which a given tensor does not vary,
            or else all.
        axis_names: The same, by name: "HW" normalises each channel on its own.
        batch: Measure over the whole batch, so that results depend on what else is in it.
        ddof: Divide the sum of squares by this much less than the number of elements.
        epsilon: Added to the variance.
        scale: The output's deviation.
        shift: The output's mean.
        dtype: The output's type, float32 by default.
    """

def one_hot(x: Data, /, *, num_classes: IntLike, axis: IntLike | None = None, axis_name: str | None = None,
    on_value: FloatLike | None = 1.0, off_value: FloatLike | None = 0.0, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Replace each class number by a vector that is on at that place, and off elsewhere.

    A number that is no class, such as a mask's "ignore" label, is off everywhere.

    Args:
        num_classes: The vector's length.
        axis: The new axis's place in the output. By default it is last, and samples of one
            element, such as a reader's labels, count as scalars.
        axis_name: The new axis's letter. Without one the layout is dropped.
        on_value: The value at the class's place.
        off_value: The value elsewhere. With `on_value`, it gives label smoothing.
        dtype: The output's type, float32 by default.
    """

def one_of(x: Data, /, ops: Any, weights: PerSample | None = None, *, seed: IntLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Send each sample through one of several functions. Only that one does any work for it.

    A list such as `[image, mask, boxes, labels]` takes one draw, and goes to the function whole.

    Args:
        ops: Functions whose results have one structure, dtype and layout. None passes the input on.
        weights: A relative weight for each function. By default all are equally likely.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

@overload
def ones(*, shape: PerSample | None = None, layout: str | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Give a tensor of ones.

    Args:
        shape: Its shape. By default it is a scalar.
        dtype: Its type, int32 by default.
        layout: The names of its axes.
    """
@overload
def ones(*, shape: PerSample | None = None, layout: str | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...

def ones_like(x: Data, /, *, dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Give ones in the input's shape and layout.

    Args:
        dtype: The output's type. By default the input's.
    """

def pad(x: Data, /, *, fill_value: PerSample | None = 0.0, shape: PerSample | None = None,
    align: PerSample | None = None, axes: PerSample | None = (), axis_names: str | None = '',
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Pad tensors at the end of their axes, by default to the largest sample of the batch.

    That default depends on the batch, and runs after the threads' work; a `shape` does neither.
    Given `[image, mask, boxes]`, it pads the image and mask, and keeps the boxes in place. Boxes
    or labels without a picture are padded as tensors, which makes a dense batch of them.

    Args:
        fill_value: The value of the new elements.
        border_mode: "constant" gives `fill_value`. "replicate", "reflect", "reflect_101" and "wrap"
            continue a picture and its masks as in `warp_affine`.
        shape: The least extent of each padded axis, or one for all. A constant -1 stands for the
            batch's largest.
        align: Round each padded extent, or all, up to a multiple of this. With `shape=1`, nothing
            else is added.
        axes: The axes to pad; by default all.
        axis_names: Instead of `axes`, their letters in the layout, such as "HW".
    """

def paired_random_crop(x: Data, /, *, size: PerSample, scale: IntLike | None = None,
    fill_value: PerSample | None = 0.0, placement: Literal['random', 'center', 'start'] | None = 'random',
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Cut the same part out of a scene's low and high resolution: `[low, high]`.

    The window is drawn in the first picture, with every offset equally likely. In each other
    picture it is as many times larger as the picture is, so the pixels stay aligned. Masks, boxes
    and keypoints follow the picture before them.

    Args:
        size: The window's (height, width) in the first picture, or one number for both.
        scale: How many times the other pictures are as large as the first. They may have up to
            `scale - 1` further rows and columns. By default each must be an exact multiple.
        fill_value: The value of the pixels that lie outside the picture, or one for each channel.
        placement: Where a picture lies in a window that is larger than it: "random" as in
            torchvision, "center", or "start", which pads the right and the bottom as mmseg does.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def paste(x: Data, /, *, ratio: PerSample, fill_value: PerSample | None = None, paste_x: PerSample | None = 0.5,
    paste_y: PerSample | None = 0.5, min_canvas_size: PerSample | None = 0.0, n_channels: IntLike | None = 3,
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Put a picture on a larger canvas, as the zoom-out of detection recipes does.

    Given `[image, mask, boxes]`, it moves them together.

    Args:
        ratio: The canvas's size over the picture's, at least 1. Sizes are rounded down.
        fill_value: The canvas's value, or one for each channel. A constant border needs it.
        border_mode: "constant" gives `fill_value`. "replicate", "reflect", "reflect_101" and "wrap"
            continue a picture and its masks as in `warp_affine`.
        paste_x, paste_y: Where the picture lies, from 0 (left, top) to 1 (right, bottom).
        min_canvas_size: The least height and width of the canvas, in pixels.
        n_channels: Not needed, as the picture tells it.
    """

def peek_image_shape(x: Data, /, *, image_type: DALIImageType | None = DALIImageType.RGB,
    adjust_orientation: BoolLike | None = True, dtype: DTypeLike | None = np.int64, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Give the (height, width, channels) that decoding would, from each file's header.

    Args:
        image_type: The decoder's `output_type`, which decides the number of channels.
        adjust_orientation: Give the size after turning by the EXIF tag.
        dtype: The type of the three numbers, at least 32 bits wide.
    """

def per_frame(x: Data, /, *, replace: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Mark the first axis as frames, so that as an argument it gives each frame its own value.

    Nothing is copied. The layout becomes "F", with a "*" for each further axis that has no name.

    Args:
        replace: Rename the first axis if it has another name, which is otherwise an error.
    """

def permute_batch(x: Data, /, *, indices: PerSample, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Reorder a batch: sample i of the result is sample `indices[i]` of the input.

    Args:
        indices: A node with one index for each sample, such as `batch_permutation` gives, or a
            list as long as the batch. Indices may repeat.
    """

def perspective(x: Data, /, matrix: PerSample | None = None, *, distortion_scale: PerSample | None = None,
    inverse_map: BoolLike | None = True, startpoints: PerSample | None = None, endpoints: PerSample | None = None,
    pixel_origin: Literal['corner', 'center'] | None = 'corner',
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
    seed: IntLike | None = None, size: PerSample | None = None, fill_value: PerSample | None = None,
    interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Show a picture in perspective: at random, by a matrix, or by where four points go.

    Coordinates are (x, y) in pixels. Given `[image, mask, boxes, labels, keypoints]`, it moves them
    together.

    Args:
        distortion_scale: Move each corner inwards at random, by up to this share of half the width
            and of half the height, as torchvision's `RandomPerspective` does. It is 0.5 if neither
            a matrix nor points are given.
        matrix: Three rows of three numbers. The output at (x, y) is the input at (u / w, v / w),
            where (u, v, w) is `matrix @ (x, y, 1)`. It may be the second positional argument.
        inverse_map: False if the matrix takes the input's points to the output's instead.
        startpoints: Four points of the input, of shape (4, 2).
        endpoints: Their places in the output.
        size: The output's (height, width), or one number for both. By default it is the input's.
        pixel_origin: Where (0, 0) lies in the first pixel: at its "corner", or at its "center"
            as in OpenCV.
        fill_value: The value, or one for each channel, of a constant border. By default it is 0.
        border_mode: What lies outside the input: "constant"; "replicate", which repeats the edge;
            "reflect" and "reflect_101", which mirror with and without the edge repeated; or "wrap".
            None is "constant" if there is a `fill_value`, and else "replicate".
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`. None of them antialiases.
        dtype: The output's type, by default the input's. Values are not rescaled.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def posterize(x: Data, /, bits: PerSample, *, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Keep only the highest bits of every level. Floats from 0 to 1 take `2**bits` levels.

    Args:
        bits: How many bits stay: 0 to 8 for uint8, and 0 to 16 for other types.
    """

@overload
def python_function(*inputs: DataNode, function: Any, num_outputs: Literal[1] | None = 1,
    batch_processing: BoolLike | None = False, output_layouts: Any = None, rng: BoolLike | None = False,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> DataNode:
    """Call a Python function on each sample, as NumPy arrays that are its own to change.

    It runs on the worker threads, on several samples at a time and in no fixed order, so it should
    keep no state. It holds the GIL wherever it is not inside a library that releases it.

    Args:
        function: Takes an array for each input, and returns an array, or a tuple of them.
        num_outputs: How many arrays it returns. With 0 it is called for its effects, such as
            saving pictures, also on the batches that are computed ahead.
        batch_processing: Call it once for each batch, with a list of arrays for each input. It
            then returns, for each output, a list of arrays or one whose first axis is the sample.
        output_layouts: The layout of the first outputs, or one for all of them.
        rng: Also give it `rng=`, a `numpy.random.Generator` that depends only on the seed, this
            operator, the epoch and the sample's position. For a batch it gets a list of them.
        seed: Seeds `rng`, in place of the pipeline's seed.
    """
@overload
def python_function(*inputs: Any, function: Any, num_outputs: IntLike | None = 1,
    batch_processing: BoolLike | None = False, output_layouts: Any = None, rng: BoolLike | None = False,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...

def rand_augment(x: Data, /, n: IntLike | None = 2, m: PerSample | None = 9, *,
    num_magnitude_bins: IntLike | None = 31, interp_type: PerSample | None = DALIInterpType.INTERP_NN,
    fill_value: PerSample | None = 0.0, excluded: OneOrSeveral[str] | None = None, seed: IntLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Apply `n` operations to each uint8 picture, drawn from 14, at the magnitude `m`.

    The operations, their ranges and the defaults are those of torchvision's `RandAugment`. Given
    `[image, mask, boxes, labels]`, it moves them together.

    Args:
        n: The number of operations, up to 64.
        m: The magnitude, from 0 to `num_magnitude_bins - 1`. It may be a fraction, and as a node
            it can follow a schedule or vary by sample.
        num_magnitude_bins: The number of steps on the scale of magnitudes.
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`, for the geometric operations.
        fill_value: The level, or one for each channel, of what comes into view. None repeats the
            picture's edge.
        excluded: Operations to leave out, of shear_x, shear_y, translate_x, translate_y, rotate,
            identity, brightness, color, sharpness, posterize, solarize, contrast, auto_contrast
            and equalize.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def random_apply(x: Data, /, op: Any, probability: PerSample | None = 0.5, *, seed: IntLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Apply `op` to some samples, and pass the others on. Only those samples cost any work.

    A list such as `[image, mask, boxes, labels]` takes one draw, and is given to `op` whole.

    Args:
        op: A function from the input to a result of the same structure, dtype and layout, such as
            `fn.flip` or a lambda.
        probability: The chance that a sample goes through `op`.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def random_bbox_crop(boxes: Nodes, /, *labels: Any, thresholds: OneOrSeveral[FloatLike] | None = (0.0,),
    threshold_type: Literal['iou', 'overlap'] | None = 'iou', all_boxes_above_threshold: BoolLike | None = True,
    allow_no_crop: BoolLike | None = True, scaling: Several[FloatLike] | None = (1.0, 1.0),
    aspect_ratio: OneOrSeveral[FloatLike] | None = (1.0, 1.0), crop_shape: PerSample | None = None,
    input_shape: PerSample | None = None,
    shape_layout: Literal['WH', 'HW', 'HWC', 'WHD', 'WDH', 'HWD', 'HDW', 'DWH', 'DHW', 'DHWC'] | None = 'WH',
    num_attempts: IntLike | None = 1, total_num_attempts: IntLike | None = -1, quiet: BoolLike | None = False,
    bbox_prune_threshold: FloatLike | None = None, bbox_layout: str | None = None, ltrb: BoolLike | None = None,
    output_bbox_indices: BoolLike | None = False, seed: IntLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> tuple[Nodes, ...]:
    """Draw a crop window that suits a sample's relative boxes, and move the boxes into it.

    It picks one of `thresholds`, draws up to `num_attempts` windows, and takes the first that meets
    the threshold and keeps a box. If none does, it picks again. A sample without boxes takes any
    window. The inputs are boxes of shape (count, 4) and any labels, with a row for each box.

    The outputs are the window's anchor (x, y) and shape (width, height) for `fn.slice`, the boxes
    that stay, clipped and relative to the window, and their labels. The window is relative, or in
    pixels if `crop_shape` is given.

    Boxes in a volume have the shape (count, 6), and their window has a z and a depth as well.

    Args:
        thresholds: The least overlaps, from 0 to 1, to pick from.
        threshold_type: "iou" is the intersection of box and window over their union, and "overlap"
            the intersection over the box.
        all_boxes_above_threshold: False if one box that meets the threshold is enough.
        allow_no_crop: Taking the whole picture is as likely a pick as each threshold, unless
            `crop_shape` is given.
        scaling: The range of the window's width and height, as shares of the picture's.
        aspect_ratio: The range of its width over its height: in pixels if `input_shape` is given,
            and else in shares. A volume may have three ranges, for x / y, x / z and y / z.
        crop_shape: Instead of those two, a fixed size in pixels. It needs `input_shape`.
        input_shape: The picture's size in pixels.
        shape_layout: The order of both shapes, "WH" or "HW". With "HWC", `input_shape` is a
            picture's whole shape. A volume takes "WHD" (its default) in any order, or "DHWC".
        num_attempts: The windows drawn for each pick.
        total_num_attempts: After this many windows, 10,000 by default, take the best one and warn.
        quiet: Do not warn.
        bbox_prune_threshold: Keep the boxes that have this share of their area in the window. By
            default those whose centre is in it are kept.
        bbox_layout: "xyXY" (left, top, right, bottom) or "xyWH" (left, top, width, height), and
            "xyzXYZ" or "xyzWHD" in a volume. The letters may come in any order, as in "yxYX".
            Marked boxes bring their format, and for others the default is "xyXY" or "xyzXYZ".
        ltrb: True means "xyXY" and False "xyWH".
        output_bbox_indices: Also give the kept boxes' places in the input, as int32.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def random_crop(x: Data, /, *, size: PerSample, padding: PerSample | None = 0,
    max_class_share: FloatLike | None = None, ignore_index: IntLike | None = 255, num_attempts: IntLike | None = 10,
    fill_value: PerSample | None = 0.0, placement: Literal['random', 'center', 'start'] | None = 'random',
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Cut a window of one size out of each picture, and pad a picture that is smaller.

    Every offset is equally likely, whereas `fn.crop` at a uniform position gives the first and
    the last one half the chance. The pictures of a list must have one size.

    Args:
        size: The window's (height, width) in pixels, or one number for both.
        padding: Pixels that are first added above and below, and left and right, or one number for
            all sides. CIFAR's recipe takes 4.
        max_class_share: Draw again until the largest class covers less than this share of the
            counted pixels in the list's first mask. It is mmseg's `cat_max_ratio`, often 0.75.
            A window with more than 1,024 classes is always taken.
        ignore_index: The label that `max_class_share` does not count, or None.
        num_attempts: How many windows are tested. If all fail, one more is drawn and taken.
        fill_value: The value of the pixels that lie outside the picture, or one for each channel.
        placement: Where a picture lies in a window that is larger than it: "random" as in
            torchvision, "center", or "start", which pads the right and the bottom as mmseg does.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def random_crop_generator(shape: Data, /, *, random_area: PerSample | None = (0.08, 1.0),
    random_aspect_ratio: PerSample | None = (0.75, 1.3333333333333333), num_attempts: IntLike | None = 10,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> tuple[Data, Data]:
    """Draw the window of `random_resized_crop` for a picture's shape, (height, width, ...).

    Returns its anchor (top, left) and its shape (height, width) as int32, for
    `fn.slice(x, start=anchor, shape=shape, axes=(0, 1))`.

    Args:
        random_area: The range of the window's share of the picture's area.
        random_aspect_ratio: The range of its width over its height.
        num_attempts: After this many windows that do not fit, the largest allowed one is taken.
        shape: A generator's sample shape. Give it, or an input whose shape to copy.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def random_erasing(x: Data, /, *, probability: PerSample | None = 0.5, scale: PerSample | None = (0.02, 0.33),
    ratio: PerSample | None = (0.3, 3.3), value: PerSample | Literal['random'] | None = 0.0,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Overwrite a random rectangle of some pictures, in the layout HWC, CHW or HW.

    It usually follows normalising, where 0 is the mean colour. Masks and boxes pass through.

    Args:
        probability: The chance that a picture is erased.
        scale: The lowest and highest share of the picture's area.
        ratio: The lowest and highest height / width, drawn log-uniformly.
        value: What is written: a number, one for each channel, or "random". That draws each
            element from the standard normal, or for integers of up to 32 bits from any value.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def random_resized_crop(x: Data, /, *, size: PerSample, random_area: PerSample | None = (0.08, 1.0),
    random_aspect_ratio: PerSample | None = (0.75, 1.3333333333333333), num_attempts: IntLike | None = 10,
    seed: IntLike | None = None, interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR,
    min_filter: PerSample | None = None, mag_filter: PerSample | None = None, antialias: BoolLike | None = True,
    dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints5]) -> Data:
    """Resize a random window of each picture to one size.

    For encoded pictures, `fn.decoders.image_random_crop` and then `fn.resize` is faster.

    Args:
        size: The output's (height, width) in pixels, or one number for both.
        random_area: The lowest and highest share of the picture's area that the window covers.
        random_aspect_ratio: The window's lowest and highest width over height. Its logarithm is
            drawn uniformly.
        num_attempts: How often to draw for a window that fits, before taking the largest one
            with an allowed aspect ratio.
        interp_type: The filter: `types.INTERP_NN`, `INTERP_LINEAR` (the default), `INTERP_CUBIC`,
            `INTERP_LANCZOS3`, `INTERP_GAUSSIAN`, `INTERP_TRIANGULAR`, which is the linear one, or
            `INTERP_AREA`, the mean of all that an output pixel covers, whatever `antialias` says.
        min_filter: The filter for an axis that shrinks, in place of `interp_type`.
        mag_filter: The filter for an axis that does not shrink, in place of `interp_type`.
        antialias: Widen the filter by the factor that the picture shrinks, as Pillow does.
        dtype: The output's type: the input's, or `types.FLOAT`, which does not rescale.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def reinterpret(x: Data, /, shape: PerSample | None = None, *, dtype: DTypeLike | None = None,
    rel_shape: PerSample | None = None, src_dims: OneOrSeveral[IntLike] | None = None, layout: str | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Read the same bytes as another type, and perhaps in another shape. Values are not converted.

    Args:
        dtype: The new type. Unless a shape is given, the last axis takes up the change in width.
        shape: As in `reshape`.
        rel_shape: As in `reshape`.
        src_dims: As in `reshape`.
        layout: As in `reshape`.
    """

def remap(x: Data, /, mapx: PerSample, mapy: PerSample, *, interp: PerSample | None = None,
    pixel_origin: Literal['corner', 'center'] | None = 'corner',
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
    fill_value: PerSample | None = None, interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR,
    dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Read each output pixel from the place in the input that two maps give for it.

    Given `[image, mask, boxes, labels, keypoints]`, it moves them together.

    Args:
        mapx: Each output pixel's x in the input, in pixels, of the output's shape (height, width).
            It is used as float32. NaN counts as a place outside the input.
        mapy: The same for y. Both may follow the input without a keyword.
        interp: DALI's name for `interp_type`.
        pixel_origin: Where (0, 0) lies in the first pixel: at its "corner", or at its "center"
            as in OpenCV.
        fill_value: The value, or one for each channel, of a constant border. By default it is 0.
        border_mode: What lies outside the input: "constant"; "replicate", which repeats the edge;
            "reflect" and "reflect_101", which mirror with and without the edge repeated; or "wrap".
            None is "constant" if there is a `fill_value`, and else "replicate".
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`. None of them antialiases.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

def reshape(x: Data, /, shape: PerSample | None = None, *, rel_shape: PerSample | None = None,
    src_dims: OneOrSeveral[IntLike] | None = None, layout: str | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Give the same elements another shape or layout. Nothing is copied.

    Args:
        shape: The new shape. One extent may be -1, and takes what is left.
        rel_shape: The new shape as multiples of the input's extents. One may be -1.
        src_dims: For each new axis, the input's axis whose extent it takes, or -1 for the extent
            1. `rel_shape` then multiplies these. The elements are not reordered.
        layout: The new layout. By default it is kept if the number of axes stays the same.
    """

@overload
def resize(x: Data, /, *, size: PerSample | None = None, resize_x: PerSample | None = None,
    resize_y: PerSample | None = None, resize_z: PerSample | None = None, resize_shorter: PerSample | None = None,
    resize_longer: PerSample | None = None,
    mode: Literal['default', 'stretch', 'not_larger', 'not_smaller'] | None = 'default',
    max_size: PerSample | None = None, roi_start: PerSample | None = None, roi_end: PerSample | None = None,
    roi_relative: BoolLike | None = False, subpixel_scale: BoolLike | None = True,
    size_rounding: Literal['round', 'truncate'] | None = 'round',
    interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, min_filter: PerSample | None = None,
    mag_filter: PerSample | None = None, antialias: BoolLike | None = True, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints6]) -> Data:
    """Resize pictures, with antialiasing.

    Takes uint8, uint16, int16, float16 and float32, and any type with `INTERP_NN`. A mask is
    always sampled by its nearest pixel.

    Args:
        size: (height, width) in pixels, or one number for both. An extent of 0 is missing, and a
            negative one flips its axis.
        resize_x: The width, in place of `size`.
        resize_y: The height, in place of `size`.
        resize_z: A volume's depth, in place of `size`. For a volume, `size`, `max_size` and the
            region's corners have a third number, which comes first.
        resize_shorter: The shorter side's length. The aspect ratio is kept.
        resize_longer: The longer side's length. The aspect ratio is kept.
        mode: "default" scales a missing extent as much as the given one, and "stretch" leaves it
            as it is. "not_larger" and "not_smaller" keep the aspect ratio, and make the picture
            just fit in the size or just cover it.
        max_size: A limit on (height, width), or on both. With `resize_shorter`, `resize_longer`,
            "not_larger" or "not_smaller", the aspect ratio is still kept.
        roi_start: The (y, x) where the region to resize starts. The filter sees pixels around it.
        roi_end: The (y, x) where it ends. An end before the start flips that axis.
        roi_relative: The region is in shares of the height and width, not in pixels.
        subpixel_scale: Where a size must be rounded, keep the exact scale and adjust the region
            by a fraction of a pixel. Pillow and torchvision do not.
        size_rounding: How a fractional size becomes whole: "round", or "truncate" as in
            torchvision.
        interp_type: The filter: `types.INTERP_NN`, `INTERP_LINEAR` (the default), `INTERP_CUBIC`,
            `INTERP_LANCZOS3`, `INTERP_GAUSSIAN`, `INTERP_TRIANGULAR`, which is the linear one, or
            `INTERP_AREA`, the mean of all that an output pixel covers, whatever `antialias` says.
        min_filter: The filter for an axis that shrinks, in place of `interp_type`.
        mag_filter: The filter for an axis that does not shrink, in place of `interp_type`.
        antialias: Widen the filter by the factor that the picture shrinks, as Pillow does.
        dtype: The output's type: the input's, or `types.FLOAT`, which does not rescale.
    """
@overload
def resize(x: Any, /, *, save_attrs: BoolLike, **arguments: Any) -> Any: ...

def resize_crop_mirror(x: Data, /, *, mirror: PerSample | None = 0, size: PerSample | None = None,
    resize_x: PerSample | None = None, resize_y: PerSample | None = None, resize_z: PerSample | None = None,
    resize_shorter: PerSample | None = None, resize_longer: PerSample | None = None,
    mode: Literal['default', 'stretch', 'not_larger', 'not_smaller'] | None = 'default',
    max_size: PerSample | None = None, roi_start: PerSample | None = None, roi_end: PerSample | None = None,
    roi_relative: BoolLike | None = False, subpixel_scale: BoolLike | None = True,
    size_rounding: Literal['round', 'truncate'] | None = 'round',
    interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, min_filter: PerSample | None = None,
    mag_filter: PerSample | None = None, antialias: BoolLike | None = True, dtype: DTypeLike | None = None,
    crop_d: PerSample | None = None, crop_pos_z: PerSample | None = 0.5, crop: PerSample | None = None,
    crop_h: PerSample | None = None, crop_w: PerSample | None = None, crop_pos_x: PerSample | None = 0.5,
    crop_pos_y: PerSample | None = 0.5, rounding: Literal['round', 'truncate', 'half_even'] | None = 'round',
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints6]) -> Data:
    """Resize, crop and flip in one step, which computes only the pixels that are kept.

    Args:
        crop: The window's (height, width) in pixels, or one number for both. An extent of 0, or
            none, is the picture's own.
        crop_h: The window's height, in place of `crop`.
        crop_w: The window's width, in place of `crop`.
        crop_pos_x: Where the window lies, from 0 at the left edge to 1 at the right edge.
        crop_pos_y: Where the window lies, from 0 at the top to 1 at the bottom.
        rounding: How the window's corner becomes a whole pixel: "round" takes halves away from
            zero, "half_even" takes them to the even pixel as torchvision's centre crop does, and
            "truncate" drops the fraction.
        crop_d: The window's depth in a volume, or its frames in a clip. `crop` may hold it too, as
            (depth, height, width). By default it is all.
        crop_pos_z: Where the window lies, from 0 at the front or first frame to 1 at the back.
        mirror: 1 flips left and right, 2 flips top and bottom, and 3 does both. Add 4 to flip a
            volume's front and back.
        size: (height, width) in pixels, or one number for both. An extent of 0 is missing, and a
            negative one flips its axis.
        resize_x: The width, in place of `size`.
        resize_y: The height, in place of `size`.
        resize_z: A volume's depth, in place of `size`. For a volume, `size`, `max_size` and the
            region's corners have a third number, which comes first.
        resize_shorter: The shorter side's length. The aspect ratio is kept.
        resize_longer: The longer side's length. The aspect ratio is kept.
        mode: "default" scales a missing extent as much as the given one, and "stretch" leaves it
            as it is. "not_larger" and "not_smaller" keep the aspect ratio, and make the picture
            just fit in the size or just cover it.
        max_size: A limit on (height, width), or on both. With `resize_shorter`, `resize_longer`,
            "not_larger" or "not_smaller", the aspect ratio is still kept.
        roi_start: The (y, x) where the region to resize starts. The filter sees pixels around it.
        roi_end: The (y, x) where it ends. An end before the start flips that axis.
        roi_relative: The region is in shares of the height and width, not in pixels.
        subpixel_scale: Where a size must be rounded, keep the exact scale and adjust the region
            by a fraction of a pixel. Pillow and torchvision do not.
        size_rounding: How a fractional size becomes whole: "round", or "truncate" as in
            torchvision.
        interp_type: The filter: `types.INTERP_NN`, `INTERP_LINEAR` (the default), `INTERP_CUBIC`,
            `INTERP_LANCZOS3`, `INTERP_GAUSSIAN`, `INTERP_TRIANGULAR`, which is the linear one, or
            `INTERP_AREA`, the mean of all that an output pixel covers, whatever `antialias` says.
        min_filter: The filter for an axis that shrinks, in place of `interp_type`.
        mag_filter: The filter for an axis that does not shrink, in place of `interp_type`.
        antialias: Widen the filter by the factor that the picture shrinks, as Pillow does.
        dtype: The output's type: the input's, or `types.FLOAT`, which does not rescale.
    """

@overload
def roi_random_crop(x: DataNode | None = None, /, *, crop_shape: PerSample, roi_start: PerSample,
    roi_end: PerSample | None = None, roi_shape: PerSample | None = None, in_shape: PerSample | None = None,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> DataNode:
    """Draw the int64 start of a window that covers as much of a region of interest as it can.

    Along each axis, the window holds the whole region, or lies inside it if the region is the
    longer. With an input or `in_shape`, it also stays inside that shape.

    Args:
        crop_shape: The window's extent along each axis.
        roi_start: The region's first coordinates.
        roi_end: The coordinates just past the region.
        roi_shape: The region's extents, instead of `roi_end`.
        in_shape: The shape to stay inside, instead of an input.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """
@overload
def roi_random_crop(x: Any = None, /, *, crop_shape: PerSample, roi_start: PerSample,
    roi_end: PerSample | None = None, roi_shape: PerSample | None = None, in_shape: PerSample | None = None,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...

def rot90(x: Data, /, *, k: PerSample | None = 1, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Turn pictures by right angles, counterclockwise as `numpy.rot90` does.

    Nothing is interpolated or cut off, so an odd number of turns swaps the height and the width.

    Args:
        k: The number of quarter turns. A negative one turns clockwise.
    """

def rotate(x: Data, /, *, angle: PerSample, axis: PerSample | None = None, keep_size: BoolLike | None = False,
    size: PerSample | None = None, fill_value: PerSample | None = None,
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = None,
    interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints4]) -> Data:
    """Rotate a picture about its centre. The canvas grows to hold all of it.

    Given `[image, mask, boxes, labels]`, it moves them together.

    Args:
        angle: Degrees, counter-clockwise. In a volume they turn x towards y, if `axis` is z.
        axis: The (x, y, z) direction about which a volume turns.
        keep_size: Keep the input's size, and so cut off the corners.
        size: The output's (height, width), one number for both, or (depth, height, width).
        fill_value: The value, or one for each channel, of a constant border. By default it is 0.
        border_mode: What lies outside the input: "constant"; "replicate", which repeats the edge;
            "reflect" and "reflect_101", which mirror with and without the edge repeated; or "wrap".
            None is "constant" if there is a `fill_value`, and else "replicate".
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`. None of them antialiases.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

def saturation(x: Data, /, *, saturation: PerSample | None = 1.0,
    image_type: DALIImageType | None = DALIImageType.RGB, dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Scale each pixel's distance from its grey.

    Args:
        saturation: The factor. 0 gives grey, and 1 no change.
        image_type: The colour space, which must be `types.RGB`.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

def sequence_rearrange(x: Data, /, *, new_order: PerSample, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Reorder, repeat or drop the frames of a clip.

    Args:
        new_order: For each frame of the output, the input's frame, counted from 0.
    """

def shapes(x: Data, /, *, dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints7]) -> Data:
    """Give each sample's shape as a vector, as `node.shape()` does. No element is read.

    Args:
        dtype: The output's type, int64 by default.
    """

def sharpness(x: Data, /, factor: PerSample, *, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Scale each channel's distance from a 3x3 smoothing of it. The outermost pixels stay.

    Args:
        factor: 0 gives the smoothed picture, 1 no change, and 2 a sharper one. Results are limited
            to the range from 0 to white, which is 1 for float32.
    """

def slice(x: Data, /, anchor: PerSample | None = None, size: PerSample | None = None, *,
    start: PerSample | None = None, rel_start: PerSample | None = None, end: PerSample | None = None,
    rel_end: PerSample | None = None, shape: PerSample | None = None, rel_shape: PerSample | None = None,
    axes: PerSample | None = None, axis_names: str | None = None, normalized_anchor: BoolLike | None = True,
    normalized_shape: BoolLike | None = True,
    out_of_bounds_policy: Literal['error', 'trim_to_shape', 'pad', 'constant', 'const', 'clamp', 'edge', 'reflect', 'reflect_1001', 'reflect_101', 'wrap'] | None = 'error',
    fill_values: OneOrSeveral[FloatLike] | None = (0.0,), dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints2]) -> Data:
    """Cut a window out of a tensor of any shape, or out of `[image, mask, boxes, labels]`.

    Give its start and either its end or its shape, in elements or as fractions of the input. Each
    is one number for each sliced axis, by default **x then y**, or one number for all of them.
    Both edges are rounded to the nearest element. `x[a:b]` is shorter for plain cases.

    Args:
        anchor: The start, as the second input: fractions if it is float, else elements.
        size: The shape, as the third input, read in the same way.
        start: The first element. By default 0.
        rel_start: The start as a fraction of the input's extent.
        end: The element after the last. By default the input's end.
        rel_end: The end as a fraction.
        shape: The number of elements.
        rel_shape: The shape as a fraction.
        axes: The axes to slice, by number. By default (1, 0) if the input has no layout. An empty
            list means all axes.
        axis_names: The axes to slice, by name. By default "WH".
        normalized_anchor: If False, a float `anchor` counts elements too.
        normalized_shape: The same for `size`.
        out_of_bounds_policy: What lies past an edge. "error" refuses such a window, and
            "trim_to_shape" shortens it. "pad" (or "constant") gives `fill_values`, "clamp" (or
            "edge") repeats the edge, "reflect" (or "reflect_1001") mirrors with the edge repeated,
            "reflect_101" mirrors without, and "wrap" tiles. Boxes are never repeated.
        fill_values: One value, or one for each channel. A mask uses its own fill value.
        dtype: The output's type. A mask keeps its own.
    """

def solarize(x: Data, /, threshold: PerSample | None = None, *, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Invert the levels from a threshold upwards.

    Args:
        threshold: The lowest level that is inverted, in the input's units. By default it is half
            of white, so 128 for uint8 and 0.5 for float32.
    """

def sphere(x: Data, /, *, interp_type: PerSample | None = DALIInterpType.INTERP_NN, mask: PerSample | None = 1,
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
    fill_value: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Bulge a picture's centre, as a fisheye lens does.

    The output at a distance r from the centre is the input at `r * r / R`, where R is half of the
    longer side. Masks, boxes and keypoints in a list follow.

    Args:
        mask: 0 leaves this sample as it is.
        fill_value: The value, or one for each channel, of a constant border. By default it is 0.
        border_mode: What lies outside the input: "constant"; "replicate", which repeats the edge;
            "reflect" and "reflect_101", which mirror with and without the edge repeated; or "wrap".
            None is "constant" if there is a `fill_value`, and else "replicate".
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`. None of them antialiases.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

def squeeze(x: Data, /, *, axes: PerSample | None = None, axis_names: str | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Remove axes of extent 1. Nothing is copied.

    Args:
        axes: The axes to remove, by number.
        axis_names: The same, by name. Give this or `axes`.
    """

@overload
def stack(*inputs: DataNode, axis: IntLike | None = 0, axis_name: str | None = None, name: str | None = None,
    device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Join tensors of one shape and type along a new axis.

    Args:
        axis: The new axis's place in the output.
        axis_name: Its letter. Without one the layout is dropped.
    """
@overload
def stack(*inputs: Any, axis: IntLike | None = 0, axis_name: str | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...

def tensor_resize(x: Data, /, *, sizes: PerSample | None = None, scales: PerSample | None = None,
    axes: OneOrSeveral[IntLike] | None = None, axis_names: str | None = None,
    size_rounding: Literal['round', 'truncate', 'ceil'] | None = 'round', alignment: PerSample | None = 0.5,
    mode: Literal['default', 'stretch', 'not_larger', 'not_smaller'] | None = 'default',
    max_size: PerSample | None = None, roi_start: PerSample | None = None, roi_end: PerSample | None = None,
    roi_relative: BoolLike | None = False, subpixel_scale: BoolLike | None = True,
    interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, min_filter: PerSample | None = None,
    mag_filter: PerSample | None = None, antialias: BoolLike | None = True, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Resize any axes of a tensor. A mask is sampled by its nearest element.

    It takes the types that `resize` takes. The arguments that are given for each axis have one
    number for each of `axes`, or one for all.

    Args:
        sizes: The new extents. An extent of 0 is missing, and a negative one flips its axis.
        scales: Instead of `sizes`, the factors on the input's extents.
        axes: The axes to resize, by number. By default all.
        axis_names: The same, by name.
        mode, max_size, roi_start, roi_end, roi_relative, subpixel_scale: As in `resize`.
        size_rounding: How a fractional size becomes whole: "round", "truncate" or "ceil".
        alignment: Where `subpixel_scale` adjusts the region, the point of it that stays in place,
            from 0 at its start to 1 at its end.
        interp_type: The filter: `types.INTERP_NN`, `INTERP_LINEAR` (the default), `INTERP_CUBIC`,
            `INTERP_LANCZOS3`, `INTERP_GAUSSIAN`, `INTERP_TRIANGULAR`, which is the linear one, or
            `INTERP_AREA`, the mean of all that an output pixel covers, whatever `antialias` says.
        min_filter: The filter for an axis that shrinks, in place of `interp_type`.
        mag_filter: The filter for an axis that does not shrink, in place of `interp_type`.
        antialias: Widen the filter by the factor that the picture shrinks, as Pillow does.
        dtype: The output's type: the input's, or `types.FLOAT`, which does not rescale.
    """

def transpose(x: Data, /, *, perm: OneOrSeveral[IntLike] | None = None, transpose_layout: BoolLike | None = True,
    output_layout: str | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Reorder the axes. Given `[image, mask, boxes, labels]`, boxes and keypoints follow the image.

    Args:
        perm: For each axis of the output, the input's axis: (2, 0, 1) makes HWC into CHW. By
            default the axes are reversed.
        transpose_layout: Reorder the layout's letters too.
        output_layout: The output's layout, whatever the input's is.
    """

def trivial_augment(x: Data, /, *, strength: PerSample | None = 1.0, num_magnitude_bins: IntLike | None = 31,
    interp_type: PerSample | None = DALIInterpType.INTERP_NN, fill_value: PerSample | None = 0.0,
    excluded: OneOrSeveral[str] | None = None, seed: IntLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Apply one operation to each uint8 picture, drawn from 14, at a random magnitude.

    The operations, their ranges and the defaults are those of torchvision's `TrivialAugmentWide`.
    Given `[image, mask, boxes, labels]`, it moves them together.

    Args:
        strength: A factor from 0 to 1 on the drawn magnitude. As a node it can follow a schedule.
        num_magnitude_bins: The number of equally likely magnitudes.
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`, for the geometric operations.
        fill_value: The level, or one for each channel, of what comes into view. None repeats the
            picture's edge.
        excluded: Operations to leave out, named as for `rand_augment`.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def warp_affine(x: Data, /, matrix: PerSample, *, inverse_map: BoolLike | None = True,
    pixel_origin: Literal['corner', 'center'] | None = 'corner', size: PerSample | None = None,
    fill_value: PerSample | None = None,
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = None,
    interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints4]) -> Data:
    """Move a picture's pixels by an affine map, such as one from `fn.transforms`.

    Coordinates are (x, y) in pixels. Given `[image, mask, boxes, labels]`, it moves them together.

    Args:
        matrix: Two rows of three numbers. The output at (x, y) is the input at
            `matrix @ (x, y, 1)`. It may be the second positional argument. A volume takes three
            rows of four, for (x, y, z, 1).
        inverse_map: False if the matrix takes the input's points to the output's instead.
        size: The output's (height, width), one number for both, or (depth, height, width). By
            default it is the input's.
        pixel_origin: Where (0, 0) lies in the first pixel: at its "corner", or at its "center"
            as in OpenCV.
        fill_value: The value, or one for each channel, of a constant border. By default it is 0.
        border_mode: What lies outside the input: "constant"; "replicate", which repeats the edge;
            "reflect" and "reflect_101", which mirror with and without the edge repeated; or "wrap".
            None is "constant" if there is a `fill_value`, and else "replicate".
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`. None of them antialiases.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

def water(x: Data, /, *, ampl_x: PerSample | None = 10.0, ampl_y: PerSample | None = 10.0,
    freq_x: PerSample | None = 0.04908738521234052, freq_y: PerSample | None = 0.04908738521234052,
    phase_x: PerSample | None = 0.0, phase_y: PerSample | None = 0.0,
    interp_type: PerSample | None = DALIInterpType.INTERP_NN, mask: PerSample | None = 1,
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
    fill_value: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Ripple a picture, as if it lay under water.

    The output at (x, y) is the input at `x + ampl_x * sin(freq_x * y + phase_x)` and
    `y + ampl_y * cos(freq_y * x + phase_y)`. Masks, boxes and keypoints in a list follow.

    Args:
        ampl_x, ampl_y: The waves' amplitudes, in pixels.
        freq_x, freq_y: Their frequencies, in radians per pixel.
        phase_x, phase_y: Their phases, in radians.
        mask: 0 leaves this sample as it is.
        fill_value: The value, or one for each channel, of a constant border. By default it is 0.
        border_mode: What lies outside the input: "constant"; "replicate", which repeats the edge;
            "reflect" and "reflect_101", which mirror with and without the edge repeated; or "wrap".
            None is "constant" if there is a `fill_value`, and else "replicate".
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`. None of them antialiases.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

@overload
def zeros(*, shape: PerSample | None = None, layout: str | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Give a tensor of zeros.

    Args:
        shape: Its shape. By default it is a scalar.
        dtype: Its type, int32 by default.
        layout: The names of its axes.
    """
@overload
def zeros(*, shape: PerSample | None = None, layout: str | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...

def zeros_like(x: Data, /, *, dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Give zeros in the input's shape and layout.

    Args:
        dtype: The output's type. By default the input's.
    """

caffe_reader = readers.caffe
coco_reader = readers.coco
coin_flip = random.coin_flip
fast_resize_crop_mirror = resize_crop_mirror
file_reader = readers.file
mxnet_reader = readers.mxnet
normal_distribution = random.normal
numpy_reader = readers.numpy
tfrecord_reader = readers.tfrecord
transform_translation = transforms.translation
uniform = random.uniform
image_decoder = decoders.image
image_decoder_crop = decoders.image_crop
image_decoder_random_crop = decoders.image_random_crop
image_decoder_slice = decoders.image_slice
host_decoder = decoders.image
host_decoder_crop = decoders.image_crop
host_decoder_random_crop = decoders.image_random_crop
host_decoder_slice = decoders.image_slice
nvjpeg_decoder = decoders.image
nvjpeg_decoder_crop = decoders.image_crop
nvjpeg_decoder_random_crop = decoders.image_random_crop
nvjpeg_decoder_slice = decoders.image_slice
