# Written by `python docs/reference.py` from the operators' declarations. Do not edit.
# fmt: off
# ruff: noqa
"""Operators that decode image files."""

import numpy as np
from typing import Any, Literal, TypedDict, Unpack
from dalliance._typing import BoolLike, Data, Device, DTypeLike, FloatLike, IntLike, PerSample
from dalliance.pipeline.operators.enums import DALIImageType

class _Hints1(TypedDict, total=False):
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

def image(x: Data, /, *, output_type: DALIImageType | None = DALIImageType.RGB, reduce_to: IntLike | None = None,
    index_size: FloatLike | None = 512, gpu_decoding: BoolLike | None = False,
    use_fast_idct: BoolLike | None = False, dtype: DTypeLike | None = np.uint8,
    adjust_orientation: BoolLike | None = True, max_pixels: IntLike | None = 180000000,
    cache_size: FloatLike | None = 0, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Decode image files to HWC pictures, with the pixels that Pillow gives.

    The content decides the format: JPEG, PNG, WebP, AVIF, GIF, BMP, TIFF, PNM or JPEG 2000. Of
    several frames the first is taken. A file that is truncated, empty or no picture is an error,
    or is handled as the pipeline's `on_error` says. Bands and depths that Pillow cannot hold need
    the extra `formats`, and are an error without it.

    Args:
        output_type: `types.RGB`, `BGR`, `GRAY`, `YCbCr` (BT.601, studio range), or `ANY_DATA` for
            the file's own channels: grey or RGB with any alpha, or all the bands of a TIFF. The
            others drop alpha.
        dtype: An integer type of up to 32 bits, whose largest value is white, or a float type,
            for 0 to 1. Files of floats need a float type, and keep their values. So do files of
            signed or 32-bit integers, given their own type.
        reduce_to: Decode large JPEGs at a half, quarter or eighth of their size, which is faster,
            as long as the shorter side keeps this many pixels. Windows are then parts of the
            reduced picture. Other formats keep their size.
        index_size: Keep up to this many MB of JPEGs' indexes in memory, so that later epochs need
            not search for a window's blocks. One takes about 7 KB for a photograph of 500x375
            pixels. 0 turns it off. The results are the same.
        gpu_decoding: With `device="mixed"`, decode sequential JPEGs on the GPU, to the same pixels.
            Its speed has never been measured.
        use_fast_idct: Has no effect, since the exact transform is always used.
        adjust_orientation: Turn each picture upright by its EXIF tag.
        max_pixels: A file that declares more pixels is refused before memory is taken for it.
        cache_size: Keep up to this many MB (2**20 bytes) of whole decoded pictures, so that later
            epochs need not decode them. The results are the same.
    """

def image_crop(x: Data, /, *, output_type: DALIImageType | None = DALIImageType.RGB,
    reduce_to: IntLike | None = None, index_size: FloatLike | None = 512, gpu_decoding: BoolLike | None = False,
    use_fast_idct: BoolLike | None = False, dtype: DTypeLike | None = np.uint8,
    adjust_orientation: BoolLike | None = True, max_pixels: IntLike | None = 180000000,
    cache_size: FloatLike | None = 0, crop: PerSample | None = None, crop_h: PerSample | None = None,
    crop_w: PerSample | None = None, crop_pos_x: PerSample | None = 0.5, crop_pos_y: PerSample | None = 0.5,
    rounding: Literal['round', 'truncate', 'half_even'] | None = 'round', name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Decode a window of each picture, as `decoders.image` and then `crop` would.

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
        output_type: `types.RGB`, `BGR`, `GRAY`, `YCbCr` (BT.601, studio range), or `ANY_DATA` for
            the file's own channels: grey or RGB with any alpha, or all the bands of a TIFF. The
            others drop alpha.
        dtype: An integer type of up to 32 bits, whose largest value is white, or a float type,
            for 0 to 1. Files of floats need a float type, and keep their values. So do files of
            signed or 32-bit integers, given their own type.
        reduce_to: Decode large JPEGs at a half, quarter or eighth of their size, which is faster,
            as long as the shorter side keeps this many pixels. Windows are then parts of the
            reduced picture. Other formats keep their size.
        index_size: Keep up to this many MB of JPEGs' indexes in memory, so that later epochs need
            not search for a window's blocks. One takes about 7 KB for a photograph of 500x375
            pixels. 0 turns it off. The results are the same.
        gpu_decoding: With `device="mixed"`, decode sequential JPEGs on the GPU, to the same pixels.
            Its speed has never been measured.
        use_fast_idct: Has no effect, since the exact transform is always used.
        adjust_orientation: Turn each picture upright by its EXIF tag.
        max_pixels: A file that declares more pixels is refused before memory is taken for it.
        cache_size: Keep up to this many MB (2**20 bytes) of whole decoded pictures, so that later
            epochs need not decode them. The results are the same.
    """

def image_random_crop(x: Data, /, *, output_type: DALIImageType | None = DALIImageType.RGB,
    reduce_to: IntLike | None = None, index_size: FloatLike | None = 512, gpu_decoding: BoolLike | None = False,
    use_fast_idct: BoolLike | None = False, dtype: DTypeLike | None = np.uint8,
    adjust_orientation: BoolLike | None = True, max_pixels: IntLike | None = 180000000,
    cache_size: FloatLike | None = 0, random_area: PerSample | None = (0.08, 1.0),
    random_aspect_ratio: PerSample | None = (0.75, 1.3333333333333333), num_attempts: IntLike | None = 10,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Decode a random window of each picture, with the pixels of `decoders.image`.

    The window's area is uniform and its aspect ratio log-uniform. If no attempt fits, it is the
    largest window of an allowed shape, at a random place.

    Args:
        random_area: The lowest and highest share of the picture's area. A draw above 1 is retried.
        random_aspect_ratio: The lowest and highest width / height.
        num_attempts: How many windows to draw in search of one that fits.
        output_type: `types.RGB`, `BGR`, `GRAY`, `YCbCr` (BT.601, studio range), or `ANY_DATA` for
            the file's own channels: grey or RGB with any alpha, or all the bands of a TIFF. The
            others drop alpha.
        dtype: An integer type of up to 32 bits, whose largest value is white, or a float type,
            for 0 to 1. Files of floats need a float type, and keep their values. So do files of
            signed or 32-bit integers, given their own type.
        reduce_to: Decode large JPEGs at a half, quarter or eighth of their size, which is faster,
            as long as the shorter side keeps this many pixels. Windows are then parts of the
            reduced picture. Other formats keep their size.
        index_size: Keep up to this many MB of JPEGs' indexes in memory, so that later epochs need
            not search for a window's blocks. One takes about 7 KB for a photograph of 500x375
            pixels. 0 turns it off. The results are the same.
        gpu_decoding: With `device="mixed"`, decode sequential JPEGs on the GPU, to the same pixels.
            Its speed has never been measured.
        use_fast_idct: Has no effect, since the exact transform is always used.
        adjust_orientation: Turn each picture upright by its EXIF tag.
        max_pixels: A file that declares more pixels is refused before memory is taken for it.
        cache_size: Keep up to this many MB (2**20 bytes) of whole decoded pictures, so that later
            epochs need not decode them. The results are the same.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def image_slice(x: Data, /, anchor: PerSample | None = None, size: PerSample | None = None, *,
    out_of_bounds_policy: Literal['error', 'trim_to_shape'] | None = 'error', dtype: DTypeLike | None = np.uint8,
    output_type: DALIImageType | None = DALIImageType.RGB, reduce_to: IntLike | None = None,
    index_size: FloatLike | None = 512, gpu_decoding: BoolLike | None = False,
    use_fast_idct: BoolLike | None = False, adjust_orientation: BoolLike | None = True,
    max_pixels: IntLike | None = 180000000, cache_size: FloatLike | None = 0, start: PerSample | None = None,
    rel_start: PerSample | None = None, end: PerSample | None = None, rel_end: PerSample | None = None,
    shape: PerSample | None = None, rel_shape: PerSample | None = None, axes: PerSample | None = None,
    axis_names: str | None = None, normalized_anchor: BoolLike | None = True,
    normalized_shape: BoolLike | None = True, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Decode a window of each picture, as `decoders.image` and then `slice` would.

    Give its start and either its end or its shape, in pixels or as fractions of the picture, by
    default **x then y**. Both edges are rounded to the nearest pixel.

    Args:
        anchor, size: The start and the shape, as the second and third input: fractions if they
            are float, else pixels.
        normalized_anchor, normalized_shape: If False, a float `anchor` or `size` counts pixels.
        start, end, shape: The first pixel, the one after the last, and their number.
        rel_start, rel_end, rel_shape: The same as fractions.
        axes, axis_names: The axes that the numbers are for: 0 or "H", and 1 or "W".
        out_of_bounds_policy: "error" refuses a window that passes an edge, and "trim_to_shape"
            shortens it.
        output_type: `types.RGB`, `BGR`, `GRAY`, `YCbCr` (BT.601, studio range), or `ANY_DATA` for
            the file's own channels: grey or RGB with any alpha, or all the bands of a TIFF. The
            others drop alpha.
        dtype: An integer type of up to 32 bits, whose largest value is white, or a float type,
            for 0 to 1. Files of floats need a float type, and keep their values. So do files of
            signed or 32-bit integers, given their own type.
        reduce_to: Decode large JPEGs at a half, quarter or eighth of their size, which is faster,
            as long as the shorter side keeps this many pixels. Windows are then parts of the
            reduced picture. Other formats keep their size.
        index_size: Keep up to this many MB of JPEGs' indexes in memory, so that later epochs need
            not search for a window's blocks. One takes about 7 KB for a photograph of 500x375
            pixels. 0 turns it off. The results are the same.
        gpu_decoding: With `device="mixed"`, decode sequential JPEGs on the GPU, to the same pixels.
            Its speed has never been measured.
        use_fast_idct: Has no effect, since the exact transform is always used.
        adjust_orientation: Turn each picture upright by its EXIF tag.
        max_pixels: A file that declares more pixels is refused before memory is taken for it.
        cache_size: Keep up to this many MB (2**20 bytes) of whole decoded pictures, so that later
            epochs need not decode them. The results are the same.
    """

def mask(x: Data, /, *, fill_value: IntLike | None = 0, dtype: DTypeLike | None = np.uint8,
    adjust_orientation: BoolLike | None = True, max_pixels: IntLike | None = 180000000,
    cache_size: FloatLike | None = 0, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Decode label maps to masks of shape (height, width, 1).

    A palette picture gives its indices, not its colours, and a grey one the numbers that it
    stores, unscaled at any depth. Geometric operators move the result with its image and never
    blend its values.

    Args:
        dtype: An integer type. A label that does not fit in it is an error.
        fill_value: The label of new pixels, where its image is padded or filled. Give the loss's
            ignore index, often 255, to leave them out of training.
        adjust_orientation: Turn each picture upright by its EXIF tag.
        max_pixels: A file that declares more pixels is refused before memory is taken for it.
        cache_size: Keep up to this many MB (2**20 bytes) of whole decoded pictures, so that later
            epochs need not decode them. The results are the same.
    """

def numpy(data: Data, /, *, dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Give the array in the bytes of a .npy file, in its own shape.

    Any byte order and Fortran order are read. A file of objects counts as a bad file: nothing is
    unpickled.

    Args:
        dtype: The output's type, to which values are rounded and saturated; by default the file's.
    """
