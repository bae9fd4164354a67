"""The reader of whole files with integer labels."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.arguments import PathArg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import warn_user
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.base import Classes
from dalliance.pipeline.sources.readers.file_access import Paths
from dalliance.pipeline.sources.readers.file_list import read_labelled_list
from dalliance.pipeline.sources.readers.file_listing import name_filter, scan_classes
from dalliance.pipeline.sources.readers.stored import WholeFileReader
from dalliance.pipeline.sources.storage.files import require_folder
from dalliance.pipeline.sources.storage.urls import parent

_EXTENSIONS = "jpg jpeg jfif mpo png bmp gif tif tiff pnm ppm pgm pbm jp2 webp avif"
IMAGE_FILTERS = tuple(f"*.{extension}" for extension in _EXTENSIONS.split())


class FileReader(WholeFileReader, kind="readers.file"):
    """Read files. The outputs are each file's bytes, and its label as an int32 of shape (1,).

    Args:
        file_root: A folder of class folders, which are labelled from 0 in sorted order and
            searched to any depth; or a folder of files, which all get label 0. Hidden files and
            folders are left out. With `file_list` or `files`, what their paths are relative to.
        file_list: A text or CSV file with a path and an integer label on each line. Without
            `file_root`, the paths are relative to its folder.
        files: A list of paths.
        labels: An integer for each of `files`; by default its index.
        file_filters: Glob patterns for the names of the files to find under `file_root`; by
            default the usual extensions of pictures.
        dir_filters: Glob patterns for the names of the class folders.
        case_sensitive_filter: Whether the patterns tell upper from lower case.
        file_list_encoding: The encoding of `file_list`, such as "utf-16" or "cp1252".
        pair_by_stem: True takes, for each item of the graph's other reader, the file with its stem:
            1_mask.png for 1.jpg. By default readers are paired by position, with a warning if
            their stems disagree. False pairs by position without the warning.
        random_shuffle: Take the files in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
    """

    file_root: PathArg = None
    file_list: PathArg = None
    files: Any = None
    labels: Any = None
    file_filters: tuple[str, ...] | None = None
    dir_filters: tuple[str, ...] | None = None
    case_sensitive_filter: bool = False
    file_list_encoding: str = "utf-8"
    pair_by_stem: bool | None = None

    free_arguments = frozenset(
        [
            "files",
            "labels",
            "file_filters",
            "dir_filters",
            "case_sensitive_filter",
            "file_list_encoding",
            "pair_by_stem",
        ]
    )
    result_form = ResultForm(2)

    def validate(self) -> None:
        super().validate()
        if self.files is not None and self.file_list is not None:
            raise ValueError("give files or file_list, not both")
        if self.labels is not None and self.files is None:
            raise ValueError("labels belong to files; give both")
        require_folder("file_root", self.file_root)
        self._class_names: tuple[str, ...] = ()
        if self.files is not None:
            self.paths, labels = self._given()
        elif self.file_list is not None:
            root = parent(self.file_list) if self.file_root is None else self.file_root
            self.paths, labels = read_labelled_list(
                self.file_list, root, self.file_list_encoding, self.storage_options
            )
        elif self.file_root:
            self.paths, labels = self._found()
        else:
            raise ValueError("give file_root, file_list or files")
        if not len(self.paths):
            raise ValueError(f"{self.file_list or 'files'} lists no files")
        self.labels = labels.reshape(-1, 1)

    def _given(self) -> tuple[Paths, Array]:
        paths = Paths.given("files", self.files, self.file_root or "", self.storage_options)
        labels = np.ravel(np.arange(len(paths)) if self.labels is None else self.labels)
        if len(labels) != len(paths):
            raise ValueError(f"there are {len(paths)} files but {len(labels)} labels")
        numbers = labels.astype(np.float64) if labels.dtype.kind in "biuf" else np.nan
        if not np.all((np.abs(numbers) < 2**31) & (np.floor(numbers) == numbers)):
            raise ValueError("labels must be 32-bit integers")
        return paths, labels.astype(np.int32)

    def _found(self) -> tuple[Paths, Array]:
        patterns = IMAGE_FILTERS if self.file_filters is None else self.file_filters
        wanted = name_filter(patterns, self.case_sensitive_filter)
        is_class = name_filter(self.dir_filters or ["*"], self.case_sensitive_filter)
        paths, labels, self._class_names, loose = scan_classes(self.file_root, wanted, is_class)
        if not len(paths):
            folders = f" in folders {' '.join(self.dir_filters)}" if self.dir_filters else ""
            raise ValueError(
                f"{self.file_root} has no files named {' '.join(patterns)}{folders}; "
                "for other names, give file_filters"
            )
        if loose and self.dir_filters is None:
            warn_user(
                f"{self.file_root} has class folders, so the files beside them are left out "
                f"({len(loose)}, such as {loose[0]}); move them into one, or give files="
            )
        return paths, labels

    def classes(self) -> Classes:
        return Classes(self._class_names, self.labels.flatten())

    def pairs_by_stem(self) -> bool | None:
        return self.pair_by_stem

    def select(self, indices: Sequence[int]) -> None:
        self.paths = self.paths.subset(indices)
        self.labels = self.labels[list(indices)]

    def fingerprint(self) -> str:
        return hashlib.sha256(self.paths.fingerprint().encode() + self.labels.tobytes()).hexdigest()

    def run(self, ctx: Context) -> tuple[Sample, Sample]:
        label = ctx.row(self.labels, ctx.index)
        if ctx.is_needed(0):
            return self.read(ctx, ctx.index), label
        return ctx.constant(np.empty(0, np.uint8)), label  # the decoders have it in their caches
