"""Reads the keypoints of a COCO file's objects, and which of them change places in a mirror."""

import json
import re
import warnings
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.sources.readers.coco_file import FAR, CocoFile

_LEFT = re.compile(r"left|(?<![a-z])l(?![a-z])")


def read_keypoints(file: CocoFile, annotations: Array) -> Array:
    """Return float32 (objects, points, 3). An object with fewer points gets invisible ones."""
    stated = max(map(len, _skeletons(file)), default=0)
    rows = np.zeros((len(annotations), 3 * stated), np.float32)
    for at, given in enumerate(file.annotations.values(annotations, "keypoints")):
        if (numbers := _numbers(given)) is None:
            raise file.fault(
                annotations[at],
                "its keypoints must be three numbers for each point, x, y and visibility, not "
                f"{json.dumps(given):.80}",
            )
        if len(numbers) > rows.shape[1]:
            if stated:
                raise file.fault(
                    annotations[at],
                    f"it has {len(numbers) // 3} keypoints, but no category names more than "
                    f"{stated}",
                )
            rows = np.pad(rows, ((0, 0), (0, len(numbers) - rows.shape[1])))
        rows[at, : len(numbers)] = numbers
    if not rows.shape[1]:
        raise ValueError(
            f"{file.path} has no keypoints; give a file such as person_keypoints_train2017.json"
        )
    return rows.reshape(len(rows), rows.shape[1] // 3, 3)


def _numbers(given: Any) -> Array | None:
    try:
        numbers = np.array(given or (), np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    is_rows = numbers.shape[1:] in ((), (3,)) and numbers.size % 3 == 0
    return numbers.ravel() if is_rows and (np.abs(numbers) < FAR).all() else None


def _skeletons(file: CocoFile) -> list[list[str]]:
    """Return the names of the points of each category that has some."""
    lists = (each.keypoints for each in file.categories if isinstance(each.keypoints, list))
    return [[str(name).lower() for name in names] for names in lists if names]


def read_flip_pairs(file: CocoFile) -> tuple[tuple[int, int], ...]:
    """Pair the points whose names differ by "left" and "right", or by "l" and "r" as a word."""
    found = set(map(_pairs, _skeletons(file)))
    if len(found) > 1:
        warnings.warn(
            f"{file.path}: the categories pair different keypoints as left and right, so a flip "
            "swaps none; give flip_pairs to fn.as_keypoints",
            stacklevel=2,
        )
    return found.pop() if len(found) == 1 else ()


def _pairs(names: list[str]) -> tuple[tuple[int, int], ...]:
    places = {name: at for at, name in enumerate(names)}
    pairs = []
    for name, at in places.items():
        other = _LEFT.sub(lambda side: "r" if side[0] == "l" else "right", name)
        if other != name and other in places:
            pairs.append((min(at, places[other]), max(at, places[other])))
    return tuple(sorted(pairs))
