"""Parses the fields of a COCO file that the reader uses, and reads their loosely typed values."""

import codecs
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.sources.storage.files import read_bytes

BLOCK = 256
"""Annotations that are parsed at a time. More lists than this would wake the garbage collector."""
NO_BOX = [0.0] * 4
_Entry = TypeVar("_Entry")
_WHOLE_NUMBER = re.compile(r"\s*([-+]?\d{1,30})(\.0*)?\s*")


class Picture(msgspec.Struct, gc=False):
    id: int | float | str
    file_name: str
    width: Any = None
    height: Any = None


class Category(msgspec.Struct, gc=False):
    id: int | float | str | None
    name: Any = None
    keypoints: Any = None


class _Attributes(msgspec.Struct, gc=False):
    rotation: Any = None
    """CVAT's, in degrees. Its bbox is then the rectangle before it was turned."""


class _Annotation(msgspec.Struct, gc=False):
    image_id: int | float | str | None = None
    category_id: int | float | str | None = None
    bbox: Any = None
    iscrowd: int | float | str | bool | None = None
    attributes: _Attributes | list[Any] | str | float | bool | None = None


class _Outlined(msgspec.Struct, gc=False):
    segmentation: list[list[float]] | dict[str, Any] | None = None


class Document(msgspec.Struct, Generic[_Entry]):
    images: list[Picture]
    annotations: list[_Entry] | None = None
    categories: list[Category] | None = None


class Column:
    """A field of every annotation: its distinct values, and each annotation's place among them."""

    def __init__(self, length: int):
        self._places: dict[Any, int] = defaultdict(itertools.count().__next__)
        self.places = np.empty(length, np.int32)

    def fill(self, block: slice, values: list[Any]) -> None:
        self.places[block] = np.fromiter(map(self._places.__getitem__, values), np.int32)

    @property
    def values(self) -> list[Any]:
        return list(self._places)

    def value_of(self, annotation: int) -> Any:
        return self.values[self.places[annotation]]


class Annotations:
    """The annotations as columns. Each also stays JSON text, which is smaller than its objects."""

    def __init__(self, path: str, texts: list[msgspec.Raw]):
        self._path, self._texts = path, texts
        self.image_ids, self.category_ids, self.crowds, self.rotations = (
            Column(len(texts)) for _ in range(4)
        )
        self.boxes = np.full((len(texts), 4), np.nan)
        """Zeros where there is no bbox, and NaN where it is not plainly four numbers."""
        for start in range(0, len(texts), BLOCK):
            self._fill(slice(start, start + BLOCK))

    def __len__(self) -> int:
        return len(self._texts)

    def _fill(self, block: slice) -> None:
        try:
            entries = _ANNOTATIONS.decode(_array(self._texts[block]))
        except ValueError:
            entries = [self._parsed(at, _Annotation) for at in range(len(self))[block]]
        self.image_ids.fill(block, [each.image_id for each in entries])
        self.category_ids.fill(block, [each.category_id for each in entries])
        self.crowds.fill(block, [each.iscrowd for each in entries])
        self.rotations.fill(
            block, [_rotation(each.attributes) if each.attributes else 0 for each in entries]
        )
        boxes = [each.bbox or NO_BOX for each in entries]
        with suppress(TypeError, ValueError, OverflowError):
            if set(map(type, boxes)) == {list} and set(map(len, boxes)) == {4}:
                numbers = np.fromiter(itertools.chain.from_iterable(boxes), np.float64)
                self.boxes[block] = numbers.reshape(-1, 4)

    def _parsed(self, annotation: int, kind: type[_Entry]) -> _Entry:
        try:
            return msgspec.json.decode(self._texts[annotation], type=kind)
        except ValueError as error:
            raise ValueError(
                f"{self._path}: annotations[{annotation}] is not in COCO's format: {error}"
            ) from None

    def field(self, annotation: int, name: str) -> Any:
        return self._parsed(annotation, dict[str, Any]).get(name)

    def values(self, annotations: Array, name: str) -> Iterator[Any]:
        """Yield one field of some annotations, or None where it is absent."""
        entry = msgspec.defstruct("Entry", [(name, Any, None)], gc=False)
        for annotation in annotations.tolist():
            yield getattr(self._parsed(annotation, entry), name)

    def segmentations(self, annotations: list[int]) -> tuple[list[Any], bool]:
        """Return some segmentations, and whether each that is a list holds lists of floats."""
        try:
            entries = _OUTLINED.decode(_array([self._texts[each] for each in annotations]))
        except ValueError:
            return [self.field(each, "segmentation") for each in annotations], False
        return [each.segmentation for each in entries], True


_ANNOTATIONS = msgspec.json.Decoder(list[_Annotation])
_OUTLINED = msgspec.json.Decoder(list[_Outlined])


def _array(texts: list[msgspec.Raw]) -> bytes:
    return b"[%b]" % b",".join(texts)


def _rotation(attributes: Any) -> float:
    degrees = attributes.rotation if isinstance(attributes, _Attributes) else None
    return degrees if isinstance(degrees, int | float) else 0


def load_document(path: str) -> Document[msgspec.Raw]:
    data = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    try:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(data, type=Document[msgspec.Raw])
        # pycocotools uses the json module, which also takes NaN, and names an error's line.
        document = msgspec.convert(json.loads(data), Document[Any])
        texts = [msgspec.Raw(msgspec.json.encode(each)) for each in document.annotations or ()]
        return Document(document.images, texts, document.categories)
    except msgspec.ValidationError as error:
        raise ValueError(f"{path} is not in COCO's format: {error}") from None
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text ({error}); save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None


def whole_number(value: Any) -> int | None:
    """Return 7 for 7, 7.0, "7" and "7.0", and None for what is no whole number."""
    if isinstance(value, str):
        match = _WHOLE_NUMBER.fullmatch(value)
        return int(match[1]) if match else None
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return int(value)
    return None


def places_of(wanted: Sequence[Any], ids: Sequence[Any]) -> Array:
    """Return the place of each wanted id among distinct ids, or -1.

    An id that is not there as it is written matches the same number in another spelling, if only
    one of the ids is that number.
    """
    exact = {each: place for place, each in enumerate(ids)}
    places = np.array([exact.get(each, -1) for each in wanted], np.int64)
    if not (missed := np.flatnonzero(places < 0).tolist()):
        return places
    numbers: dict[int | None, int] = {None: -1}
    for place, number in enumerate(map(whole_number, ids)):
        numbers[number] = -1 if number in numbers else place
    for at in missed:
        places[at] = numbers.get(whole_number(wanted[at]), -1)
    return places
