"""What the decoders share: each picture comes from the cache, the JPEG loops or Pillow."""

import importlib

import numpy as np

from dalliance.augment.decoding.cache import PictureCache
from dalliance.augment.decoding.jpeg import Jpeg, Placement
from dalliance.augment.tensors.strided import copy_window
from dalliance.kernels.batch import MAX_SAMPLE_SIZE, Array
from dalliance.kernels.expr import U8
from dalliance.kernels.plan.numbers import Number, fixed
from dalliance.pipeline.operators.arguments import DTypeArg, arg
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample


def import_pillow() -> None:
    """Call it when the graph is built: a fork during a worker's import would hang the child."""
    importlib.import_module("dalliance.augment.decoding.pillow")


def require_encoded(x: Sample) -> None:
    if x.dtype != U8 or x.ndim != 1:
        raise TypeError(
            "the input must be the bytes of image files, as 1-D uint8, but it is "
            f"{x.dtype} of shape {x.shape}; of a reader's outputs, give only the first"
        )


class Decoder(Operator):
    """A subclass says how Pillow decodes a file, and may choose a window and the JPEG loops."""

    dtype: DTypeArg = np.uint8
    adjust_orientation: bool = True
    max_pixels: int = arg(180_000_000, min=1, max=MAX_SAMPLE_SIZE // 4)
    cache_size: float = arg(0, min=0)

    role_rules = Rules(Rule.ASSIGNED)
    host_only = True
    free_arguments = frozenset(["cache_size", "max_pixels"])

    def validate(self) -> None:
        import_pillow()
        self.dtype = U8 if self.dtype is None else self.dtype
        budget = int(min(self.cache_size * 2**20, 2**62))
        self.cache = PictureCache(budget) if self.cache_size else None

    def decode_file(self, data: Array) -> Array:
        """Return a whole picture as a contiguous HWC array of the operator's dtype."""
        raise NotImplementedError

    def read_header(self, ctx: Context, file: Sample) -> Jpeg | None:
        """Return the file as a JPEG, if the JPEG loops are to decode it."""
        return None

    def region(self, ctx: Context, picture: Sample) -> Region | None:
        """Choose the part of a picture to give, if not all. Only its shape is known."""
        return None

    @property
    def keeps_orientation(self) -> bool:
        return not self.adjust_orientation

    def remembers(self, ctx: Context) -> Number:
        entry = self.cache.indexed_entry(ctx) if self.cache else None
        return entry is not None and PictureCache.picture(ctx, entry, self.dtype).address != 0

    def run(self, ctx: Context, x: Sample) -> Sample:
        require_encoded(x)
        cache, entry = self.cache, None
        if cache:
            entry = cache.entry(ctx, x)
            if (picture := cache.picture(ctx, entry, self.dtype)).address != 0:
                return self._window_of(ctx, picture)
        jpeg = self.read_header(ctx, x)
        if jpeg is None:
            picture = ctx.python(self.decode_file, x)
            picture = picture.reshape(picture.shape, "HWC")
        else:
            picture = Sample(0, jpeg.shape, self.dtype, "HWC")
        if cache and entry and cache.has_room(ctx, entry, picture.size * self.dtype.itemsize):
            if jpeg is not None:
                picture = ctx.empty(jpeg.shape, self.dtype, "HWC")
                self._decode(ctx, jpeg, picture, Placement.whole(jpeg.shape))
            cache.keep(ctx, entry, picture)
        elif jpeg is not None:
            return self.decoded_window(ctx, jpeg, self._placement(ctx, picture))
        return self._window_of(ctx, picture)

    def _window_of(self, ctx: Context, picture: Sample) -> Sample:
        window = self.region(ctx, picture)
        if window is None:
            return picture
        shape = window.height, window.width, fixed(picture.shape[2])
        output = ctx.output(shape, self.dtype, "HWC")
        copy_window(ctx, picture, output, shape, source_start=(window.top, window.left, 0))
        return output

    def _placement(self, ctx: Context, picture: Sample) -> Placement:
        """Find the pixels that the user or the next step will see."""
        if window := self.region(ctx, picture):
            return Placement(window, (window.height, window.width, picture.shape[2]), False)
        window = ctx.region_read(picture)
        return Placement(window, picture.shape, True) if window else Placement.whole(picture.shape)

    def decoded_window(self, ctx: Context, jpeg: Jpeg, placement: Placement) -> Sample:
        output = ctx.output(placement.shape, self.dtype, "HWC")
        self._decode(ctx, jpeg, output, placement)
        return output

    def _decode(self, ctx: Context, jpeg: Jpeg, target: Sample, placement: Placement) -> None:
        if jpeg.decode(ctx, target, placement):
            return
        picture, window = ctx.python(self.decode_file, jpeg.file), placement.window
        if picture.shape != jpeg.shape:
            raise BadSample("it is damaged: its header can be read in two ways")
        shape, start = (window.height, window.width, fixed(picture.shape[2])), window[:2]
        copy_window(ctx, picture, target, shape, start, placement.corner)
