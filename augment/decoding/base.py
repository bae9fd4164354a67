"""What the decoders share: each sample comes from the cache, the JPEG loops or Pillow."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

import numpy as np

from dalliance.augment.decoding import jpeg
from dalliance.augment.decoding.cache import PictureCache, index_keys, sample_keys
from dalliance.augment.decoding.foresight import used_region
from dalliance.augment.decoding.jpeg import Region
from dalliance.augment.decoding.survey import PICTURE
from dalliance.kernels.batch import MAX_SAMPLE_SIZE, Array, Batch, DType, as_extent
from dalliance.kernels.expr import U8
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.memory import address_of
from dalliance.pipeline.operators.arguments import DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIImageType
from dalliance.pipeline.operators.node import DataNode
from dalliance.pipeline.operators.operator import Operator

_Result = TypeVar("_Result")


def encoded(ctx: Context, files: Batch) -> Batch:
    """Return a step's input, checked to be files' bytes, ready to be looked at."""
    files = ctx.read(files)
    if files.dtype != U8 or files.ndim != 1:
        raise TypeError(
            "the input must be the bytes of image files, as 1-D uint8, but it is "
            f"{files.dtype} of shape {files.shape(0)}; of a reader's outputs, give only the first"
        )
    return files


def for_each_file(
    ctx: Context, files: Batch, places: Array, read: Callable[[Array], _Result]
) -> list[_Result]:
    """Apply one of the Pillow functions to some files, and report all that are bad at once."""
    from dalliance.augment.decoding.pillow import Undecodable

    results, reasons = [], {}
    for place in places.tolist():
        try:
            results.append(read(files.sample(place)))
        except Undecodable as error:
            reasons[place] = str(error)
    if reasons:
        raise ctx.bad_files(reasons)
    return results


@functools.cache
def _window_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("copy_window")
    start = kernel.scalar("start") + kernel.row * kernel.scalar("stride")
    value = kernel.buffer("source", dtype)[start + kernel.column]
    kernel.buffer("target", dtype)[kernel.row * kernel.columns + kernel.column] = value
    return kernel


def _copy_windows(ctx: Context, source: Batch, window: Region, target: Batch) -> None:
    _, width, channels = source.extents
    start, stride = (window.top * width + window.left) * channels, width * channels
    values = {"source": source, "target": target, "start": start, "stride": stride}
    ctx.launch(_window_kernel(source.dtype), window.height, window.width * channels, **values)


class Decoder(Operator):
    """A subclass says how Pillow decodes a file, and may choose a window and the JPEG loops."""

    dtype: DTypeArg = np.uint8
    adjust_orientation: bool = True
    max_pixels: int = arg(180_000_000, min=1, max=MAX_SAMPLE_SIZE // 4)
    cache_size: float = arg(0, min=0)

    host_only = True

    def validate(self) -> None:
        self.dtype = U8 if self.dtype is None else self.dtype
        self.cache = PictureCache(int(self.cache_size * 2**20)) if self.cache_size else None

    def decode_file(self, data: Array) -> Array:
        """Return a whole picture as a contiguous HWC array of the operator's dtype."""
        raise NotImplementedError

    def survey(self, ctx: Context, files: Batch) -> tuple[Array, DALIImageType] | None:
        """Return the files' records and the colours for the JPEG loops, if they are to be used."""
        return None

    def region(self, ctx: Context, pictures: Batch) -> Region | None:
        """Choose the part of each picture to give, if not all. Only their shapes are known."""
        return None

    def remembers(self, ctx: Context) -> Array | None:
        if self.cache is None:
            return None
        known: Array = self.cache.find(index_keys(ctx, DataNode(ctx.step)))[:, 0] > 0
        return known

    def run(self, ctx: Context, x: Batch) -> Batch:
        chunk = _Chunk(self, ctx, encoded(ctx, x))
        pictures = chunk.whole()
        return chunk.give(pictures, self.region(ctx, pictures))


class _Chunk:
    """Some files on their way to pixels. Once it is made, all their shapes are known."""

    def __init__(self, decoder: Decoder, ctx: Context, files: Batch):
        self.ctx, self.files, self.dtype = ctx, files, decoder.dtype
        cache = decoder.cache
        keys = sample_keys(ctx, files) if cache else ()
        self.pictures = cache.find(keys) if cache else np.zeros((ctx.count, 4), np.int64)
        """Each one's address, or 0 for a JPEG that is left to decode, and its shape."""
        self.owners: list[object] = [cache]
        if cache and self.pictures.all():
            return
        if surveyed := decoder.survey(ctx, files):
            self.records, self.colors = surveyed
            found = self.records[:, PICTURE]
            self.pictures = np.where(self.pictures, self.pictures, found) if cache else found
        decoded: dict[int, Array] = {}
        if len(places := (self.pictures[:, 1] == 0).nonzero()[0]):
            arrays = for_each_file(ctx, files, places, decoder.decode_file)
            decoded = dict(zip(places.tolist(), arrays, strict=True))
            self._hold(decoded)
        if cache:
            self._fill(cache, keys, decoded)

    def _hold(self, pictures: dict[int, Array]) -> None:
        self.owners += pictures.values()
        self.pictures[list(pictures)] = [(address_of(p), *p.shape) for p in pictures.values()]

    def whole(self) -> Batch:
        """Return the pictures as they stand, some perhaps with no memory yet."""
        addresses, *extents = self.pictures.T.copy()
        shape = tuple(map(as_extent, extents))
        return Batch(addresses, shape, self.dtype, tuple(self.owners), "HWC")

    def _decode(self, places: Array, window: Region | None, target: Batch, in_place: bool) -> None:
        part, records = self.ctx.part(places), self.records[places]
        jpeg.decode(part, self.files, records, window, target, self.colors, in_place)

    def _fill(
        self, cache: PictureCache, keys: Sequence[Hashable], decoded: dict[int, Array]
    ) -> None:
        """Put whole pictures in the cache, as far as it has room."""
        granted = cache.reserve(keys, self.pictures[:, 1:], self.dtype)
        if not granted:
            return
        for place in granted.keys() & decoded.keys():
            granted[place][...] = decoded[place]
        if waiting := {place: granted[place] for place in granted if place not in decoded}:
            self._hold(waiting)
            places = np.array(list(waiting))
            self._decode(places, None, self.whole().take(places), False)
        self.ctx.host.after(lambda: cache.keep({keys[at]: granted[at] for at in granted}))

    def give(self, pictures: Batch, window: Region | None) -> Batch:
        """Return the windows: copied where a picture is held, and else decoded."""
        ctx, addresses, (height, width, channels) = self.ctx, pictures.addresses, pictures.extents
        held = addresses.nonzero()[0]
        if window is None and len(held) == ctx.count:
            return pictures
        wanted = window or Region(0, 0, height, width)
        output = ctx.output((wanted.height, wanted.width, channels), self.dtype, "HWC")
        used = window or used_region(ctx, pictures)
        if not len(held):
            jpeg.decode(ctx, self.files, self.records, used, output, self.colors, not window)
        elif len(held) == ctx.count:
            _copy_windows(ctx, pictures, wanted, output)
        else:
            waiting = np.flatnonzero(addresses == 0)
            self._decode(waiting, used and used.take(waiting), output.take(waiting), not window)
            _copy_windows(ctx.part(held), pictures.take(held), wanted.take(held), output.take(held))
        return output
