"""Takes a usual JPEG through the native loops."""

import functools
from typing import NamedTuple

import numpy as np

from dalliance.augment.decoding.baseline import header, parcel, progressive, sequential
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline.kept import Store
from dalliance.augment.decoding.baseline.window import Variant
from dalliance.kernels.batch import DType
from dalliance.kernels.cpu.native import Native
from dalliance.kernels.expr import F64, I32, I64, U8, cast
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.enums import DALIImageType
from dalliance.pipeline.operators.sample import Sample, Shape

_CHANNELS = {DALIImageType.GRAY: 1, DALIImageType.ANY_DATA: 0}


@functools.cache
def _rescaling_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("rescale")
    level = cast(kernel.buffer("source", U8)[kernel.column], F64) / 255
    white = 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)
    kernel.buffer("target", dtype)[kernel.column] = level * white
    return kernel


def levels_for(ctx: Context, target: Sample) -> Sample:
    """Return memory for a picture's 8-bit levels, from which `rescale` fills it."""
    return target if target.dtype == U8 else ctx.empty(target.shape, U8)


def rescale(ctx: Context, levels: Sample, target: Sample) -> None:
    if levels is not target:
        ctx.launch(_rescaling_kernel(target.dtype), 1, target.size, source=levels, target=target)


def variant_for(colors: DALIImageType, reduce_to: int | None = None) -> Variant:
    return Variant("RGB" if colors in _CHANNELS else colors.name, reduce_to is not None)


class Placement(NamedTuple):
    """A window of a picture, and where it goes in a result."""

    window: Region
    shape: Shape
    """The result's, which is the window's own or, if that goes `in_place`, the picture's."""
    in_place: bool

    @classmethod
    def whole(cls, shape: Shape) -> "Placement":
        return cls(Region(0, 0, *shape[:2]), shape, True)

    @property
    def corner(self) -> Shape:
        return (self.window.top, self.window.left) if self.in_place else (0, 0)


class Jpeg(NamedTuple):
    """A file whose header says that the loops can decode it. Its scans may yet prove otherwise."""

    file: Sample
    record: Sample
    shape: Shape
    """The height, width and channels that decoding gives."""
    variant: Variant
    indexes: Store | None

    def _run(self, ctx: Context, loop: Native, target: Sample, placement: Placement) -> bool:
        (height, width, channels), (top, left) = placement.shape, placement.corner
        work = ctx.empty((ctx.load(self.record, r.WORKSPACE),), U8)
        start, stride = (top * width + left) * channels, width * channels
        store = self.indexes.arguments if self.indexes else (0, 0)
        buffers = self.file, self.record, work, *store, target
        ctx.call(loop, *buffers, *placement.window, start, stride, height)
        return bool(ctx.load(self.record, r.DECODED))

    def decode(self, ctx: Context, target: Sample, placement: Placement) -> bool:
        """Return False if the file is one for Pillow after all."""
        module = sequential if ctx.load(self.record, r.KIND) == r.SEQUENTIAL else progressive
        levels = levels_for(ctx, target)
        if not self._run(ctx, module.decoder(self.variant), levels, placement):
            return False
        rescale(ctx, levels, target)
        return True

    def pack(self, ctx: Context, placement: Placement) -> Sample | None:
        """Return the parcel from which kernels can decode the window, if they can."""
        kind, size, segments = (ctx.load(self.record, f) for f in (r.KIND, r.LUMA_SIZE, r.SEGMENTS))
        capacity = parcel.capacity(self.file.size, segments)
        if (kind != r.SEQUENTIAL) | (size != 8) | (capacity > parcel.MAX_LENGTH):
            return None
        words = ctx.empty((capacity,), I32)
        if not self._run(ctx, parcel.pack, words, placement):
            return None
        return words.view(0, (ctx.load(words, parcel.LENGTH),))


def read_header(
    ctx: Context,
    file: Sample,
    colors: DALIImageType,
    upright: bool,
    reduce_to: int | None = None,
    max_pixels: int = 1 << 32,
    indexes: Store | None = None,
) -> Jpeg | None:
    """Return None for a file that is no usual grey or colour JPEG."""
    record, channels = ctx.empty((r.FIELDS,), I64), _CHANNELS.get(colors, 3)
    ctx.call(header.read_header, file, record, upright, reduce_to or 0, max_pixels, channels)
    if ctx.load(record, r.KIND) == r.FOR_PILLOW:
        return None
    height, width = ctx.load(record, r.HEIGHT), ctx.load(record, r.WIDTH)
    shape = height, width, channels or ctx.load(record, r.CHANNELS)
    return Jpeg(file, record, shape, variant_for(colors, reduce_to), indexes)
