"""The operators that decode whole pictures and masks, or read only a picture's shape."""

from typing import Any, Literal

import numpy as np

from dalliance.augment.decoding import jpeg
from dalliance.augment.decoding.base import Decoder, import_pillow, require_encoded
from dalliance.augment.decoding.baseline.kept import Store
from dalliance.augment.decoding.gpu_stage import GpuStage
from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.arguments import DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIImageType
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Mask
from dalliance.pipeline.operators.sample import Sample

_FILE_ARGS = """
        adjust_orientation: Turn each picture upright by its EXIF tag.
        max_pixels: A file that declares more pixels is refused before memory is taken for it.
        cache_size: Keep up to this many MB (2**20 bytes) of whole decoded pictures, so that later
            epochs need not decode them. The results are the same.
    """
PICTURE_ARGS = (
    """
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
        use_fast_idct: Has no effect, since the exact transform is always used."""
    + _FILE_ARGS
)


class ImageDecoder(Decoder, kind="decoders.image"):
    __doc__ = f"""Decode image files to HWC pictures, with the pixels that Pillow gives.

    The content decides the format: JPEG, PNG, WebP, AVIF, GIF, BMP, TIFF, PNM or JPEG 2000. Of
    several frames the first is taken. A file that is truncated, empty or no picture is an error,
    or is handled as the pipeline's `on_error` says. Bands and depths that Pillow cannot hold need
    the extra `formats`, and are an error without it.

    Args:{PICTURE_ARGS}"""

    output_type: DALIImageType = DALIImageType.RGB
    reduce_to: int | None = arg(None, min=1, max=65535)
    index_size: float = arg(512, min=0, max=1 << 20)
    gpu_decoding: bool = False
    use_fast_idct: bool = False

    free_arguments = frozenset(["index_size", "gpu_decoding", "use_fast_idct"])

    def validate(self) -> None:
        super().validate()
        if self.dtype.kind != "f" and (self.dtype.kind == "b" or self.dtype.itemsize > 4):
            raise TypeError(
                f"dtype must be a float or an integer of up to 32 bits, not {self.dtype}"
            )
        if self.gpu_decoding and self.device not in ("mixed", "gpu"):
            raise ValueError('gpu_decoding needs device="mixed"')
        self.indexes = Store(int(self.index_size * 2**20)) if self.index_size else None

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        node = super().connect(identity, *inputs)
        if not self.gpu_decoding:
            return node
        return GpuStage(output_type=self.output_type, dtype=self.dtype, device="gpu")(node)

    @property
    def geometry_change(self) -> Literal["scale", "window"] | None:
        crops = type(self).region is not Decoder.region
        return "window" if crops else "scale" if self.reduce_to else None

    def decode_file(self, data: Array) -> Array:
        from dalliance.augment.decoding.pillow import decode_picture

        options = self.dtype, self.adjust_orientation, self.max_pixels
        return decode_picture(data, self.output_type, self.reduce_to, *options)

    def read_header(self, ctx: Context, file: Sample) -> jpeg.Jpeg | None:
        options = self.adjust_orientation, self.reduce_to, self.max_pixels, self.indexes
        return jpeg.read_header(ctx, file, self.output_type, *options)

    def decoded_window(self, ctx: Context, file: jpeg.Jpeg, placement: jpeg.Placement) -> Sample:
        parcel = file.pack(ctx, placement) if self.gpu_decoding else None
        return parcel or super().decoded_window(ctx, file, placement)


class MaskDecoder(Decoder, kind="decoders.mask"):
    __doc__ = f"""Decode label maps to masks of shape (height, width, 1).

    A palette picture gives its indices, not its colours, and a grey one the numbers that it
    stores, unscaled at any depth. Geometric operators move the result with its image and never
    blend its values.

    Args:
        dtype: An integer type. A label that does not fit in it is an error.
        fill_value: The label of new pixels, where its image is padded or filled. Give the loss's
            ignore index, often 255, to leave them out of training.{_FILE_ARGS}"""

    fill_value: int = arg(0, min=-(2**53), max=2**53)

    def validate(self) -> None:
        super().validate()
        if self.dtype.kind not in "iu":
            raise TypeError(f"dtype must be an integer type, not {self.dtype}")
        Mask(self.fill_value).fill_for(self.dtype)

    def run(self, ctx: Context, x: Sample) -> Sample:
        return super().run(ctx, x).marked(Mask(self.fill_value))

    def decode_file(self, data: Array) -> Array:
        from dalliance.augment.decoding.pillow import decode_labels

        return decode_labels(data, self.dtype, self.adjust_orientation, self.max_pixels)


class PeekImageShape(Operator, kind="peek_image_shape"):
    """Give the (height, width, channels) that decoding would, from each file's header.

    Args:
        image_type: The decoder's `output_type`, which decides the number of channels.
        adjust_orientation: Give the size after turning by the EXIF tag.
        dtype: The type of the three numbers, at least 32 bits wide.
    """

    image_type: DALIImageType = DALIImageType.RGB
    adjust_orientation: bool = True
    dtype: DTypeArg = np.int64

    host_only = True

    def validate(self) -> None:
        import_pillow()
        if self.dtype is None or self.dtype.itemsize < 4:
            raise TypeError(f"dtype must be at least 32 bits wide, not {self.dtype}")

    def _peek(self, data: Array) -> Array:
        from dalliance.augment.decoding.pillow import peek_shape

        return np.array(peek_shape(data, self.image_type, self.adjust_orientation), self.dtype)

    def run(self, ctx: Context, x: Sample) -> Sample:
        require_encoded(x)
        header = jpeg.read_header(ctx, x, self.image_type, self.adjust_orientation)
        shape: Sample = (
            ctx.tensor(header.shape, self.dtype) if header else ctx.python(self._peek, x)
        )
        return shape
