# Written by `python docs/reference.py` from the operators' declarations. Do not edit.
# fmt: off
# ruff: noqa
"""DALI's class interface: `ops.Resize(size=224)(x)` is `fn.resize(x, size=224)`.

There is a class for each function of `fn`, and for each of its old names.
"""

import numpy as np
from typing import Any, Literal, TypedDict, Unpack
from dalliance._typing import BoolLike, Data, Device, DTypeLike, FloatLike, IntLike, Nodes, OneOrSeveral, PathLike, PerSample, Several
from dalliance.pipeline.operators.enums import DALIDataType, DALIImageType, DALIInterpType
from dalliance.pipeline.operators.node import DataNode
from dalliance._classes import Compose as Compose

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

class _Hints8(TypedDict, total=False):
    affine: Any
    bytes_per_sample_hint: Any
    cache_batch_copy: Any
    cache_debug: Any
    cache_threshold: Any
    cache_type: Any
    device_memory_padding: Any
    device_memory_padding_jpeg2k: Any
    host_memory_padding: Any
    host_memory_padding_jpeg2k: Any
    hw_decoder_load: Any
    hybrid_huffman_threshold: Any
    jpeg_fancy_upsampling: Any
    memory_stats: Any
    preallocate_height_hint: Any
    preallocate_width_hint: Any
    preserve: Any
    split_stages: Any
    use_chunk_allocator: Any

class _Hints9(TypedDict, total=False):
    bytes_per_sample_hint: Any
    dont_use_mmap: Any
    preserve: Any
    use_o_direct: Any

class _Hints10(TypedDict, total=False):
    bytes_per_sample_hint: Any
    cache_header_information: Any
    dont_use_mmap: Any
    initial_fill: Any
    lazy_init: Any
    prefetch_queue_depth: Any
    preserve: Any
    read_ahead: Any
    register_buffers: Any
    skip_cached_images: Any
    tensor_init_bytes: Any
    use_o_direct: Any

class _Hints11(TypedDict, total=False):
    bytes_per_sample_hint: Any
    cache_header_information: Any
    dont_use_mmap: Any
    initial_fill: Any
    lazy_init: Any
    prefetch_queue_depth: Any
    preserve: Any
    read_ahead: Any
    register_buffers: Any
    save_img_ids: Any
    skip_cached_images: Any
    tensor_init_bytes: Any
    use_o_direct: Any

class _Class:
    @property
    def device(self) -> str: ...

