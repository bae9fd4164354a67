"""The CPU's own quarter turn, which transposes square tiles of pixels in registers."""

import functools

from dalliance.augment.geometry.picture import Picture
from dalliance.augment.resampling.simd import LANE, Code, Routine, vector_bytes
from dalliance.kernels.cpu.ir import Value
from dalliance.kernels.expr import U8
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

_LINE = 64  # bytes


def _padded(size: int) -> int:
    return 1 << (size - 1).bit_length()


def _side(size: int) -> int:
    """Return the pixels along a tile's side, which fill at most two lanes."""
    return min(2 * LANE // _padded(size), LANE)


def _transposed(code: Code, rows: list[Value], size: int) -> list[Value]:
    """Zipping the upper half of the rows with the lower, log2(side) times, transposes them.

    The rows may hold several tiles side by side, each of which is transposed in its place.
    """
    side, held, pixels = len(rows), _padded(size), range(rows[0].lanes // size)
    spread = [pixel * size + min(at, size - 1) for pixel in pixels for at in range(held)]
    rows = [code.shuffle(row, None, spread) for row in rows]
    order = [k - k % side + k % side // 2 + k % 2 * len(pixels) for k in pixels]
    zips = [
        [(first + k) * held + at for k in order for at in range(held)] for first in (0, side // 2)
    ]
    for _ in range(side.bit_length() - 1):
        pairs = zip(rows[: side // 2], rows[side // 2 :], strict=True)
        rows = [code.shuffle(*pair, picks) for pair in pairs for picks in zips]
    packed = [pixel * held + at for pixel in pixels for at in range(size)]
    return [code.shuffle(row, None, packed) for row in rows]


def _write(size: int, tiles: int, code: Code) -> None:
    source, target, side = code.batch(), code.batch(), _side(size)
    planes, height, width, quarters = (code.number() for _ in range(4))
    period = _LINE // (side * _padded(size))  # strips that read from one line of the cache
    share = max(side // period, 1)
    # Clockwise, the source's rows are read upwards. Otherwise the target's are written upwards.
    is_clockwise, zero = quarters.equals(3), code.whole(0)
    down = code.choose(is_clockwise, zero - width, width) * size
    across = code.choose(is_clockwise, height, zero - height) * size
    with code.each(planes) as plane, code.each(width, side) as column:
        start, x = plane * height * width * size, code.least(column, width - side)
        first = source + start + code.choose(is_clockwise, (height - 1) * width * size, 0)
        line = target + start + code.choose(is_clockwise, 0, (width - 1) * height * size)
        following = line + (x + code.choose(is_clockwise, side, 2 * side - 1)) * across
        with code.each(height, tiles * side) as row:
            y = code.least(row, height - tiles * side)  # the last tiles overlap those before them
            reads = [first + x * size + (y + k) * down for k in range(tiles * side)]
            writes = [line + y * size + (x + k) * across for k in range(side)]
            # Each tile asks for its share of the lines that the following strips read and write.
            turn = (column // side & period - 1) * (tiles * share)
            for k in range(tiles * share):
                (reads[0] + (turn + k) * down + _LINE).prefetch()
                (following + row * (side * size) + k * _LINE).prefetch()
            rows = [place.load(U8, side * size) for place in reads]
            rows = [code.join(rows[k::side]) for k in range(side)]
            for place, pixels in zip(writes, _transposed(code, rows, size), strict=True):
                place.store(pixels)


@functools.cache
def _routine(size: int, tiles: int) -> Routine:
    return Routine("turn_tiles", functools.partial(_write, size, tiles))


def turn_tiles(ctx: Context, picture: Picture, target: Sample, quarters: Number) -> bool:
    """Turn by 1 or 3 quarters, and return True, if a pixel is small and a tile fits the picture."""
    size = picture.lanes * target.dtype.itemsize
    if size > LANE or (picture.height < _side(size)) | (picture.width < _side(size)):
        return False
    buffers = (x.view(0, (x.size * x.dtype.itemsize,), dtype=U8) for x in (picture.sample, target))
    # A tile of single bytes is one lane wide, so a vector takes several that lie above each other.
    tiles = vector_bytes() // LANE if size == 1 and picture.height >= vector_bytes() else 1
    routine = _routine(size, tiles)
    ctx.call(routine, *buffers, picture.planes, picture.height, picture.width, quarters)
    return True
