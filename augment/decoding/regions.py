"""The decoders that give a window of each picture, and of a JPEG decode little else."""

from dalliance.augment.decoding.image import PICTURE_ARGS, ImageDecoder
from dalliance.augment.decoding.jpeg import Window
from dalliance.augment.geometry.window import check_range, random_window
from dalliance.kernels.batch import Array
from dalliance.pipeline.arguments import Arg, arg
from dalliance.pipeline.context import Context
from dalliance.pipeline.node import DataNode


class RandomCropDecoder(ImageDecoder, kind="decoders.image_random_crop"):
    __doc__ = f"""Decode a random window of each picture, with the pixels of `decoders.image`.

    The window's area is uniform and its aspect ratio log-uniform. If no attempt fits, it is the
    largest window of an allowed shape, at a random place.

    Args:
        random_area: The lowest and highest share of the picture's area, above 0 and up to 1.
        random_aspect_ratio: The lowest and highest width / height.
        num_attempts: How many windows to draw in search of one that fits.{PICTURE_ARGS}"""

    random_area: Arg = (0.08, 1.0)
    random_aspect_ratio: Arg = (3 / 4, 4 / 3)
    num_attempts: int = arg(10, min=1, max=65535)
    seed: int | None = None

    def validate(self) -> None:
        super().validate()
        for name, most in _RANGES.items():
            if not isinstance(getattr(self, name), DataNode):
                check_range(name, getattr(self, name)[None], most)

    def window(self, ctx: Context, height: Array, width: Array) -> Window:
        area, aspect_ratio = map(ctx.arg, _RANGES)
        for name in ctx.step.arguments:
            check_range(name, ctx.arg(name), _RANGES[name])
        return Window(*random_window(ctx, height, width, area, aspect_ratio, self.num_attempts))


_RANGES = {"random_area": 1.0, "random_aspect_ratio": float("inf")}
