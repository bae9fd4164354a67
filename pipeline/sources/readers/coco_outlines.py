"""Reads one `segmentation`, in any shape that labelling tools write, as polygons and runs."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.sources.readers.coco_file import FAR
from dalliance.pipeline.sources.readers.coco_json import whole_number

Polygon = list[float]
"""x, y, x, y and so on."""

_SHAPES = "a segmentation must be lists of x, y pairs, or run lengths"
NOT_COORDINATES = f"coordinates must be numbers below {FAR:g}"
_MOST_LETTERS = 7  # of one run length: 35 bits


def parts_of(segmentation: Any) -> tuple[list[Polygon], list[dict[str, Any]]]:
    """Return the polygons, which may have too few vertices, and the run-length encodings."""
    if not segmentation:
        return [], []
    if not isinstance(segmentation, list | dict):
        raise ValueError(_SHAPES)
    parts = [segmentation] if _is_one_part(segmentation) else [p for p in segmentation if p]
    encodings = [part for part in parts if isinstance(part, dict)]
    return [_polygon(part) for part in parts if not isinstance(part, dict)], encodings


def _is_one_part(segmentation: Any) -> bool:
    """Tell an encoding, a flat polygon or a list of points from a list of such parts."""
    if isinstance(segmentation, dict) or isinstance(segmentation[0], int | float | str):
        return True
    return all(_point(each) is not None for each in segmentation)


def _point(value: Any) -> list[Any] | None:
    """Read [x, y], OpenCV's [[x, y]], or {"x": x, "y": y}."""
    if isinstance(value, dict):
        return [value["x"], value["y"]] if "x" in value and "y" in value else None
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    is_pair = isinstance(value, list) and len(value) == 2 and not isinstance(value[0], list | dict)
    return value if is_pair else None


def _polygon(part: Any) -> Polygon:
    if not isinstance(part, list):
        raise ValueError(_SHAPES)
    if isinstance(part[0], list | dict):
        points = [_point(each) for each in part]
        if None in points:
            raise ValueError(_SHAPES)
        part = [number for point in points for number in point or ()]
    if len(part) % 2:
        raise ValueError(_SHAPES)
    return coordinates(part)


def coordinates(values: Sequence[Any]) -> list[float]:
    """Read numbers, which may be written as text."""
    try:
        numbers = [float(each) for each in values]
    except (TypeError, ValueError, OverflowError):
        raise ValueError(NOT_COORDINATES) from None
    if not all(abs(number) < FAR for number in numbers):
        raise ValueError(NOT_COORDINATES)
    return numbers


def run_lengths(encoding: dict[str, Any], size: tuple[int, int]) -> Array:
    """Return lengths that alternate between outside and inside, column by column."""
    for key in ("counts", "size"):
        if key not in encoding:
            raise ValueError(f"in its segmentation the key {key!r} is missing")
    counts, stated = encoding["counts"], encoding["size"]
    lengths = _decompressed(counts) if isinstance(counts, str) else _listed(counts)
    width, height = size
    if not isinstance(stated, list) or list(map(whole_number, stated)) != [height, width]:
        raise ValueError(
            f"its run lengths do not fit the picture's {width}x{height} pixels: their size is "
            f"{stated!r:.40}, where [height, width] is {[height, width]}"
        )
    pixels = min(width * height, 2**31 - 1)
    if len(lengths) and (lengths.min() < 0 or lengths.max() > pixels or lengths.sum() > pixels):
        raise ValueError(f"its run lengths do not fit the picture's {width}x{height} pixels")
    return lengths


def _listed(counts: Any) -> Array:
    try:
        return np.array(msgspec.convert(counts, list[int], strict=False), np.int64)
    except (msgspec.ValidationError, OverflowError):
        raise ValueError("its run lengths are damaged") from None


def _decompressed(text: str) -> Array:
    """Read COCO's text form: signed numbers in groups of 5 bits, each a letter counted from "0".

    A sixth bit says that the number goes on. From the fourth on, a number is the difference from
    the length two places before it.
    """
    if text.startswith("b'"):  # `str` of the bytes that pycocotools gives
        text = text[2:].removesuffix("'").replace("\\\\", "\\")
    letters = np.frombuffer(text.encode(errors="replace"), np.uint8) - np.uint8(ord("0"))
    if not len(letters):
        return np.empty(0, np.int64)
    if letters.max() >= 64 or letters[-1] >= 32 or not text.isascii():
        raise ValueError("its run lengths are damaged")
    last = (letters < 32).nonzero()[0]
    lengths = (letters[last].astype(np.int64) ^ 16) - 16  # the last letter has the sign
    longer = np.arange(len(last))
    for back in range(1, _MOST_LETTERS + 1):
        # Before the first letter comes the last one of all, which ends a number too.
        longer = longer[letters[last[longer] - back] >= 32]
        if not len(longer):
            break
        lengths[longer] = lengths[longer] * 32 + (letters[last[longer] - back] - 32)
    else:
        raise ValueError("its run lengths are damaged")
    lengths[1::2], lengths[2::2] = lengths[1::2].cumsum(), lengths[2::2].cumsum()
    return lengths


def inside_runs(lengths: Array) -> Array:
    """Return the start and length of each run of an object's pixels."""
    ends, inside = lengths.cumsum()[1::2], lengths[1::2]
    runs: Array = np.array([ends - inside, inside], np.int32).T
    return runs if inside.all() else runs[inside > 0]


def corners_of_runs(runs: Array, height: int) -> Polygon:
    """Return two points for each run, whose bounds are the object's."""
    (left, top), (right, bottom) = (np.divmod(at, height) for at in (runs[:, 0], runs.sum(1) - 1))
    wraps = left != right
    corners = left, np.where(wraps, 0, top), right + 1, np.where(wraps, height, bottom + 1)
    points: Polygon = np.stack(corners, axis=1).ravel().tolist()
    return points