class AdjustHsv(_Class):
    """Scale and shift the hue, saturation and value of true HSV, as YOLO and mmseg do. See `fn.adjust_hsv`."""
    def __init__(self, /, *, hue: PerSample | None = 0.0, saturation: PerSample | None = 1.0,
        value: PerSample | None = 1.0, hue_gain: PerSample | None = 1.0, saturation_shift: PerSample | None = 0.0,
        value_shift: PerSample | None = 0.0, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class AsBoxes(_Class):
    """Mark a node of shape (count, 4) as boxes, and any further nodes as their labels. See `fn.as_boxes`."""
    def __init__(self, /, *, format: Literal['ltrb', 'xywh', 'cxcywh'] | None = None, relative: BoolLike | None = None,
        clip: BoolLike | None = True, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, boxes: Any, /, *labels: Any, **arguments: Any) -> Any: ...

class AsImage(_Class):
    """Take a node's role away, so that it counts as a picture or as plain numbers. See `fn.as_image`."""
    def __init__(self, /, *, name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Nodes, /, **arguments: Any) -> Nodes: ...

class AsKeypoints(_Class):
    """Mark a node as keypoints: rows of x, y and any further columns. See `fn.as_keypoints`."""
    def __init__(self, /, *, relative: BoolLike | None = None, flip_pairs: Several[Several[IntLike]] | None = (),
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Nodes, /, **arguments: Any) -> Nodes: ...

class AsMask(_Class):
    """Mark a node as a mask: a label for each pixel, which geometric operators never blend. See `fn.as_mask`."""
    def __init__(self, /, *, fill_value: FloatLike | None = 0, instances: BoolLike | None = False,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Nodes, /, **arguments: Any) -> Nodes: ...

class AugMix(_Class):
    """Blend each uint8 picture with copies that went through chains of operations. See `fn.aug_mix`."""
    def __init__(self, /, severity: PerSample | None = 3, *, mixture_width: IntLike | None = 3,
        chain_depth: IntLike | None = -1, alpha: PerSample | None = 1.0, all_ops: BoolLike | None = True,
        num_magnitude_bins: IntLike | None = 10, interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR,
        fill_value: PerSample | None = 0.0, excluded: OneOrSeveral[str] | None = None, seed: IntLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class AutoAugment(_Class):
    """Apply one sub-policy of an AutoAugment policy to each uint8 picture. See `fn.auto_augment`."""
    def __init__(self, /, policy: Any = 'imagenet', *, num_magnitude_bins: IntLike | None = 10,
        interp_type: PerSample | None = DALIInterpType.INTERP_NN, fill_value: PerSample | None = 0.0,
        excluded: OneOrSeveral[str] | None = None, seed: IntLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class Autocontrast(_Class):
    """Stretch each channel so that its lowest level becomes 0 and its highest white. See `fn.autocontrast`."""
    def __init__(self, /, *, name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class BatchPermutation(_Class):
    """Give each sample the int32 index of a sample in its batch, for `permute_batch`. See `fn.batch_permutation`."""
    def __init__(self, /, *, allow_repetitions: BoolLike | None = False, no_fixed_points: BoolLike | None = False,
        seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, /, **arguments: Any) -> Any: ...

class BbFlip(_Class):
    """Mirror relative boxes of shape (count, 4). `fn.flip([image, boxes])` also takes pixel boxes. See
    `fn.bb_flip`.
    """
    def __init__(self, /, *, horizontal: PerSample | None = 1, vertical: PerSample | None = 0,
        ltrb: BoolLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, boxes: Data, /, **arguments: Any) -> Data: ...

class BBoxPaste(_Class):
    """Move relative boxes to where `fn.paste` with the same arguments puts their picture. See `fn.bbox_paste`."""
    def __init__(self, /, *, ratio: PerSample | None = None, paste_x: PerSample | None = 0.5,
        paste_y: PerSample | None = 0.5, ltrb: BoolLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, boxes: Data, /, **arguments: Any) -> Data: ...

class BBoxRotate(_Class):
    """Move boxes to where `fn.rotate` with the same arguments puts their picture. See `fn.bbox_rotate`."""
    def __init__(self, /, *, angle: PerSample | None = None, input_shape: PerSample | None = None,
        shape_layout: str | None = 'HW', keep_size: BoolLike | None = False, size: PerSample | None = None,
        mode: Literal['expand', 'fixed', 'halfway'] | None = 'expand', remove_threshold: FloatLike | None = 0.1,
        bbox_layout: Literal['xyXY', 'xyWH'] | None = None, bbox_normalized: BoolLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, boxes: Any, /, *labels: Any, **arguments: Any) -> Any: ...

class BoxEncoder(_Class):
    """Match boxes to the anchors of an SSD detector. Returns a box and a label for each anchor. See
    `fn.box_encoder`.
    """
    def __init__(self, /, *, anchors: PerSample | None = None, criteria: FloatLike | None = 0.5,
        offset: BoolLike | None = False, scale: FloatLike | None = 1.0,
        means: Several[FloatLike] | None = (0.0, 0.0, 0.0, 0.0), stds: Several[FloatLike] | None = (1.0, 1.0, 1.0, 1.0),
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, boxes: Nodes, labels: Any, /, **arguments: Any) -> list[Nodes]: ...

class BoxesFromMasks(_Class):
    """Give the tightest box around the nonzero pixels of each mask, as float32 marked as boxes. See
    `fn.boxes_from_masks`.
    """
    def __init__(self, /, *, format: Literal['ltrb', 'xywh', 'cxcywh'] | None = 'ltrb',
        relative: BoolLike | None = False, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, masks: Data, /, **arguments: Any) -> Data: ...

class Brightness(_Class):
    """Multiply every channel, and add a share of the output type's white. See `fn.brightness`."""
    def __init__(self, /, *, brightness: PerSample | None = 1.0, brightness_shift: PerSample | None = 0.0,
        dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class BrightnessContrast(_Class):
    """Compute `brightness * (center + contrast * (x - center)) + brightness_shift * white`. See
    `fn.brightness_contrast`.
    """
    def __init__(self, /, *, brightness: PerSample | None = 1.0, brightness_shift: PerSample | None = 0.0,
        contrast: PerSample | None = 1.0, contrast_center: PerSample | None = None, dtype: DTypeLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Cast(_Class):
    """Convert to another type, without rescaling. See `fn.cast`."""
    def __init__(self, /, dtype: DTypeLike | None = None, *, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class CastLike(_Class):
    """Convert the first input to the type of the second, as `cast` does. See `fn.cast_like`."""
    def __init__(self, /, *, name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Nodes, like: Any, /, **arguments: Any) -> Nodes: ...

class Cat(_Class):
    """Join tensors along an axis that they have. They must agree in type and on all other axes. See `fn.cat`."""
    def __init__(self, /, *, axis: IntLike | None = None, axis_name: str | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, /, *inputs: Any, **arguments: Any) -> Any: ...

class Clahe(_Class):
    """Equalise uint8 pictures tile by tile, with a limit on the gain in contrast. See `fn.clahe`."""
    def __init__(self, /, *, tiles_x: PerSample | None = None, tiles_y: PerSample | None = None,
        clip_limit: PerSample | None = None, luma_only: BoolLike | None = True, bins: IntLike | None = 256,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class CoarseDropout(_Class):
    """Blank out random rectangles, which lie wholly inside the picture and may overlap. See `fn.coarse_dropout`."""
    def __init__(self, /, *, num_holes: PerSample | None = (1, 2), hole_height: PerSample | None = (0.1, 0.2),
        hole_width: PerSample | None = (0.1, 0.2), normalized: BoolLike | None = True,
        fill_value: PerSample | None = 0.0, return_mask: BoolLike | None = False, is_training: BoolLike | None = True,
        mask: Any = None, seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Any, /, **arguments: Any) -> Any: ...

class ColorJitter(_Class):
    """Change brightness, contrast, saturation and hue by random amounts, in a random order. See `fn.color_jitter`."""
    def __init__(self, /, brightness: PerSample | None = 0.0, contrast: PerSample | None = 0.0,
        saturation: PerSample | None = 0.0, hue: PerSample | None = 0.0, *, seed: IntLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class ColorSpaceConversion(_Class):
    """Convert between `types.RGB`, `BGR`, `GRAY` and `YCbCr`. See `fn.color_space_conversion`."""
    def __init__(self, /, *, image_type: DALIImageType | None = None, output_type: DALIImageType | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class ColorTwist(_Class):
    """Change hue and saturation, then contrast, then brightness, in one linear map. See `fn.color_twist`."""
    def __init__(self, /, *, brightness: PerSample | None = 1.0, contrast: PerSample | None = 1.0,
        hue: PerSample | None = 0.0, saturation: PerSample | None = 1.0,
        image_type: DALIImageType | None = DALIImageType.RGB, dtype: DTypeLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class ColorsToLabels(_Class):
    """Turn a uint8 RGB picture whose colours stand for classes into a mask (HW). See `fn.colors_to_labels`."""
    def __init__(self, /, *, colors: Any = None, labels: Any = None, unknown_label: IntLike | None = None,
        fill_value: IntLike | None = 0, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Constant(_Class):
    """Give the same tensor for every sample. `types.Constant` does so for an array. See `fn.constant`."""
    def __init__(self, /, *, fdata: OneOrSeveral[FloatLike] | None = None, idata: OneOrSeveral[IntLike] | None = None,
        shape: OneOrSeveral[IntLike] | None = None, dtype: DTypeLike | None = None, layout: str | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, /, **arguments: Any) -> DataNode: ...

class Contrast(_Class):
    """Scale every channel's distance from a fixed level. See `fn.contrast`."""
    def __init__(self, /, *, contrast: PerSample | None = 1.0, contrast_center: PerSample | None = None,
        dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class ConvertBoxes(_Class):
    """Write marked boxes in another format or unit. Their labels still belong to them. See `fn.convert_boxes`."""
    def __init__(self, /, *, format: Literal['ltrb', 'xywh', 'cxcywh'] | None = None, relative: BoolLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, boxes: Nodes, picture: Any = None, /, **arguments: Any) -> Nodes: ...

class CoordFlip(_Class):
    """Mirror points, which lie along the last axis, about a centre. The result is float32. See `fn.coord_flip`."""
    def __init__(self, /, *, flip_x: PerSample | None = 1, flip_y: PerSample | None = 0, flip_z: PerSample | None = 0,
        center_x: PerSample | None = 0.5, center_y: PerSample | None = 0.5, center_z: PerSample | None = 0.5,
        layout: str | None = '', name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class CoordTransform(_Class):
    """Map each point along the last axis, such as a keypoint or a pixel, to `M @ point + T`. See
    `fn.coord_transform`.
    """
    def __init__(self, /, *, M: PerSample | None = None, T: PerSample | None = None, MT: PerSample | None = None,
        dtype: DTypeLike | None = np.float32, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Copy(_Class):
    """Move a batch to `device`. See `fn.copy`."""
    def __init__(self, /, *, name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class CopyPaste(_Class):
    """Paste some objects of a donor on a sample, each at the place that it has in the donor. See `fn.copy_paste`."""
    def __init__(self, /, *, probability: PerSample | None = 0.5, max_overlap: PerSample | None = 1.0,
        seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, sample: Nodes, donor: Any = None, /, **arguments: Any) -> Nodes: ...

class Crop(_Class):
    """Cut a window out of each picture, by default at its centre. See `fn.crop`."""
    def __init__(self, /, *,
        out_of_bounds_policy: Literal['error', 'trim_to_shape', 'pad', 'constant', 'const', 'clamp', 'edge', 'reflect', 'reflect_1001', 'reflect_101', 'wrap'] | None = 'error',
        fill_values: PerSample | None = 0.0, dtype: DTypeLike | None = None, crop_d: PerSample | None = None,
        crop_pos_z: PerSample | None = 0.5, crop: PerSample | None = None, crop_h: PerSample | None = None,
        crop_w: PerSample | None = None, crop_pos_x: PerSample | None = 0.5, crop_pos_y: PerSample | None = 0.5,
        rounding: Literal['round', 'truncate', 'half_even'] | None = 'round', name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints2]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class CropMirrorNormalize(_Class):
    """Crop, mirror, normalise, and change the layout and type, in one pass. See `fn.crop_mirror_normalize`."""
    def __init__(self, /, *, mean: PerSample | None = 0.0, std: PerSample | None = 1.0, scale: PerSample | None = 1.0,
        shift: PerSample | None = 0.0, mirror: PerSample | None = 0, dtype: DTypeLike | None = np.float32,
        output_layout: Literal['CHW', 'HWC', '', 'CDHW', 'DHWC', 'FCHW', 'CFHW', 'FHWC', 'FCDHW', 'CFDHW', 'FDHWC'] | None = 'CHW',
        pad_output: BoolLike | None = False,
        out_of_bounds_policy: Literal['error', 'trim_to_shape', 'pad', 'constant', 'const', 'clamp', 'edge', 'reflect', 'reflect_1001', 'reflect_101', 'wrap'] | None = 'error',
        fill_values: PerSample | None = 0.0, crop_d: PerSample | None = None, crop_pos_z: PerSample | None = 0.5,
        crop: PerSample | None = None, crop_h: PerSample | None = None, crop_w: PerSample | None = None,
        crop_pos_x: PerSample | None = 0.5, crop_pos_y: PerSample | None = 0.5,
        rounding: Literal['round', 'truncate', 'half_even'] | None = 'round', name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints2]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Cutmix(_Class):
    """Paste into each picture a rectangle of another of its batch. Returns (images, soft labels). See `fn.cutmix`."""
    def __init__(self, /, *, alpha: PerSample | None = 1.0, probability: PerSample | None = 1.0,
        num_classes: IntLike | None = None, seed: IntLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, images: Nodes, labels: Any, /, **arguments: Any) -> list[Nodes]: ...

class Debayer(_Class):
    """Turn a Bayer sensor's picture into RGB, of the layout HWC. See `fn.debayer`."""
    def __init__(self, /, *, blue_position: PerSample | None = None,
        algorithm: Literal['bilinear_ocv', 'edgeaware_ocv', 'vng_ocv', 'gray_ocv', 'default_npp'] | None = 'bilinear_ocv',
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Dropout(_Class):
    """Set random elements to zero. An element is kept when its draw is below 1 - dropout_prob. See `fn.dropout`."""
    def __init__(self, /, dropout_prob: PerSample | None = 0.5, is_training: BoolLike | None = True, *,
        fill_value: PerSample | None = 0.0, return_mask: BoolLike | None = False,
        mode: Literal['upscale_in_train', 'downscale_in_infer'] | None = 'upscale_in_train',
        rescale: BoolLike | None = None, shared_axes: OneOrSeveral[IntLike] | str | None = (), mask: Any = None,
        seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Any, /, *by_place: Any, **arguments: Any) -> Any: ...

class DropoutBackward(_Class):
    """Turn the gradient of dropout's output into the gradient of its input. See `fn.dropout_backward`."""
    def __init__(self, /, dropout_prob: PerSample | None = 0.5, is_training: BoolLike | None = True, *,
        mode: Literal['upscale_in_train', 'downscale_in_infer'] | None = 'upscale_in_train',
        rescale: BoolLike | None = None, shared_axes: OneOrSeveral[IntLike] | str | None = (), mask: Any = None,
        seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class Elastic(_Class):
    """Bend a picture by a smooth random field of displacements (Simard et al., 2003). See `fn.elastic`."""
    def __init__(self, /, *, alpha: PerSample | None = 50.0, sigma: PerSample | None = 5.0, seed: IntLike | None = None,
        border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
        fill_value: PerSample | None = None, interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR,
        dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class ElementExtract(_Class):
    """Give single frames of a clip, as one output each. Nothing is copied. See `fn.element_extract`."""
    def __init__(self, /, *, element_map: OneOrSeveral[IntLike] | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Any, /, **arguments: Any) -> Any: ...

class Epoch(_Class):
    """Give the number of the sample's epoch, counted from 0, as an int32 scalar. See `fn.epoch`."""
    def __init__(self, /, *, name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, /, **arguments: Any) -> DataNode: ...

class Equalize(_Class):
    """Spread each channel of uint8 pictures so that its levels are about equally common. See `fn.equalize`."""
    def __init__(self, /, *, method: Literal['opencv', 'pillow'] | None = 'opencv', name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Erase(_Class):
    """Fill rectangular regions with a constant. What lies outside the input is ignored. See `fn.erase`."""
    def __init__(self, /, *, anchor: PerSample | None = (), shape: PerSample | None = (),
        fill_value: PerSample | None = 0.0, axis_names: str | None = '', axes: OneOrSeveral[IntLike] | None = (),
        normalized_anchor: BoolLike | None = False, normalized_shape: BoolLike | None = False,
        normalized: BoolLike | None = False, centered_anchor: BoolLike | None = False, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class ExpandDims(_Class):
    """Add axes of extent 1. Nothing is copied. See `fn.expand_dims`."""
    def __init__(self, /, *, axes: OneOrSeveral[IntLike] | None = None, new_axis_names: str | None = '',
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class ExternalSource(_Class):
    """Take data from Python. Unless it is `parallel`, the thread that runs the pipeline calls it. See
    `fn.external_source`.
    """
    def __init__(self, /, source: Any = None, num_outputs: IntLike | None = None, *, batch: BoolLike | None = None,
        batch_info: BoolLike | None = False, cycle: Any = None, layout: Any = None, dtype: Any = None, ndim: Any = None,
        no_copy: BoolLike | None = None, repeat_last: BoolLike | None = False, parallel: BoolLike | None = False,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints3]) -> None: ...
    def __call__(self, /, *by_place: Any, **arguments: Any) -> Any: ...

class Filter(_Class):
    """Correlate each channel with a filter, as OpenCV's `filter2D` does. It is not flipped. See `fn.filter`."""
    def __init__(self, /, filter: PerSample | None = None, fill_value: PerSample | None = None, *,
        anchor: PerSample | None = -1,
        border: Literal['reflect_101', 'reflect_1001', 'wrap', 'clamp', 'constant', '101', 'reflect101', '1001', 'reflect1001', 'reflect', 'const', 'fill', 'pad'] | None = 'reflect_101',
        mode: Literal['same', 'valid'] | None = 'same', dtype: DTypeLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class FilterBoxes(_Class):
    """Drop the boxes of `[image, boxes, labels, ...]` that are too small, too hidden or too thin. See
    `fn.filter_boxes`.
    """
    def __init__(self, /, *, min_area: PerSample | None = 0.0, min_size: PerSample | None = 0.0,
        min_visibility: PerSample | None = None, max_aspect_ratio: PerSample | None = None,
        clip: BoolLike | None = True, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, sample: Data, /, **arguments: Any) -> Data: ...

class Flip(_Class):
    """Flip pictures. See `fn.flip`."""
    def __init__(self, /, *, horizontal: PerSample | None = 1, vertical: PerSample | None = 0,
        depthwise: PerSample | None = 0, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Full(_Class):
    """Give a tensor filled with the input, which is broadcast and gives the type. See `fn.full`."""
    def __init__(self, /, *, shape: PerSample | None = None, layout: str | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, fill_value: Data, /, **arguments: Any) -> Data: ...

class FullLike(_Class):
    """Give the first input's shape, layout and type, filled with the second, which is broadcast. See
    `fn.full_like`.
    """
    def __init__(self, /, *, name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Nodes, fill_value: Any, /, **arguments: Any) -> Nodes: ...

class Gamma(_Class):
    """Compute `white * gain * (x / white) ** gamma`, limited to the range from 0 to white. See `fn.gamma`."""
    def __init__(self, /, gamma: PerSample | None = None, *, gain: PerSample | None = 1.0, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class GaussianBlur(_Class):
    """Blur pictures with a Gaussian. Beyond its edges a picture is mirrored, as in `dcb|abcd|cba`. See
    `fn.gaussian_blur`.
    """
    def __init__(self, /, *, sigma: PerSample | None = 0.0, window_size: PerSample | None = 0,
        dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class GetProperty(_Class):
    """Give a property of each sample as a vector of UTF-8 bytes. No element is read. See `fn.get_property`."""
    def __init__(self, /, *, key: Literal['source_info', 'layout'] | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Grayscale(_Class):
    """Replace RGB by its luma, as Pillow's mode L does. See `fn.grayscale`."""
    def __init__(self, /, *, num_output_channels: IntLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class GridDistortion(_Class):
    """Stretch each row and each column of a grid over the picture by a random factor. See `fn.grid_distortion`."""
    def __init__(self, /, *, num_steps: IntLike | None = 5, distort_limit: PerSample | None = (-0.3, 0.3),
        normalized: BoolLike | None = True, seed: IntLike | None = None,
        border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
        fill_value: PerSample | None = None, interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR,
        dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class GridMask(_Class):
    """Set a regular grid of squares to 0. Masks and boxes in a list stay as they are. See `fn.grid_mask`."""
    def __init__(self, /, *, tile: PerSample | None = 100, ratio: PerSample | None = 0.5, angle: PerSample | None = 0.0,
        shift_x: PerSample | None = 0.0, shift_y: PerSample | None = 0.0, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Hsv(_Class):
    """Change the hue, saturation and value of RGB pictures, by a linear map in YIQ space. See `fn.hsv`."""
    def __init__(self, /, *, hue: PerSample | None = 0.0, saturation: PerSample | None = 1.0,
        value: PerSample | None = 1.0, dtype: DTypeLike | None = DALIDataType.UINT8, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Hue(_Class):
    """Turn the colours about the grey axis, in YIQ space. See `fn.hue`."""
    def __init__(self, /, *, hue: PerSample | None = 0.0, image_type: DALIImageType | None = DALIImageType.RGB,
        dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Invert(_Class):
    """Subtract every channel from white: 255 for uint8, 65535 for uint16, and 1 for float32. See `fn.invert`."""
    def __init__(self, /, *, name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Jitter(_Class):
    """Replace each pixel by a random one near it, inside the picture. See `fn.jitter`."""
    def __init__(self, /, *, nDegree: PerSample | None = 2, seed: IntLike | None = None,
        interp_type: PerSample | None = DALIInterpType.INTERP_NN, mask: PerSample | None = 1,
        border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
        fill_value: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class JpegCompressionDistortion(_Class):
    """Give uint8 pictures the artefacts of being saved as JPEG and read again. See
    `fn.jpeg_compression_distortion`.
    """
    def __init__(self, /, quality: PerSample | None = 50, *, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class Laplacian(_Class):
    """Add the second derivatives along one to three axes, as OpenCV's `Laplacian` does for two. See
    `fn.laplacian`.
    """
    def __init__(self, /, *, window_size: PerSample | None = 3, smoothing_size: PerSample | None = None,
        scale: PerSample | None = None, normalized_kernel: BoolLike | None = False, dtype: DTypeLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Letterbox(_Class):
    """Resize pictures to fit in a size with their aspect ratio kept, and pad the rest. See `fn.letterbox`."""
    def __init__(self, /, *, size: PerSample | None = None, fill_value: PerSample | None = 114.0,
        scale_up: BoolLike | None = True, align: IntLike | None = None, paste_x: PerSample | None = 0.5,
        paste_y: PerSample | None = 0.5, antialias: BoolLike | None = False,
        interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, min_filter: PerSample | None = None,
        mag_filter: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class LookupTable(_Class):
    """Replace each integer by its entry in a table. See `fn.lookup_table`."""
    def __init__(self, /, *, keys: OneOrSeveral[IntLike] | None = (), values: OneOrSeveral[FloatLike] | None = (),
        default_value: FloatLike | None = 0.0, dtype: DTypeLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints4]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class MedianBlur(_Class):
    """Replace each level by the median of the window around it, in its own channel. See `fn.median_blur`."""
    def __init__(self, /, window_size: PerSample | None = (3, 3), *, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class Mixup(_Class):
    """Blend each sample and its label with another of its batch. Returns (images, soft labels). See `fn.mixup`."""
    def __init__(self, /, *, alpha: PerSample | None = 1.0, probability: PerSample | None = 1.0,
        num_classes: IntLike | None = None, seed: IntLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, images: Nodes, labels: Any, /, **arguments: Any) -> list[Nodes]: ...

class MixupCutmix(_Class):
    """Apply mixup or CutMix, and smooth the labels, as timm does. Returns (images, soft labels). See
    `fn.mixup_cutmix`.
    """
    def __init__(self, /, *, mixup_alpha: FloatLike | None = 1.0, cutmix_alpha: FloatLike | None = 0.0,
        cutmix_minmax: Several[FloatLike] | None = None, prob: PerSample | None = 1.0,
        switch_prob: PerSample | None = 0.5, mode: Literal['batch', 'pair', 'elem'] | None = 'batch',
        correct_lam: BoolLike | None = True, label_smoothing: FloatLike | None = 0.1,
        multi_label: BoolLike | None = False, num_classes: IntLike | None = None, seed: IntLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, images: Nodes, labels: Any, /, **arguments: Any) -> list[Nodes]: ...

class Mosaic(_Class):
    """Put four samples on one canvas, with their corners meeting at a random point, as YOLO does. See `fn.mosaic`."""
    def __init__(self, /, *, size: PerSample | None = None, center_range: Several[FloatLike] | None = (0.25, 0.75),
        fill_value: PerSample | None = 114.0, seed: IntLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, /, *samples: Any, **arguments: Any) -> Any: ...

class MotionBlur(_Class):
    """Average the pixels along a line, as a camera does that moves during the exposure. See `fn.motion_blur`."""
    def __init__(self, /, window_size: PerSample | None = None, angle: PerSample | None = 0.0, *,
        direction: PerSample | None = 0.0, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class MultiPaste(_Class):
    """Paste a region of each input on a canvas of zeros. Later regions cover earlier ones. See `fn.multi_paste`."""
    def __init__(self, /, *, in_ids: PerSample | None = None, output_size: PerSample | None = None,
        in_anchors: PerSample | None = None, shapes: PerSample | None = None, out_anchors: PerSample | None = None,
        in_anchors_rel: PerSample | None = None, shapes_rel: PerSample | None = None,
        out_anchors_rel: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Nodes, /, *others: Any, **arguments: Any) -> Nodes: ...

class Normalize(_Class):
    """Give `scale * (x - mean) / stddev + shift`. Statistics that are not given are measured. See `fn.normalize`."""
    def __init__(self, /, *, mean: PerSample | None = None, stddev: PerSample | None = None,
        axes: OneOrSeveral[IntLike] | None = None, axis_names: str | None = None, batch: BoolLike | None = False,
        ddof: IntLike | None = 0, epsilon: PerSample | None = 0.0, scale: PerSample | None = 1.0,
        shift: PerSample | None = 0.0, dtype: DTypeLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class OneHot(_Class):
    """Replace each class number by a vector that is on at that place, and off elsewhere. See `fn.one_hot`."""
    def __init__(self, /, *, num_classes: IntLike | None = None, axis: IntLike | None = None,
        axis_name: str | None = None, on_value: FloatLike | None = 1.0, off_value: FloatLike | None = 0.0,
        dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class OneOf(_Class):
    """Send each sample through one of several functions. Only that one does any work for it. See `fn.one_of`."""
    def __init__(self, /, ops: Any = None, weights: PerSample | None = None, *, seed: IntLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class Ones(_Class):
    """Give a tensor of ones. See `fn.ones`."""
    def __init__(self, /, *, shape: PerSample | None = None, layout: str | None = None, dtype: DTypeLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, /, **arguments: Any) -> Any: ...

class OnesLike(_Class):
    """Give ones in the input's shape and layout. See `fn.ones_like`."""
    def __init__(self, /, *, dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Pad(_Class):
    """Pad tensors at the end of their axes, by default to the largest sample of the batch. See `fn.pad`."""
    def __init__(self, /, *, fill_value: PerSample | None = 0.0, shape: PerSample | None = None,
        align: PerSample | None = None, axes: PerSample | None = (), axis_names: str | None = '',
        border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class PairedRandomCrop(_Class):
    """Cut the same part out of a scene's low and high resolution: `[low, high]`. See `fn.paired_random_crop`."""
    def __init__(self, /, *, size: PerSample | None = None, scale: IntLike | None = None,
        fill_value: PerSample | None = 0.0, placement: Literal['random', 'center', 'start'] | None = 'random',
        seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Paste(_Class):
    """Put a picture on a larger canvas, as the zoom-out of detection recipes does. See `fn.paste`."""
    def __init__(self, /, *, ratio: PerSample | None = None, fill_value: PerSample | None = None,
        paste_x: PerSample | None = 0.5, paste_y: PerSample | None = 0.5, min_canvas_size: PerSample | None = 0.0,
        n_channels: IntLike | None = 3,
        border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class PeekImageShape(_Class):
    """Give the (height, width, channels) that decoding would, from each file's header. See `fn.peek_image_shape`."""
    def __init__(self, /, *, image_type: DALIImageType | None = DALIImageType.RGB,
        adjust_orientation: BoolLike | None = True, dtype: DTypeLike | None = np.int64, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class PerFrame(_Class):
    """Mark the first axis as frames, so that as an argument it gives each frame its own value. See `fn.per_frame`."""
    def __init__(self, /, *, replace: BoolLike | None = False, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class PermuteBatch(_Class):
    """Reorder a batch: sample i of the result is sample `indices[i]` of the input. See `fn.permute_batch`."""
    def __init__(self, /, *, indices: PerSample | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Perspective(_Class):
    """Show a picture in perspective: at random, by a matrix, or by where four points go. See `fn.perspective`."""
    def __init__(self, /, matrix: PerSample | None = None, *, distortion_scale: PerSample | None = None,
        inverse_map: BoolLike | None = True, startpoints: PerSample | None = None, endpoints: PerSample | None = None,
        pixel_origin: Literal['corner', 'center'] | None = 'corner',
        border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
        seed: IntLike | None = None, size: PerSample | None = None, fill_value: PerSample | None = None,
        interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, dtype: DTypeLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class Posterize(_Class):
    """Keep only the highest bits of every level. Floats from 0 to 1 take `2**bits` levels. See `fn.posterize`."""
    def __init__(self, /, bits: PerSample | None = None, *, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class PythonFunction(_Class):
    """Call a Python function on each sample, as NumPy arrays that are its own to change. See `fn.python_function`."""
    def __init__(self, /, function: Any = None, num_outputs: IntLike | None = 1, device: Device | None = None,
        batch_processing: BoolLike | None = False, *, output_layouts: Any = None, rng: BoolLike | None = False,
        seed: IntLike | None = None, name: str | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, /, *inputs: Any, **arguments: Any) -> Any: ...

class RandAugment(_Class):
    """Apply `n` operations to each uint8 picture, drawn from 14, at the magnitude `m`. See `fn.rand_augment`."""
    def __init__(self, /, n: IntLike | None = 2, m: PerSample | None = 9, *, num_magnitude_bins: IntLike | None = 31,
        interp_type: PerSample | None = DALIInterpType.INTERP_NN, fill_value: PerSample | None = 0.0,
        excluded: OneOrSeveral[str] | None = None, seed: IntLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class RandomApply(_Class):
    """Apply `op` to some samples, and pass the others on. Only those samples cost any work. See `fn.random_apply`."""
    def __init__(self, /, op: Any = None, probability: PerSample | None = 0.5, *, seed: IntLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class RandomBBoxCrop(_Class):
    """Draw a crop window that suits a sample's relative boxes, and move the boxes into it. See
    `fn.random_bbox_crop`.
    """
    def __init__(self, /, *, thresholds: OneOrSeveral[FloatLike] | None = (0.0,),
        threshold_type: Literal['iou', 'overlap'] | None = 'iou', all_boxes_above_threshold: BoolLike | None = True,
        allow_no_crop: BoolLike | None = True, scaling: Several[FloatLike] | None = (1.0, 1.0),
        aspect_ratio: OneOrSeveral[FloatLike] | None = (1.0, 1.0), crop_shape: PerSample | None = None,
        input_shape: PerSample | None = None,
        shape_layout: Literal['WH', 'HW', 'HWC', 'WHD', 'WDH', 'HWD', 'HDW', 'DWH', 'DHW', 'DHWC'] | None = 'WH',
        num_attempts: IntLike | None = 1, total_num_attempts: IntLike | None = -1, quiet: BoolLike | None = False,
        bbox_prune_threshold: FloatLike | None = None, bbox_layout: str | None = None, ltrb: BoolLike | None = None,
        output_bbox_indices: BoolLike | None = False, seed: IntLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, boxes: Nodes, /, *labels: Any, **arguments: Any) -> list[Nodes]: ...

class RandomCrop(_Class):
    """Cut a window of one size out of each picture, and pad a picture that is smaller. See `fn.random_crop`."""
    def __init__(self, /, *, size: PerSample | None = None, padding: PerSample | None = 0,
        max_class_share: FloatLike | None = None, ignore_index: IntLike | None = 255, num_attempts: IntLike | None = 10,
        fill_value: PerSample | None = 0.0, placement: Literal['random', 'center', 'start'] | None = 'random',
        seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class RandomCropGenerator(_Class):
    """Draw the window of `random_resized_crop` for a picture's shape, (height, width, ...). See
    `fn.random_crop_generator`.
    """
    def __init__(self, /, *, random_area: PerSample | None = (0.08, 1.0),
        random_aspect_ratio: PerSample | None = (0.75, 1.3333333333333333), num_attempts: IntLike | None = 10,
        seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, shape: Data, /, **arguments: Any) -> list[Data]: ...

class RandomErasing(_Class):
    """Overwrite a random rectangle of some pictures, in the layout HWC, CHW or HW. See `fn.random_erasing`."""
    def __init__(self, /, *, probability: PerSample | None = 0.5, scale: PerSample | None = (0.02, 0.33),
        ratio: PerSample | None = (0.3, 3.3), value: PerSample | Literal['random'] | None = 0.0,
        seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class RandomResizedCrop(_Class):
    """Resize a random window of each picture to one size. See `fn.random_resized_crop`."""
    def __init__(self, /, *, size: PerSample | None = None, random_area: PerSample | None = (0.08, 1.0),
        random_aspect_ratio: PerSample | None = (0.75, 1.3333333333333333), num_attempts: IntLike | None = 10,
        seed: IntLike | None = None, interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR,
        min_filter: PerSample | None = None, mag_filter: PerSample | None = None, antialias: BoolLike | None = True,
        dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints5]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Reinterpret(_Class):
    """Read the same bytes as another type, and perhaps in another shape. Values are not converted. See
    `fn.reinterpret`.
    """
    def __init__(self, /, shape: PerSample | None = None, *, dtype: DTypeLike | None = None,
        rel_shape: PerSample | None = None, src_dims: OneOrSeveral[IntLike] | None = None, layout: str | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class Remap(_Class):
    """Read each output pixel from the place in the input that two maps give for it. See `fn.remap`."""
    def __init__(self, /, mapx: PerSample | None = None, mapy: PerSample | None = None, *,
        interp: PerSample | None = None, pixel_origin: Literal['corner', 'center'] | None = 'corner',
        border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
        fill_value: PerSample | None = None, interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR,
        dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class Reshape(_Class):
    """Give the same elements another shape or layout. Nothing is copied. See `fn.reshape`."""
    def __init__(self, /, shape: PerSample | None = None, *, rel_shape: PerSample | None = None,
        src_dims: OneOrSeveral[IntLike] | None = None, layout: str | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class Resize(_Class):
    """Resize pictures, with antialiasing. See `fn.resize`."""
    def __init__(self, /, *, size: PerSample | None = None, resize_x: PerSample | None = None,
        resize_y: PerSample | None = None, resize_z: PerSample | None = None, resize_shorter: PerSample | None = None,
        resize_longer: PerSample | None = None,
        mode: Literal['default', 'stretch', 'not_larger', 'not_smaller'] | None = 'default',
        max_size: PerSample | None = None, roi_start: PerSample | None = None, roi_end: PerSample | None = None,
        roi_relative: BoolLike | None = False, subpixel_scale: BoolLike | None = True,
        size_rounding: Literal['round', 'truncate'] | None = 'round',
        interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, min_filter: PerSample | None = None,
        mag_filter: PerSample | None = None, antialias: BoolLike | None = True, dtype: DTypeLike | None = None,
        name: str | None = None, device: Device | None = None, save_attrs: BoolLike | None = False,
        **hints: Unpack[_Hints6]) -> None: ...
    def __call__(self, x: Any, /, **arguments: Any) -> Any: ...

class ResizeCropMirror(_Class):
    """Resize, crop and flip in one step, which computes only the pixels that are kept. See
    `fn.resize_crop_mirror`.
    """
    def __init__(self, /, *, mirror: PerSample | None = 0, size: PerSample | None = None,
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
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints6]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class ROIRandomCrop(_Class):
    """Draw the int64 start of a window that covers as much of a region of interest as it can. See
    `fn.roi_random_crop`.
    """
    def __init__(self, /, *, crop_shape: PerSample | None = None, roi_start: PerSample | None = None,
        roi_end: PerSample | None = None, roi_shape: PerSample | None = None, in_shape: PerSample | None = None,
        seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Any = None, /, **arguments: Any) -> Any: ...

class Rot90(_Class):
    """Turn pictures by right angles, counterclockwise as `numpy.rot90` does. See `fn.rot90`."""
    def __init__(self, /, *, k: PerSample | None = 1, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Rotate(_Class):
    """Rotate a picture about its centre. The canvas grows to hold all of it. See `fn.rotate`."""
    def __init__(self, /, *, angle: PerSample | None = None, axis: PerSample | None = None,
        keep_size: BoolLike | None = False, size: PerSample | None = None, fill_value: PerSample | None = None,
        border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = None,
        interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, dtype: DTypeLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints4]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Saturation(_Class):
    """Scale each pixel's distance from its grey. See `fn.saturation`."""
    def __init__(self, /, *, saturation: PerSample | None = 1.0, image_type: DALIImageType | None = DALIImageType.RGB,
        dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class SequenceRearrange(_Class):
    """Reorder, repeat or drop the frames of a clip. See `fn.sequence_rearrange`."""
    def __init__(self, /, *, new_order: PerSample | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Shapes(_Class):
    """Give each sample's shape as a vector, as `node.shape()` does. No element is read. See `fn.shapes`."""
    def __init__(self, /, *, dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints7]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Sharpness(_Class):
    """Scale each channel's distance from a 3x3 smoothing of it. The outermost pixels stay. See `fn.sharpness`."""
    def __init__(self, /, factor: PerSample | None = None, *, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class Slice(_Class):
    """Cut a window out of a tensor of any shape, or out of `[image, mask, boxes, labels]`. See `fn.slice`."""
    def __init__(self, /, anchor: PerSample | None = None, size: PerSample | None = None, *,
        start: PerSample | None = None, rel_start: PerSample | None = None, end: PerSample | None = None,
        rel_end: PerSample | None = None, shape: PerSample | None = None, rel_shape: PerSample | None = None,
        axes: PerSample | None = None, axis_names: str | None = None, normalized_anchor: BoolLike | None = True,
        normalized_shape: BoolLike | None = True,
        out_of_bounds_policy: Literal['error', 'trim_to_shape', 'pad', 'constant', 'const', 'clamp', 'edge', 'reflect', 'reflect_1001', 'reflect_101', 'wrap'] | None = 'error',
        fill_values: OneOrSeveral[FloatLike] | None = (0.0,), dtype: DTypeLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints2]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class Solarize(_Class):
    """Invert the levels from a threshold upwards. See `fn.solarize`."""
    def __init__(self, /, threshold: PerSample | None = None, *, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class Sphere(_Class):
    """Bulge a picture's centre, as a fisheye lens does. See `fn.sphere`."""
    def __init__(self, /, *, interp_type: PerSample | None = DALIInterpType.INTERP_NN, mask: PerSample | None = 1,
        border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
        fill_value: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Squeeze(_Class):
    """Remove axes of extent 1. Nothing is copied. See `fn.squeeze`."""
    def __init__(self, /, *, axes: PerSample | None = None, axis_names: str | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Stack(_Class):
    """Join tensors of one shape and type along a new axis. See `fn.stack`."""
    def __init__(self, /, *, axis: IntLike | None = 0, axis_name: str | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, /, *inputs: Any, **arguments: Any) -> Any: ...

class TensorResize(_Class):
    """Resize any axes of a tensor. A mask is sampled by its nearest element. See `fn.tensor_resize`."""
    def __init__(self, /, *, sizes: PerSample | None = None, scales: PerSample | None = None,
        axes: OneOrSeveral[IntLike] | None = None, axis_names: str | None = None,
        size_rounding: Literal['round', 'truncate', 'ceil'] | None = 'round', alignment: PerSample | None = 0.5,
        mode: Literal['default', 'stretch', 'not_larger', 'not_smaller'] | None = 'default',
        max_size: PerSample | None = None, roi_start: PerSample | None = None, roi_end: PerSample | None = None,
        roi_relative: BoolLike | None = False, subpixel_scale: BoolLike | None = True,
        interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, min_filter: PerSample | None = None,
        mag_filter: PerSample | None = None, antialias: BoolLike | None = True, dtype: DTypeLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Transpose(_Class):
    """Reorder the axes. Given `[image, mask, boxes, labels]`, boxes and keypoints follow the image. See
    `fn.transpose`.
    """
    def __init__(self, /, *, perm: OneOrSeveral[IntLike] | None = None, transpose_layout: BoolLike | None = True,
        output_layout: str | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class TrivialAugment(_Class):
    """Apply one operation to each uint8 picture, drawn from 14, at a random magnitude. See `fn.trivial_augment`."""
    def __init__(self, /, *, strength: PerSample | None = 1.0, num_magnitude_bins: IntLike | None = 31,
        interp_type: PerSample | None = DALIInterpType.INTERP_NN, fill_value: PerSample | None = 0.0,
        excluded: OneOrSeveral[str] | None = None, seed: IntLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class WarpAffine(_Class):
    """Move a picture's pixels by an affine map, such as one from `fn.transforms`. See `fn.warp_affine`."""
    def __init__(self, /, matrix: PerSample | None = None, *, inverse_map: BoolLike | None = True,
        pixel_origin: Literal['corner', 'center'] | None = 'corner', size: PerSample | None = None,
        fill_value: PerSample | None = None,
        border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = None,
        interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, dtype: DTypeLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints4]) -> None: ...
    def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

class Water(_Class):
    """Ripple a picture, as if it lay under water. See `fn.water`."""
    def __init__(self, /, *, ampl_x: PerSample | None = 10.0, ampl_y: PerSample | None = 10.0,
        freq_x: PerSample | None = 0.04908738521234052, freq_y: PerSample | None = 0.04908738521234052,
        phase_x: PerSample | None = 0.0, phase_y: PerSample | None = 0.0,
        interp_type: PerSample | None = DALIInterpType.INTERP_NN, mask: PerSample | None = 1,
        border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
        fill_value: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
        device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class Zeros(_Class):
    """Give a tensor of zeros. See `fn.zeros`."""
    def __init__(self, /, *, shape: PerSample | None = None, layout: str | None = None, dtype: DTypeLike | None = None,
        name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, /, **arguments: Any) -> Any: ...

class ZerosLike(_Class):
    """Give zeros in the input's shape and layout. See `fn.zeros_like`."""
    def __init__(self, /, *, dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
        **hints: Unpack[_Hints1]) -> None: ...
    def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

class decoders:
    class Image(_Class):
        """Decode image files to HWC pictures, with the pixels that Pillow gives. See `fn.decoders.image`."""
        def __init__(self, /, *, output_type: DALIImageType | None = DALIImageType.RGB, reduce_to: IntLike | None = None,
            index_size: FloatLike | None = 512, gpu_decoding: BoolLike | None = False,
            use_fast_idct: BoolLike | None = False, dtype: DTypeLike | None = np.uint8,
            adjust_orientation: BoolLike | None = True, max_pixels: IntLike | None = 180000000,
            cache_size: FloatLike | None = 0, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints8]) -> None: ...
        def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

    class ImageCrop(_Class):
        """Decode a window of each picture, as `decoders.image` and then `crop` would. See `fn.decoders.image_crop`."""
        def __init__(self, /, *, output_type: DALIImageType | None = DALIImageType.RGB, reduce_to: IntLike | None = None,
            index_size: FloatLike | None = 512, gpu_decoding: BoolLike | None = False,
            use_fast_idct: BoolLike | None = False, dtype: DTypeLike | None = np.uint8,
            adjust_orientation: BoolLike | None = True, max_pixels: IntLike | None = 180000000,
            cache_size: FloatLike | None = 0, crop: PerSample | None = None, crop_h: PerSample | None = None,
            crop_w: PerSample | None = None, crop_pos_x: PerSample | None = 0.5, crop_pos_y: PerSample | None = 0.5,
            rounding: Literal['round', 'truncate', 'half_even'] | None = 'round', name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints8]) -> None: ...
        def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

    class ImageRandomCrop(_Class):
        """Decode a random window of each picture, with the pixels of `decoders.image`. See
        `fn.decoders.image_random_crop`.
        """
        def __init__(self, /, *, output_type: DALIImageType | None = DALIImageType.RGB, reduce_to: IntLike | None = None,
            index_size: FloatLike | None = 512, gpu_decoding: BoolLike | None = False,
            use_fast_idct: BoolLike | None = False, dtype: DTypeLike | None = np.uint8,
            adjust_orientation: BoolLike | None = True, max_pixels: IntLike | None = 180000000,
            cache_size: FloatLike | None = 0, random_area: PerSample | None = (0.08, 1.0),
            random_aspect_ratio: PerSample | None = (0.75, 1.3333333333333333), num_attempts: IntLike | None = 10,
            seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints8]) -> None: ...
        def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

    class ImageSlice(_Class):
        """Decode a window of each picture, as `decoders.image` and then `slice` would. See `fn.decoders.image_slice`."""
        def __init__(self, /, anchor: PerSample | None = None, size: PerSample | None = None, *,
            out_of_bounds_policy: Literal['error', 'trim_to_shape'] | None = 'error', dtype: DTypeLike | None = np.uint8,
            output_type: DALIImageType | None = DALIImageType.RGB, reduce_to: IntLike | None = None,
            index_size: FloatLike | None = 512, gpu_decoding: BoolLike | None = False,
            use_fast_idct: BoolLike | None = False, adjust_orientation: BoolLike | None = True,
            max_pixels: IntLike | None = 180000000, cache_size: FloatLike | None = 0, start: PerSample | None = None,
            rel_start: PerSample | None = None, end: PerSample | None = None, rel_end: PerSample | None = None,
            shape: PerSample | None = None, rel_shape: PerSample | None = None, axes: PerSample | None = None,
            axis_names: str | None = None, normalized_anchor: BoolLike | None = True,
            normalized_shape: BoolLike | None = True, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints8]) -> None: ...
        def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

    class Mask(_Class):
        """Decode label maps to masks of shape (height, width, 1). See `fn.decoders.mask`."""
        def __init__(self, /, *, fill_value: IntLike | None = 0, dtype: DTypeLike | None = np.uint8,
            adjust_orientation: BoolLike | None = True, max_pixels: IntLike | None = 180000000,
            cache_size: FloatLike | None = 0, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints8]) -> None: ...
        def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

    class Numpy(_Class):
        """Give the array in the bytes of a .npy file, in its own shape. See `fn.decoders.numpy`."""
        def __init__(self, /, *, dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints8]) -> None: ...
        def __call__(self, data: Data, /, **arguments: Any) -> Data: ...

class _Experimental:
    class Dilate(_Class):
        """Replace each level by the largest in a rectangle around it, in its own channel. See
        `fn.experimental.dilate`.
        """
        def __init__(self, /, *, mask_size: PerSample | None = (3, 3), anchor: PerSample | None = (-1, -1),
            iterations: IntLike | None = 1,
            border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
            name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

    class Erode(_Class):
        """Replace each level by the smallest in a rectangle around it, in its own channel. See
        `fn.experimental.erode`.
        """
        def __init__(self, /, *, mask_size: PerSample | None = (3, 3), anchor: PerSample | None = (-1, -1),
            iterations: IntLike | None = 1,
            border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
            name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

    class WarpPerspective(_Class):
        """Warp a picture by a matrix, as `fn.perspective(x, matrix)` does. See `fn.experimental.warp_perspective`."""
        def __init__(self, /, matrix: PerSample | None = (1, 0, 0, 0, 1, 0, 0, 0, 1), *,
            inverse_map: BoolLike | None = True, pixel_origin: Literal['corner', 'center'] | None = 'corner',
            border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
            size: PerSample | None = None, fill_value: PerSample | None = None,
            interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, dtype: DTypeLike | None = None,
            name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Data, /, *by_place: Any, **arguments: Any) -> Data: ...

    def __getattr__(self, name: str) -> Any: ...

experimental: _Experimental

class io:
    class file:
        class Read(_Class):
            """Give the bytes of the file that each sample names. See `fn.io.file.read`."""
            def __init__(self, /, *, name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints9]) -> None: ...
            def __call__(self, filepaths: Data, /, **arguments: Any) -> Data: ...

class noise:
    class Gaussian(_Class):
        """Add normally distributed noise, in the input's own units. Integers round and saturate. See
        `fn.noise.gaussian`.
        """
        def __init__(self, /, *, mean: PerSample | None = 0.0, stddev: PerSample | None = 1.0,
            per_channel: BoolLike | None = True, seed: IntLike | None = None, noise: Any = None,
            return_noise: BoolLike | None = False, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Any, /, **arguments: Any) -> Any: ...

    class SaltAndPepper(_Class):
        """Set random pixels to a high value, the salt, or a low one, the pepper. See `fn.noise.salt_and_pepper`."""
        def __init__(self, /, *, prob: PerSample | None = 0.05, salt_vs_pepper: PerSample | None = 0.5,
            salt_val: PerSample | None = None, pepper_val: PerSample | None = None, per_channel: BoolLike | None = False,
            seed: IntLike | None = None, noise: Any = None, return_noise: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Any, /, **arguments: Any) -> Any: ...

    class Shot(_Class):
        """Count photons: give `poisson(x / factor) * factor`. Negative values become 0. See `fn.noise.shot`."""
        def __init__(self, /, *, factor: PerSample | None = 12.0, per_channel: BoolLike | None = True,
            seed: IntLike | None = None, noise: Any = None, return_noise: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Any, /, **arguments: Any) -> Any: ...

    class Speckle(_Class):
        """Add noise in proportion to the signal: `x + x * noise`, where the noise is normal. See `fn.noise.speckle`."""
        def __init__(self, /, *, stddev: PerSample | None = 0.1, mean: PerSample | None = 0.0,
            per_channel: BoolLike | None = True, seed: IntLike | None = None, noise: Any = None,
            return_noise: BoolLike | None = False, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Any, /, **arguments: Any) -> Any: ...

    class Uniform(_Class):
        """Add uniformly distributed noise, in the input's own units. Integers round and saturate. See
        `fn.noise.uniform`.
        """
        def __init__(self, /, *, range: PerSample | None = (-1.0, 1.0), per_channel: BoolLike | None = True,
            seed: IntLike | None = None, noise: Any = None, return_noise: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Any, /, **arguments: Any) -> Any: ...

class random:
    class Beta(_Class):
        """Draw from a beta distribution on [0, 1], as float32 or float64. See `fn.random.beta`."""
        def __init__(self, /, *, alpha: PerSample | None = 1.0, beta: PerSample | None = 1.0, seed: IntLike | None = None,
            shape: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, shape_like: Any = None, /, **arguments: Any) -> Any: ...

    class Choice(_Class):
        """Pick from `a` with replacement. The result has the dtype of `a`. See `fn.random.choice`."""
        def __init__(self, /, *, p: PerSample | None = None, shape: PerSample | None = None, seed: IntLike | None = None,
            name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, a: Nodes, shape_like: Any = None, /, **arguments: Any) -> Nodes: ...

    class CoinFlip(_Class):
        """Draw 1 or 0, as int32 unless `dtype` says otherwise. See `fn.random.coin_flip`."""
        def __init__(self, /, *, probability: PerSample | None = 0.5, seed: IntLike | None = None,
            shape: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, shape_like: Any = None, /, **arguments: Any) -> Any: ...

    class Gamma(_Class):
        """Draw from a gamma distribution, whose mean is `alpha * scale`, as float32 by default. See `fn.random.gamma`."""
        def __init__(self, /, *, alpha: PerSample | None = 1.0, scale: PerSample | None = 1.0, seed: IntLike | None = None,
            shape: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, shape_like: Any = None, /, **arguments: Any) -> Any: ...

    class Multinomial(_Class):
        """Count how often each category comes up in `n` trials, as NumPy's `multinomial` does. See
        `fn.random.multinomial`.
        """
        def __init__(self, /, *, p: PerSample | None = None, n: PerSample | None = 1, seed: IntLike | None = None,
            shape: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, shape_like: Any = None, /, **arguments: Any) -> Any: ...

    class Normal(_Class):
        """Draw from a normal distribution, as float32 by default. Integer dtypes round and saturate. See
        `fn.random.normal`.
        """
        def __init__(self, /, *, mean: PerSample | None = 0.0, stddev: PerSample | None = 1.0, seed: IntLike | None = None,
            shape: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, shape_like: Any = None, /, **arguments: Any) -> Any: ...

    class Poisson(_Class):
        """Draw counts from a Poisson distribution, as int32 unless `dtype` says otherwise. See `fn.random.poisson`."""
        def __init__(self, /, *, lam: PerSample | None = 1.0, seed: IntLike | None = None, shape: PerSample | None = None,
            dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, shape_like: Any = None, /, **arguments: Any) -> Any: ...

    class Shuffle(_Class):
        """Put each sample's first axis in a random order. See `fn.random.shuffle`."""
        def __init__(self, /, *, seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

    class TruncatedNormal(_Class):
        """Draw from a normal distribution that is cut to a range, as float32 by default. See
        `fn.random.truncated_normal`.
        """
        def __init__(self, /, *, mean: PerSample | None = 0.0, stddev: PerSample | None = 1.0,
            range: PerSample | None = None, seed: IntLike | None = None, shape: PerSample | None = None,
            dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, shape_like: Any = None, /, **arguments: Any) -> Any: ...

    class Uniform(_Class):
        """Draw equally likely values, as float32 unless `dtype` says otherwise. See `fn.random.uniform`."""
        def __init__(self, /, *, range: PerSample | None = (-1.0, 1.0), values: PerSample | None = None,
            seed: IntLike | None = None, shape: PerSample | None = None, dtype: DTypeLike | None = None,
            name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, shape_like: Any = None, /, **arguments: Any) -> Any: ...

class readers:
    class Caffe(_Class):
        """Read Caffe's LMDB. The outputs are each picture's bytes, and its label as an int32 (1,). See
        `fn.readers.caffe`.
        """
        def __init__(self, /, *, path: Any = None, image_available: BoolLike | None = True,
            label_available: BoolLike | None = True, read_ahead_bytes: IntLike | None = 536870912,
            cache_dir: PathLike | None = None, cache_bytes: IntLike | None = None, storage_options: Any = None,
            random_shuffle: BoolLike | None = False, shuffle_after_epoch: BoolLike | None = False,
            shard_id: IntLike | None = None, num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
            pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
            shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints10]) -> None: ...
        def __call__(self, /, **arguments: Any) -> Any: ...

    class COCO(_Class):
        """Read pictures with their annotations in COCO's format, in the order of their ids. See `fn.readers.coco`."""
        def __init__(self, /, *, annotations_file: PathLike | None = None, file_root: PathLike | None = None,
            ltrb: BoolLike | None = False, ratio: BoolLike | None = False, pixelwise_masks: BoolLike | None = False,
            polygon_masks: BoolLike | None = False, image_ids: BoolLike | None = False,
            avoid_class_remapping: BoolLike | None = False, size_threshold: FloatLike | None = 0.1,
            include_iscrowd: BoolLike | None = True, skip_empty: BoolLike | None = False,
            images: OneOrSeveral[str] | None = None, instance_masks: BoolLike | None = False,
            keypoints: BoolLike | None = False, areas: BoolLike | None = False, crowd_flags: BoolLike | None = False,
            read_ahead_bytes: IntLike | None = 536870912, cache_dir: PathLike | None = None,
            cache_bytes: IntLike | None = None, storage_options: Any = None, random_shuffle: BoolLike | None = False,
            shuffle_after_epoch: BoolLike | None = False, shard_id: IntLike | None = None,
            num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
            pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
            shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints11]) -> None: ...
        def __call__(self, /, **arguments: Any) -> list[DataNode]: ...

    class Dataset(_Class):
        """Read any object with `__len__` and `__getitem__`, such as a PyTorch data set. See `fn.readers.dataset`."""
        def __init__(self, /, dataset: Any = None, *, keys: Any = None, num_outputs: IntLike | None = None,
            layout: Any = None, mode: Any = None, thread_safe: BoolLike | None = False,
            random_shuffle: BoolLike | None = False, shuffle_after_epoch: BoolLike | None = False,
            shard_id: IntLike | None = None, num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
            pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
            shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints10]) -> None: ...
        def __call__(self, /, *by_place: Any, **arguments: Any) -> Any: ...

    class File(_Class):
        """Read files. The outputs are each file's bytes, and its label as an int32 of shape (1,). See
        `fn.readers.file`.
        """
        def __init__(self, /, *, file_root: PathLike | None = None, file_list: PathLike | None = None, files: Any = None,
            labels: Any = None, file_filters: OneOrSeveral[str] | None = None, dir_filters: OneOrSeveral[str] | None = None,
            case_sensitive_filter: BoolLike | None = False, file_list_encoding: str | None = 'utf-8',
            pair_by_stem: BoolLike | None = None, read_ahead_bytes: IntLike | None = 536870912,
            cache_dir: PathLike | None = None, cache_bytes: IntLike | None = None, storage_options: Any = None,
            random_shuffle: BoolLike | None = False, shuffle_after_epoch: BoolLike | None = False,
            shard_id: IntLike | None = None, num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
            pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
            shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints10]) -> None: ...
        def __call__(self, /, **arguments: Any) -> list[DataNode]: ...

    class MXNet(_Class):
        """Read RecordIO files. The outputs are each picture's bytes, and its float32 labels. See `fn.readers.mxnet`."""
        def __init__(self, /, *, path: Any = None, index_path: Any = None, read_ahead_bytes: IntLike | None = 536870912,
            cache_dir: PathLike | None = None, cache_bytes: IntLike | None = None, storage_options: Any = None,
            random_shuffle: BoolLike | None = False, shuffle_after_epoch: BoolLike | None = False,
            shard_id: IntLike | None = None, num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
            pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
            shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints10]) -> None: ...
        def __call__(self, /, **arguments: Any) -> list[DataNode]: ...

    class Numpy(_Class):
        """Read an array from each .npy file, in its own dtype and shape. See `fn.readers.numpy`."""
        def __init__(self, /, *, file_root: PathLike | None = None, file_list: PathLike | None = None, files: Any = None,
            file_filter: str | None = '*.npy', roi_start: PerSample | None = None, rel_roi_start: PerSample | None = None,
            roi_end: PerSample | None = None, rel_roi_end: PerSample | None = None, roi_shape: PerSample | None = None,
            rel_roi_shape: PerSample | None = None, roi_axes: OneOrSeveral[IntLike] | None = (),
            out_of_bounds_policy: Literal['error', 'pad', 'trim_to_shape'] | None = 'error',
            fill_value: FloatLike | None = 0.0, file_list_encoding: str | None = 'utf-8',
            pair_by_stem: BoolLike | None = None, read_ahead_bytes: IntLike | None = 536870912,
            cache_dir: PathLike | None = None, cache_bytes: IntLike | None = None, storage_options: Any = None,
            random_shuffle: BoolLike | None = False, shuffle_after_epoch: BoolLike | None = False,
            shard_id: IntLike | None = None, num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
            pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
            shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints10]) -> None: ...
        def __call__(self, /, **arguments: Any) -> DataNode: ...

    class Parquet(_Class):
        """Read columns of Parquet files, with an output for each. It needs the extra `parquet`. See
        `fn.readers.parquet`.
        """
        def __init__(self, /, *, path: Any = None, columns: Any = None, interleave: IntLike | None = None,
            read_ahead_bytes: IntLike | None = 536870912, cache_dir: PathLike | None = None,
            cache_bytes: IntLike | None = None, storage_options: Any = None, random_shuffle: BoolLike | None = False,
            shuffle_after_epoch: BoolLike | None = False, shard_id: IntLike | None = None,
            num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
            pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
            shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints10]) -> None: ...
        def __call__(self, /, **arguments: Any) -> Any: ...

    class TFRecord(_Class):
        """Read TensorFlow's `Example` records. The result is a dict with a node for each feature. See
        `fn.readers.tfrecord`.
        """
        def __init__(self, /, path: Any = None, index_path: Any = None, features: Any = None, *,
            read_ahead_bytes: IntLike | None = 536870912, cache_dir: PathLike | None = None,
            cache_bytes: IntLike | None = None, storage_options: Any = None, random_shuffle: BoolLike | None = False,
            shuffle_after_epoch: BoolLike | None = False, shard_id: IntLike | None = None,
            num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
            pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
            shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints10]) -> None: ...
        def __call__(self, /, **arguments: Any) -> dict[str, DataNode]: ...

    class Webdataset(_Class):
        """Read WebDataset shards: tar archives in which the files of one name are a sample. See
        `fn.readers.webdataset`.
        """
        def __init__(self, /, *, paths: Any = None, ext: OneOrSeveral[str] | None = None, index_paths: Any = None,
            dtypes: Any = None, label_ext: OneOrSeveral[str] | None = (), missing_component_behavior: str | None = '',
            case_sensitive_extensions: BoolLike | None = True, dotted_keys: BoolLike | None = None,
            samples_per_archive: Any = None, interleave: IntLike | None = 8, read_ahead_bytes: IntLike | None = 536870912,
            cache_dir: PathLike | None = None, cache_bytes: IntLike | None = None, storage_options: Any = None,
            random_shuffle: BoolLike | None = False, shuffle_after_epoch: BoolLike | None = False,
            shard_id: IntLike | None = None, num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
            pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
            shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints10]) -> None: ...
        def __call__(self, /, **arguments: Any) -> Any: ...

    class Yolo(_Class):
        """Read pictures with their label files in YOLO's format. See `fn.readers.yolo`."""
        def __init__(self, /, *, file_root: PathLike | None = None, file_list: PathLike | None = None,
            label_root: PathLike | None = None, format: Literal['ltrb', 'xywh', 'cxcywh'] | None = 'cxcywh',
            polygon_masks: BoolLike | None = False, kpt_shape: Several[IntLike] | None = None,
            flip_idx: OneOrSeveral[IntLike] | None = None, num_classes: IntLike | None = None,
            skip_empty: BoolLike | None = False, file_list_encoding: str | None = 'utf-8',
            read_ahead_bytes: IntLike | None = 536870912, cache_dir: PathLike | None = None,
            cache_bytes: IntLike | None = None, storage_options: Any = None, random_shuffle: BoolLike | None = False,
            shuffle_after_epoch: BoolLike | None = False, shard_id: IntLike | None = None,
            num_shards: IntLike | None = None, stick_to_shard: BoolLike | None = False,
            pad_last_batch: BoolLike | None = False, seed: IntLike | None = None,
            shuffle_after_epoch_seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints10]) -> None: ...
        def __call__(self, /, **arguments: Any) -> list[DataNode]: ...

class reductions:
    class Max(_Class):
        """Give the largest element. NaN is skipped, and no elements give the type's smallest value. See
        `fn.reductions.max`.
        """
        def __init__(self, /, *, axes: OneOrSeveral[IntLike] | None = None, axis_names: str | None = None,
            keep_dims: BoolLike | None = False, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

    class Mean(_Class):
        """Give the mean. That of no elements is NaN. See `fn.reductions.mean`."""
        def __init__(self, /, *, dtype: DTypeLike | None = None, axes: OneOrSeveral[IntLike] | None = None,
            axis_names: str | None = None, keep_dims: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

    class MeanSquare(_Class):
        """Give the mean of the squares. See `fn.reductions.mean_square`."""
        def __init__(self, /, *, dtype: DTypeLike | None = None, axes: OneOrSeveral[IntLike] | None = None,
            axis_names: str | None = None, keep_dims: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

    class Min(_Class):
        """Give the smallest element. NaN is skipped, and no elements give the type's largest value. See
        `fn.reductions.min`.
        """
        def __init__(self, /, *, axes: OneOrSeveral[IntLike] | None = None, axis_names: str | None = None,
            keep_dims: BoolLike | None = False, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

    class RMS(_Class):
        """Give the root of the mean of the squares. See `fn.reductions.rms`."""
        def __init__(self, /, *, dtype: DTypeLike | None = None, axes: OneOrSeveral[IntLike] | None = None,
            axis_names: str | None = None, keep_dims: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

    class StdDev(_Class):
        """Give the standard deviation about the second input, as `variance` takes it. See `fn.reductions.std_dev`."""
        def __init__(self, /, *, ddof: IntLike | None = 0, axes: OneOrSeveral[IntLike] | None = None,
            axis_names: str | None = None, keep_dims: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Nodes, mean: Any, /, **arguments: Any) -> Nodes: ...

    class Sum(_Class):
        """Add elements up, in 64 bits. See `fn.reductions.sum`."""
        def __init__(self, /, *, dtype: DTypeLike | None = None, axes: OneOrSeveral[IntLike] | None = None,
            axis_names: str | None = None, keep_dims: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Data, /, **arguments: Any) -> Data: ...

    class Variance(_Class):
        """Give the variance about the second input: the mean over the same axes, or one number. See
        `fn.reductions.variance`.
        """
        def __init__(self, /, *, ddof: IntLike | None = 0, axes: OneOrSeveral[IntLike] | None = None,
            axis_names: str | None = None, keep_dims: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, x: Nodes, mean: Any, /, **arguments: Any) -> Nodes: ...

class segmentation:
    class RandomMaskPixel(_Class):
        """Draw one element of a mask with any number of axes, and return its int64 coordinates. See
        `fn.segmentation.random_mask_pixel`.
        """
        def __init__(self, /, *, foreground: PerSample | None = 0, threshold: PerSample | None = None,
            value: PerSample | None = None, seed: IntLike | None = None, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, mask: Data, /, **arguments: Any) -> Data: ...

    class RandomObjectBBox(_Class):
        """Draw an object from a mask of integers, and return the int32 box around it. See
        `fn.segmentation.random_object_bbox`.
        """
        def __init__(self, /, *, foreground_prob: PerSample | None = 1.0, background: PerSample | None = None,
            classes: PerSample | None = None, class_weights: PerSample | None = None, ignore_class: BoolLike | None = False,
            threshold: PerSample | None = None, k_largest: IntLike | None = None,
            format: Literal['anchor_shape', 'start_end', 'box'] | None = 'anchor_shape',
            output_class: BoolLike | None = False, cache_objects: BoolLike | None = False, seed: IntLike | None = None,
            name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, mask: Any, /, **arguments: Any) -> Any: ...

    class SelectMasks(_Class):
        """Keep the polygons of some masks. Returns (polygons, vertices), in the order of `mask_ids`. See
        `fn.segmentation.select_masks`.
        """
        def __init__(self, /, *, reindex_masks: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, mask_ids: Nodes, polygons: Any, vertices: Any, /, **arguments: Any) -> list[Nodes]: ...

class transforms:
    class Combine(_Class):
        """Combine transforms into one that applies them to a point in the order given. See `fn.transforms.combine`."""
        def __init__(self, /, *, reverse_order: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, first: Nodes, second: Any, /, *others: Any, **arguments: Any) -> Nodes: ...

    class Crop(_Class):
        """Make the matrix that takes one box onto another, after the input transform if there is one. See
        `fn.transforms.crop`.
        """
        def __init__(self, /, *, from_start: PerSample | None = 0.0, from_end: PerSample | None = 1.0,
            to_start: PerSample | None = 0.0, to_end: PerSample | None = 1.0, absolute: BoolLike | None = False,
            reverse_order: BoolLike | None = False, name: str | None = None, device: Device | None = None,
            **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, transform: Any = None, /, **arguments: Any) -> Any: ...

    class Rotation(_Class):
        """Make the matrix of a rotation, applied after the input transform if there is one. See
        `fn.transforms.rotation`.
        """
        def __init__(self, /, *, angle: PerSample | None = None, center: PerSample | None = None,
            axis: PerSample | None = None, reverse_order: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, transform: Any = None, /, **arguments: Any) -> Any: ...

    class Scale(_Class):
        """Make the matrix of a scaling, applied after the input transform if there is one. See `fn.transforms.scale`."""
        def __init__(self, /, *, scale: PerSample | None = None, center: PerSample | None = None,
            ndim: IntLike | None = None, reverse_order: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, transform: Any = None, /, **arguments: Any) -> Any: ...

    class Shear(_Class):
        """Make the matrix of a shear, applied after the input transform if there is one. See `fn.transforms.shear`."""
        def __init__(self, /, *, shear: PerSample | None = None, angles: PerSample | None = None,
            center: PerSample | None = None, reverse_order: BoolLike | None = False, name: str | None = None,
            device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, transform: Any = None, /, **arguments: Any) -> Any: ...

    class Translation(_Class):
        """Make the matrix of a shift, applied after the input transform if there is one. See
        `fn.transforms.translation`.
        """
        def __init__(self, /, *, offset: PerSample | None = None, reverse_order: BoolLike | None = False,
            name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> None: ...
        def __call__(self, transform: Any = None, /, **arguments: Any) -> Any: ...

CaffeReader = readers.Caffe
COCOReader = readers.COCO
CoinFlip = random.CoinFlip
FastResizeCropMirror = ResizeCropMirror
FileReader = readers.File
MXNetReader = readers.MXNet
NormalDistribution = random.Normal
NumpyReader = readers.Numpy
TFRecordReader = readers.TFRecord
TransformTranslation = transforms.Translation
Uniform = random.Uniform
ImageDecoder = decoders.Image
ImageDecoderCrop = decoders.ImageCrop
ImageDecoderRandomCrop = decoders.ImageRandomCrop
ImageDecoderSlice = decoders.ImageSlice
HostDecoder = decoders.Image
HostDecoderCrop = decoders.ImageCrop
HostDecoderRandomCrop = decoders.ImageRandomCrop
HostDecoderSlice = decoders.ImageSlice
nvJPEGDecoder = decoders.Image
nvJPEGDecoderCrop = decoders.ImageCrop
nvJPEGDecoderRandomCrop = decoders.ImageRandomCrop
nvJPEGDecoderSlice = decoders.ImageSlice
