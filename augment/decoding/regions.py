"""The decoders that give a window of each picture, and of a JPEG decode little else."""

import dataclasses
from typing import Any, Literal

import numpy as np

from dalliance.augment.decoding.image import PICTURE_ARGS, ImageDecoder
from dalliance.augment.geometry.window import RandomWindow
from dalliance.augment.resampling.crop import Cropping
from dalliance.augment.tensors.slicing import Slice
from dalliance.pipeline.operators.arguments import DTypeArg
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.sample import Sample


class RandomCropDecoder(ImageDecoder, RandomWindow, kind="decoders.image_random_crop"):
    __doc__ = f"""Decode a random window of each picture, with the pixels of `decoders.image`.

    The window's area is uniform and its aspect ratio log-uniform. If no attempt fits, it is the
    largest window of an allowed shape, at a random place.

    Args:
        random_area: The lowest and highest share of the picture's area. A draw above 1 is retried.
        random_aspect_ratio: The lowest and highest width / height.
        num_attempts: How many windows to draw in search of one that fits.{PICTURE_ARGS}"""

    def validate(self) -> None:
        super().validate()
        RandomWindow.validate(self)

    def region(self, ctx: Context, picture: Sample) -> Region:
        return self.draw_window(ctx, *picture.shape[:2])


class CropDecoder(ImageDecoder, Cropping, kind="decoders.image_crop"):
    __doc__ = f"""Decode a window of each picture, as `decoders.image` and then `crop` would.

    Args:
{Cropping.ARGS.rstrip()}{PICTURE_ARGS}"""

    def validate(self) -> None:
        super().validate()
        Cropping.validate(self)

    def region(self, ctx: Context, picture: Sample) -> Region:
        height, width, _ = picture.shape
        window = self.window(ctx, height, width)
        self.require_inside(window, height, width, "to pad it, use decoders.image and then fn.crop")
        return window


class SliceDecoder(ImageDecoder, Slice, kind="decoders.image_slice"):  # type: ignore[misc]
    __doc__ = f"""Decode a window of each picture, as `decoders.image` and then `slice` would.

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
            shortens it.{PICTURE_ARGS}"""

    out_of_bounds_policy: Literal["error", "trim_to_shape"] = "error"
    dtype: DTypeArg = np.uint8

    connect_group = Operator.connect_group

    @classmethod
    def offered_fields(cls) -> list[dataclasses.Field[Any]]:
        return [field for field in super().offered_fields() if field.name != "fill_values"]

    def validate(self) -> None:
        super().validate()
        Slice.validate(self)

    def region(self, ctx: Context, picture: Sample) -> Region:
        window = self._window(ctx, picture, "HWC")
        if window.shape[2] != picture.shape[2]:
            raise ValueError("only the height and width can be sliced; use fn.slice for channels")
        if window.height * window.width == 0:
            raise ValueError("the window must hold at least one pixel")
        return Region(window.starts[0], window.starts[1], window.height, window.width)
