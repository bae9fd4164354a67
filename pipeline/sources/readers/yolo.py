"""The reader of data sets in YOLO's layout: a text file of objects for each picture."""

import hashlib
import os
from collections.abc import Sequence

from dalliance.pipeline.operators.arguments import PathArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import warn_user
from dalliance.pipeline.operators.roles import LABELS, Boxes, BoxFormat, Keypoints
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.base import Reader
from dalliance.pipeline.sources.readers.coco_annotations import Ragged
from dalliance.pipeline.sources.readers.file import IMAGE_FILTERS
from dalliance.pipeline.sources.readers.file_access import Paths, read_file
from dalliance.pipeline.sources.readers.file_list import read_list
from dalliance.pipeline.sources.readers.file_listing import name_filter, walk
from dalliance.pipeline.sources.readers.yolo_labels import YoloLabels

_CLASS_NAMES = "classes.txt"  # which LabelImg writes among the label files


class YoloReader(Reader, kind="readers.yolo"):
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
            if folder and not os.path.isdir(folder):
                kind = NotADirectoryError if os.path.exists(folder) else FileNotFoundError
                raise kind(f"{name} must be a folder, and there is none at {folder}")
        self.paths = self._pictures()
        self._tables = self._read(self._label_files()).tables(self.format)
        if self.skip_empty:
            (kept,) = self._tables[0].counts.nonzero()
            if not len(kept):
                raise ValueError(f"{self.file_list or self.file_root} has no pictures with objects")
            self.paths = Paths(map(self.paths.absolute, kept.tolist()))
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
            root = os.path.dirname(self.file_list) if self.file_root is None else self.file_root
            paths = read_list(self.file_list, root, self.file_list_encoding)
        elif self.file_root:
            names = list(walk(self.file_root, "", name_filter(IMAGE_FILTERS, False)))
            folders = {part for name in names for part in name.split(os.sep)[:-1][:2]}
            if all(any(each.startswith(split) for each in folders) for split in ("train", "val")):
                warn_user(
                    f"{self.file_root} holds the training and the validation pictures, and all are "
                    "read; for one part, give its own folder"
                )
            paths = Paths(names, self.file_root)
        else:
            raise ValueError("give file_root or file_list")
        if not len(paths):
            raise ValueError(f"{self.file_list or self.file_root} has no pictures")
        return paths

    def _label_files(self) -> list[str]:
        """Return where each picture's label file is, or would be."""
        pictures = (os.path.abspath(self.paths[index]) for index in range(self.size))
        beside = [os.path.splitext(path)[0] + ".txt" for path in pictures]
        if self.label_root:
            root = os.path.abspath(self.paths.root)
            names = [os.path.relpath(path, root) for path in beside]
            places = [[os.path.abspath(os.path.join(self.label_root, name)) for name in names]]
        else:
            images, labels = (f"{os.sep}{name}{os.sep}" for name in ("images", "labels"))
            places = [[labels.join(path.rsplit(images, 1)) for path in beside], beside]
        for place in places:
            files = list(map(_as_spelled, place))
            if any(map(os.path.lexists, files)):
                return files
        raise FileNotFoundError(
            f"none of the {self.size} pictures has a label file: that of {self.paths[0]} would be "
            f"{places[0][0]}. Give their folder as label_root, or use fn.readers.file"
        )

    def _read(self, files: Sequence[str]) -> YoloLabels:
        labels = YoloLabels(self.num_classes, self.kpt_shape, self.polygon_masks)
        missing = [path for path in files if not labels.read(path)]
        labels.warn()
        if missing and self.file_list is None:  # a list may name only a part of its folders
            _warn_of_misnamed(files, missing)
        return labels

    @property
    def output_count(self) -> int:
        return len(self._tables) + 1

    @property
    def size(self) -> int:
        return len(self.paths)

    def describe(self, index: int) -> str:
        return self.paths[index]

    def item_path(self, index: int) -> str:
        return self.paths[index]

    def fingerprint(self) -> str:
        labels = self._tables[1]
        content = self.paths.fingerprint().encode(), labels.rows.tobytes(), labels.counts.tobytes()
        return hashlib.sha256(b"".join(content)).hexdigest()

    def run(self, ctx: Context) -> list[Sample]:
        boxes, labels, *others = self._tables
        role = Boxes(self.format, relative=True, labelled=True, has_keypoints=bool(self.kpt_shape))
        return [
            read_file(ctx, self.paths, ctx.index),
            boxes.sample(ctx, role),
            labels.sample(ctx, LABELS),
            *(table.sample(ctx, self._keypoints) for table in others),
        ]


def _as_spelled(path: str) -> str:
    """Windows finds a.TXT under the name a.txt, so data sets made there may hold either."""
    capitals = path.removesuffix("txt") + "TXT"
    return capitals if not os.path.lexists(path) and os.path.lexists(capitals) else path


def _warn_of_misnamed(files: Sequence[str], missing: Sequence[str]) -> None:
    """Warn of label files without a picture, in the folders where pictures lack theirs."""
    folders = sorted(filter(os.path.isdir, set(map(os.path.dirname, missing))))
    present = {
        os.path.join(folder, name)
        for folder in folders
        for name in os.listdir(folder)
        if name.lower().endswith(".txt") and not name.startswith(".") and name != _CLASS_NAMES
    }
    wanted = set(map(os.path.normcase, files))
    if spare := [path for path in present if os.path.normcase(path) not in wanted]:
        warn_user(
            f"some label files belong to no picture ({len(spare)}, such as {min(spare)}), while "
            f"pictures that have none count as empty ({len(missing)}, such as the one for "
            f"{missing[0]}); name each label file as its picture, with .txt for the extension"
        )
