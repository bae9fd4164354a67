"""The operators that decode whole pictures, or a window of each."""

import numpy as np

from dalliance.augment.geometry.window import check_range, random_window
from dalliance.kernels.batch import Batch
from dalliance.pipeline.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.context import Context
from dalliance.pipeline.enums import DALIImageType
from dalliance.pipeline.operator import Operator


class ImageDecoder(Operator, kind="decoders.image"):
    """Decode pictures to HWC."""

    output_type: DALIImageType = DALIImageType.RGB
    dtype: DTypeArg = np.uint8
    adjust_orientation: bool = True
    max_pixels: int = arg(180_000_000, min=1)

    host_only = True

    def run(self, ctx: Context, x: Batch) -> Batch:
        from dalliance.augment.decoding import pillow

        x = ctx.read(x)
        options = self.output_type, self.dtype, self.adjust_orientation, self.max_pixels
        pictures, reasons = [], {}
        for index in range(ctx.count):
            try:
                pictures.append(pillow.decode_picture(x.sample(index), *options))
            except pillow.Undecodable as error:
                reasons[index] = str(error)
        if reasons:
            raise ctx.bad_files(reasons)
        return Batch.from_samples(self.cut(ctx, pictures), "HWC")

    def cut(self, ctx, pictures):
        return pictures


class RandomCropDecoder(ImageDecoder, kind="decoders.image_random_crop"):
    """Decode a random window of each picture."""

    random_area: Arg = (0.08, 1.0)
    random_aspect_ratio: Arg = (3 / 4, 4 / 3)
    num_attempts: int = arg(10, min=1, max=65535)
    seed: int | None = None

    def validate(self):
        check_range("random_area", self.random_area, 1)
        check_range("random_aspect_ratio", self.random_aspect_ratio)

    def cut(self, ctx, pictures):
        height, width, _ = np.array([each.shape for each in pictures]).T
        ranges = ctx.arg("random_area"), ctx.arg("random_aspect_ratio")
        windows = random_window(ctx, height, width, *ranges, self.num_attempts)
        return [p[t : t + h, x : x + w] for p, t, x, h, w in zip(pictures, *windows, strict=True)]
