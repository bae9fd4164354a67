"""The reader of data sets in YOLO's layout: a text file of objects for each picture."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from dalliance.kernels.system import with_slashes
from dalliance.pipeline.operators.arguments import PathArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import warn_user
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.roles import LABELS, Boxes, BoxFormat, Keypoints
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.readers.coco_annotations import Ragged
from dalliance.pipeline.sources.readers.file import IMAGE_FILTERS
from dalliance.pipeline.sources.readers.file_access import Paths
from dalliance.pipeline.sources.readers.file_list import read_list
from dalliance.pipeline.sources.readers.file_listing import name_filter, walk
from dalliance.pipeline.sources.readers.stored import WholeFileReader
from dalliance.pipeline.sources.readers.yolo_labels import YoloLabels
from dalliance.pipeline.sources.storage.files import (
    for_each,
    names_under,
    read_bytes,
    require_folder,
)
from dalliance.pipeline.sources.storage.urls import Url, join, parent

_CLASS_NAMES = "classes.txt"  # which LabelImg writes among the label files
_LABELS_AT_ONCE = 64  # requests


class YoloReader(WholeFileReader, kind="readers.yolo"):
    """Read pictures with their label files in YOLO's format.

    The outputs are each file's bytes, its float32 boxes of shape (count, 4) and their int32 labels;
    then the polygons and vertices, or the keypoints, if they are asked for. Coordinates are
    relative, from 0 to 1. Boxes, labels and keypoints are marked, so that geometric operators move
    them with the image. A row of a label file is a class and a box, or a class and a polygon, whose
    box is the one around it. A picture without a label file, or with an empty one, has no objects.

    Args:
        file_root: A folder of pictures, such as images/train, which is searched to any depth. With
            `file_list`, what its paths are relative to.
        file_list: A text file with a picture's path on each line. Without `file_root`, the paths
            are relative to its folder.
        label_root: A folder that holds the label files as `file_root` holds the pictures. By
            default the last folder named images in a picture's path becomes labels. If no picture
            has a label file there, they are looked for beside the pictures.
        format: That of the boxes given: "cxcywh" as in the files, "ltrb" or "xywh".
        polygon_masks: Give int32 rows of (box, first vertex, past-the-last vertex), and float32
            rows of (x, y). Objects that are stored as boxes have no polygons.
        kpt_shape: For poses, the number of keypoints after each box, and 2 or 3 numbers for each.
            They are given as float32 (count, keypoints, 3), of x, y and visibility.
        flip_idx: For each keypoint, the one that takes its place in a mirror, as in the data set's
            YAML file. Without it, a flip swaps no points.
        num_classes: Refuse classes from this number on.
        skip_empty: Leave out pictures that have no objects.
        file_list_encoding: The encoding of `file_list`, such as "utf-16" or "cp1252".
        random_shuffle: Take the pictures in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
    """

    file_root: PathArg = None
    file_list: PathArg = None
    label_root: PathArg = None
    format: BoxFormat = "cxcywh"
    polygon_masks: bool = False
    kpt_shape: tuple[int, int] | None = arg(None, min=1)
    flip_idx: tuple[int, ...] | None = arg(None, min=0)
    num_classes: int | None = arg(None, min=1)
    skip_empty: bool = False
    file_list_encoding: str = "utf-8"

    free_arguments = frozenset(["num_classes", "file_list_encoding"])
    result_form = ResultForm("tuple")

    def validate(self) -> None:
        super().validate()
        if self.kpt_shape and self.kpt_shape[1] not in (2, 3):
            raise ValueError(f"kpt_shape must be (keypoints, 2 or 3), not {self.kpt_shape}")
        if self.kpt_shape and self.polygon_masks:
            raise ValueError("give kpt_shape or polygon_masks, not both")
        self._keypoints = self._keypoint_role()
        if (self.file_list or self.file_root or "").endswith((".yaml", ".yml")):
            raise ValueError(
                "a data set's YAML file is not read; give the folder that it names under train or "
                "val as file_root, or the list as file_list"
            )
        for name, folder in ("file_root", self.file_root), ("label_root", self.label_root):
            require_folder(name, folder)
        self.paths = self._pictures()
        self._tables = self._read(*self._label_files()).tables(self.format)
        if self.skip_empty:
            (kept,) = self._tables[0].counts.nonzero()
            if not len(kept):
                raise ValueError(f"{self.file_list or self.file_root} has no pictures with objects")
            self.paths = self.paths.subset(kept.tolist())
            self._tables = [Ragged(table.rows, table.counts[kept]) for table in self._tables]

    def _keypoint_role(self) -> Keypoints | None:
        if not self.kpt_shape:
            if self.flip_idx:
                raise ValueError("flip_idx belongs to keypoints; give kpt_shape too")
            return None
        points = list(range(self.kpt_shape[0]))
        partners = self.flip_idx or points
        if sorted(partners) != points or [partners[each] for each in partners] != points:
            raise ValueError(
                f"flip_idx must list each of the {len(points)} keypoints once, and swap them in "
                f"pairs, not {self.flip_idx}"
            )
        pairs = tuple((point, other) for point, other in enumerate(partners) if point < other)
        return Keypoints(relative=True, flip_pairs=pairs, per_box=True)

    def _pictures(self) -> Paths:
        if self.file_list is not None:
            root = parent(self.file_list) if self.file_root is None else self.file_root
            paths = read_list(self.file_list, root, self.file_list_encoding, self.storage_options)
        elif self.file_root:
            names = list(walk(self.file_root, "", name_filter(IMAGE_FILTERS, False)))
            folders = {part for name in names for part in with_slashes(name).split("/")[:-1][:2]}
            if all(any(each.startswith(split) for each in folders) for split in ("train", "val")):
                warn_user(
                    f"{self.file_root} holds the training and the validation pictures, and all are "
                    "read; for one part, give its own folder"
                )
            paths = Paths(names, self.file_root, {})
        else:
            raise ValueError("give file_root or file_list")
        if not len(paths):
            raise ValueError(f"{self.file_list or self.file_root} has no pictures")
        return paths

    def _label_files(self) -> tuple[Sequence[str], Sequence[bytes | None]]:
        """Return where each picture's label file is, or would be, and the remote ones' contents."""
        pictures = (self.paths[index] for index in range(self.size))
        beside = [
            _moved(path, lambda name: os.path.splitext(name)[0] + ".txt") for path in pictures
        ]
        if self.label_root:
            root = _absolute(self.paths.root)
            names = [os.path.relpath(_absolute(path), root) for path in beside]
            places = [[_moved(join(self.label_root, name), str) for name in names]]
        else:
            places = [[_moved(path, _in_labels_folder) for path in beside], beside]
        for place in places:
            files, contents = zip(
                *for_each(_looked_up, place, at_once=_LABELS_AT_ONCE), strict=True
            )
            if any(each is not None for each in contents) or any(map(os.path.lexists, files)):
                return files, contents
        raise FileNotFoundError(
            f"none of the {self.size} pictures has a label file: that of {self.paths[0]} would be "
            f"{places[0][0]}. Give their folder as label_root, or use fn.readers.file"
        )

    def _read(self, files: Sequence[str], contents: Sequence[bytes | None]) -> YoloLabels:
        labels = YoloLabels(self.num_classes, self.kpt_shape, self.polygon_masks)
        missing = [
            path
            for path, content in zip(files, contents, strict=True)
            if not labels.read(path, content)
        ]
        labels.warn()
        if missing and self.file_list is None:  # a list may name only a part of its folders
            _warn_of_misnamed(files, missing)
        return labels

    @property
    def output_count(self) -> int:
        return len(self._tables) + 1

    def fingerprint(self) -> str:
        labels = self._tables[1]
        content = self.paths.fingerprint().encode(), labels.rows.tobytes(), labels.counts.tobytes()
        return hashlib.sha256(b"".join(content)).hexdigest()

    def run(self, ctx: Context) -> list[Sample]:
        boxes, labels, *others = self._tables
        role = Boxes(self.format, relative=True, labelled=True, has_keypoints=bool(self.kpt_shape))
        return [
            self.read(ctx, ctx.index),
            boxes.sample(ctx, role),
            labels.sample(ctx, LABELS),
            *(table.sample(ctx, self._keypoints) for table in others),
        ]


def _absolute(path: str) -> str:
    return path.path or "/" if isinstance(path, Url) else os.path.abspath(path)


def _moved(path: str, change: Callable[[str], str]) -> str:
    """Change a local path, made absolute, or the path inside a URL."""
    changed = change(_absolute(path))
    return path.with_path(with_slashes(changed)) if isinstance(path, Url) else changed


def _in_labels_folder(path: str) -> str:
    """Turn the last folder named images into labels."""
    return re.sub(r"^(.*[/\\])images(?=[/\\])", r"\1labels", path, flags=re.DOTALL)


def _looked_up(path: str) -> tuple[str, bytes | None]:
    """Return a label file's name as it is spelled and, if it is remote and exists, its content.

    Windows finds a.TXT under the name a.txt, so data sets made there may hold either.
    """
    capitals = _moved(path, lambda name: name.removesuffix("txt") + "TXT")
    if not isinstance(path, Url):
        return capitals if not os.path.lexists(path) and os.path.lexists(capitals) else path, None
    for spelling in path, capitals:
        with suppress(FileNotFoundError):
            return spelling, read_bytes(spelling)
    return path, None


def _names_in(folder: str) -> list[str]:
    if not isinstance(folder, Url):
        return os.listdir(folder) if os.path.isdir(folder) else []
    with suppress(FileNotFoundError, PermissionError):  # a server need not list its folders
        return [name for name in names_under(folder) if "/" not in name]
    return []


def _warn_of_misnamed(files: Sequence[str], missing: Sequence[str]) -> None:
    """Warn of label files without a picture, in the folders where pictures lack theirs."""
    folders = sorted(set(map(parent, missing)))
    present = {
        join(folder, name)
        for folder in folders
        for name in _names_in(folder)
        if name.lower().endswith(".txt") and not name.startswith(".") and name != _CLASS_NAMES
    }
    wanted = set(map(os.path.normcase, files))
    if spare := [path for path in present if os.path.normcase(path) not in wanted]:
        warn_user(
            f"some label files belong to no picture ({len(spare)}, such as {min(spare)}), while "
            f"pictures that have none count as empty ({len(missing)}, such as the one for "
            f"{missing[0]}); name each label file as its picture, with .txt for the extension"
        )
