"""Reads the orientation from EXIF data, which is laid out as a TIFF file."""

from dalliance.kernels.cpu.pointers import View

_LITTLE_ENDIAN, _BIG_ENDIAN = b"IM"
_ORIENTATION_TAG, _SHORT, _ENTRY_SIZE = 0x0112, 3, 12
_TYPE_SIZES = sum(size << 4 * at for at, size in enumerate([0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8]))

# As bits, by orientation: whether the stored rows, and the stored columns, are shown in reverse.
FLIPS_ROWS = sum(1 << orientation for orientation in (3, 4, 6, 7))
FLIPS_COLUMNS = sum(1 << orientation for orientation in (2, 3, 7, 8))


def _short(tiff: View, at: int) -> int:
    little = tiff[0] == _LITTLE_ENDIAN
    value: int = tiff[at + little] << 8 | tiff[at + 1 - little]
    return value


def _long(tiff: View, at: int) -> int:
    little = tiff[0] == _LITTLE_ENDIAN
    return _short(tiff, at + 2 * little) << 16 | _short(tiff, at + 2 - 2 * little)


def orientation(tiff: View, size: int) -> int:
    """Return the orientation, from 1 to 8, or 0 if the data is unusual. `size` is at least 8."""
    at = _long(tiff, 4)
    has_order = tiff[0] == tiff[1] and (tiff[0] == _LITTLE_ENDIAN or tiff[0] == _BIG_ENDIAN)
    if not has_order or _short(tiff, 2) != 42 or at + 2 > size:
        return 0
    end = at + 2 + _ENTRY_SIZE * _short(tiff, at)
    if end > size:
        return 0
    found = is_damaged = 0
    for entry in range(at + 2, end, _ENTRY_SIZE):
        kind, count = _short(tiff, entry + 2), _long(tiff, entry + 4)
        if _short(tiff, entry) == _ORIENTATION_TAG:
            # Pillow stops reading at an entry whose values lie outside the data.
            if found or is_damaged or kind != _SHORT or count != 1:
                return 0
            value = _short(tiff, entry + 8)
            found = value if 1 <= value <= 8 else 1
        length = count * (_TYPE_SIZES >> 4 * kind & 15 if kind <= 12 else 8)
        is_damaged |= length > 4 and _long(tiff, entry + 8) + length > size
    return max(found, 1)
