"""Matches a COCO file's annotations with its pictures, and words what is wrong with an entry."""

import operator
import os
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.errors import own_frames
from dalliance.pipeline.sources.readers.coco_json import (
    Annotations,
    Picture,
    load_document,
    places_of,
    whole_number,
)
from dalliance.pipeline.sources.readers.coco_pictures import read_header
from dalliance.pipeline.sources.storage.files import open_file
from dalliance.pipeline.sources.storage.urls import join

FAR = 1e8  # pixels; five times this still fits the integers that draw polygons


class CocoFile:
    """Pictures are in the order of their ids. An annotation is known by its place in the file."""

    def __init__(self, path: str, root: str, options: Mapping[str, Any]):
        document = load_document(path)
        self.path, self.root, self._options = path, root, options
        self.annotations = Annotations(path, document.annotations or [])
        self.categories = document.categories or []
        self.pictures = _sorted(self._distinct(document.images))
        self.names = [self._local(picture.file_name) for picture in self.pictures]
        sides = [_side(side) for each in self.pictures for side in (each.width, each.height)]
        self.sizes = np.array(sides, np.int64).reshape(-1, 2)
        """Each picture's width and height. Both are 0 unless the file states both."""
        self.sizes[~self.sizes.all(axis=1)] = 0
        self._measured: dict[int, tuple[int, int]] = {}
        self.owners = self._owners()
        """Each annotation's picture, or -1."""

    def _distinct(self, pictures: list[Picture]) -> list[Picture]:
        by_id: dict[Any, Picture] = {}
        repeated = []
        for picture in pictures:
            first = by_id.setdefault(picture.id, picture)
            if first is picture:
                continue
            if first != picture:
                raise ValueError(
                    f"{self.path}: two pictures have the id {picture.id!r}, {_described(first)} "
                    f"and {_described(picture)}, so their annotations cannot be told apart; give "
                    "each picture an id of its own"
                )
            repeated.append(f"{picture.file_name} (id {picture.id!r})")
        if repeated:
            self._warn(repeated[0], len(repeated), "is listed again, and read once; list it once")
        return list(by_id.values())

    def _local(self, name: str) -> str:
        """Read Windows' separators, unless a file is so named, as some unpacked archives' are."""
        if "\\" in name and not os.path.exists(join(self.root, name)):
            return name.replace("\\", "/")
        return name

    def _owners(self) -> Array:
        wanted = self.annotations.image_ids
        owners: Array = places_of(wanted.values, [each.id for each in self.pictures])[wanted.places]
        orphans = np.flatnonzero(owners < 0).tolist()
        if orphans:
            reason = f"no picture has the id {wanted.value_of(orphans[0])!r}"
            if len(orphans) == len(owners):
                raise ValueError(f"{self.path} has annotations for none of its pictures: {reason}")
            subject = f"an annotation ({self._address(orphans[0])})"
            self._warn(subject, len(orphans), f"is left out, as {reason}; mend its image_id")
        return owners

    def chosen(self, names: Sequence[str] | None) -> Array:
        """Return the places of the pictures that have these file names, or of all."""
        if names is None and len(set(self.names)) == len(self.names):
            return np.arange(len(self.names))
        by_name = defaultdict(list)
        for place, name in enumerate(self.names):
            by_name[name].append(place)
        groups = list(by_name.values()) if names is None else []
        for name in names or ():
            if not (group := by_name.get(self._local(os.fspath(name)))):
                raise ValueError(f"images names {name}, which {self.path} does not list")
            groups.append(group)
        if shared := [group for group in groups if len(group) > 1]:
            ids = " and ".join(repr(self.pictures[place].id) for place in shared[0][:2])
            self._warn(
                self.names[shared[0][0]],
                len(shared),
                f"has the ids {ids}, so it is read once for each, with only that id's "
                "annotations; to have them together, give them one id",
            )
        if names is None:
            return np.arange(len(self.names))
        return np.array([place for group in groups for place in group], np.int64)

    def annotations_of(self, pictures: Array) -> tuple[Array, Array]:
        """Return the annotations of each picture in turn, and for each its place in `pictures`."""
        order = self.owners.argsort(kind="stable")
        starts, ends = self.owners[order].searchsorted([pictures, pictures + 1])
        counts = ends - starts
        samples = np.arange(len(pictures)).repeat(counts)
        return order[np.arange(len(samples)) + (ends - counts.cumsum())[samples]], samples

    def size(self, picture: int) -> tuple[int, int]:
        """Return the width and height, from the picture itself if the file does not state them."""
        width, height = self.sizes[picture].tolist()
        if width:
            return width, height
        if picture not in self._measured:
            name = self.names[picture]
            header = None
            with suppress(OSError), open_file(join(self.root, name, self._options)) as stream:
                header = read_header(stream)
            if header is None:
                raise ValueError(
                    f"{self.path}: {name} needs a positive width and height, since the picture "
                    "itself cannot be read"
                )
            self._measured[picture] = header.upright_size
        return self._measured[picture]

    def fault(self, annotation: int, reason: object) -> ValueError:
        return ValueError(f"{self.path}: {self._named(annotation)} is faulty: {reason}")

    def warn(self, annotations: Array | Sequence[int], problem: str) -> None:
        """Give one warning for all the annotations that have a problem, if there are any."""
        if len(annotations):
            self._warn(self._named(annotations[0]), len(np.unique(annotations)), problem)

    def warn_of_merged_categories(self) -> None:
        names: dict[Any, Any] = {}
        merged = [
            each for each in self.categories if names.setdefault(each.id, each.name) != each.name
        ]
        if merged:
            self._warn(
                f"the category id {merged[0].id!r}",
                len(merged),
                f"stands for both {names[merged[0].id]!r} and {merged[0].name!r}, which get one "
                "label; give each category an id of its own",
            )

    def _warn(self, subject: str, count: int, problem: str) -> None:
        others = f" ({count - 1:,} more like it)" if count > 1 else ""
        warnings.warn(f"{self.path}: {subject} {problem}{others}", stacklevel=len(own_frames()) + 1)

    def _named(self, annotation: int) -> str:
        name = self.names[self.owners[annotation]]
        return f"an annotation of {name} ({self._address(annotation)})"

    def _address(self, annotation: int) -> str:
        number = self.annotations.field(annotation, "id")
        return ("" if number is None else f"id {number!r}, ") + f"annotations[{annotation}]"


def _described(picture: Picture) -> str:
    return f"{picture.file_name} ({picture.width}x{picture.height})"


def _sorted(pictures: list[Picture]) -> list[Picture]:
    """Sort by id. Ids that are all text are sorted as text: checkpoints depend on this order."""

    def key(picture: Picture) -> tuple[bool, Any]:
        number = whole_number(picture.id)
        value = picture.id if number is None else number
        return isinstance(value, str), value

    mixed = len({isinstance(picture.id, str) for picture in pictures}) > 1
    return sorted(pictures, key=key if mixed else operator.attrgetter("id"))


def _side(value: Any) -> int:
    """Return a width or height, or 0 for what tools write when they do not know it."""
    try:
        side = float(value)
    except (TypeError, ValueError, OverflowError):
        return 0
    return int(side) if 1 <= side < FAR else 0
