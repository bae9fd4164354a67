"""`readers.webdataset`: samples made of the files in tar archives that share a name."""

from __future__ import annotations

import hashlib
import os
import re
from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.cached import cached_property
from dalliance.kernels.expr import U8
from dalliance.kernels.system import shown
from dalliance.pipeline.operators.arguments import DTypeArg, static_value
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import BadSample, warn_user
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.base import Reader
from dalliance.pipeline.sources.readers.file_access import Paths, read_file
from dalliance.pipeline.sources.readers.label_text import parsed_label
from dalliance.pipeline.sources.readers.tar import files_in_archive, files_in_index
from dalliance.pipeline.sources.readers.tar_samples import Grouping, TarSample

_RANGE = re.compile(r"\{(\d{1,9})\.\.(\d{1,9})\}")
_MAX_RANGE = 1_000_000


class WebdatasetReader(Reader, kind="readers.webdataset"):
    """Read WebDataset shards: tar archives in which the files of one name are a sample.

    There is an output for each of `ext`, which holds that file's bytes. Samples are shuffled and
    sharded one by one over all archives, so these must be local and not compressed. Hidden files,
    folders and `__meta__` entries are left out. A truncated or damaged archive is an error.

    Args:
        paths: The archives. A range of numbers such as "train-{0000..0146}.tar" is spelled out.
        ext: For each output, the extension of its file: all that follows the name's first dot.
            "jpg;png" takes whichever comes first.
        index_paths: For each archive, an index from DALI's wds2idx. Without them, the archives'
            headers are read when the graph is built.
        dtypes: For each output, the type to view its bytes as. The default is UINT8.
        label_ext: Those of `ext`, such as "cls", whose text is an integer. Their outputs are that
            number, as an int32 of shape (1,) like the labels of `readers.file`.
        missing_component_behavior: What a sample without one of the files does: "empty" (the
            default) gives no bytes, "skip" leaves the sample out, and "error" raises.
        case_sensitive_extensions: Whether `ext` tells upper from lower case.
        dotted_keys: True lets a sample's name have dots, so that b.v2.jpg is the "jpg" of b.v2.
            False makes it the "v2.jpg" of b. By default b.v2 is a sample if it has a file for each
            of several outputs and b has none, and a doubtful case gets a warning.
        random_shuffle: Take the samples in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
    """

    paths: Any
    ext: tuple[str, ...]
    index_paths: Any = None
    dtypes: Any = None
    label_ext: tuple[str, ...] = ()
    missing_component_behavior: str = ""
    case_sensitive_extensions: bool = True
    dotted_keys: bool | None = None

    free_arguments = frozenset(["paths", "index_paths", "dotted_keys"])

    def validate(self) -> None:
        super().validate()
        self._missing = self.missing_component_behavior.lower() or "empty"
        if self._missing not in ("empty", "skip", "error"):
            raise ValueError(
                'missing_component_behavior must be "empty", "skip" or "error", '
                f"not {self.missing_component_behavior!r}"
            )
        if not self.ext or not set(self.label_ext) <= set(self.ext):
            raise ValueError("ext must name an extension for each output, and all of label_ext")
        given = [U8] * len(self.ext) if self.dtypes is None else self.dtypes
        given = given if isinstance(given, list | tuple) else [given]
        self._dtypes = [static_value("dtypes", each, DTypeArg) or U8 for each in given]
        if len(self._dtypes) != len(self.ext):
            raise ValueError(f"dtypes must have one type for each of the {len(self.ext)} of ext")
        archives = _spelled_out("paths", self.paths)
        indexes = [] if self.index_paths is None else _spelled_out("index_paths", self.index_paths)
        if indexes and len(indexes) != len(archives):
            raise ValueError(f"there are {len(archives)} paths but {len(indexes)} index_paths")
        self._archives = Paths(archives)
        self._list_samples(archives, indexes)

    def _doubt(self, kind: str, message: str) -> None:
        """Warn of the first ambiguity of each kind, since a data set may have millions."""
        if kind not in self._doubts:
            self._doubts.add(kind)
            warn_user(message)

    def _samples(self, grouping: Grouping, archive: str, index: str | None) -> Iterator[TarSample]:
        if index is None:
            return grouping.samples(archive, files_in_archive(archive, self._doubt))
        listed, rest = files_in_index(index, archive, self._doubt)
        for key, _ in (each for each in grouping.samples(archive, rest) if any(each.spans)):
            self._doubt(
                "index",
                f"{archive} has files after the last one in {index}, such as those of "
                f"{shown(key)}. They are not read; to read them, leave out index_paths",
            )
        return grouping.samples(archive, listed)

    def _check_partial(self, archive: str, sample: TarSample, before: TarSample | None) -> None:
        """Check a sample that lacks a file. `before` has its key in the previous archive."""
        name, lacking = shown(sample.key), self.ext[sample.spans.index(None)]
        if self._missing == "error":
            raise ValueError(
                f"{archive}: the sample {name} has no file with the extension {lacking}"
            )
        if before is None or not any(before.spans) or not any(sample.spans):
            return
        if not any(
            ours and theirs for ours, theirs in zip(sample.spans, before.spans, strict=True)
        ):
            self._doubt(
                "split",
                f"{archive}: the sample {name} has no {lacking} file, and some of its files are in "
                "the previous archive; pack each sample's files into one archive",
            )

    def _list_samples(self, archives: list[str], indexes: list[str]) -> None:
        self._doubts: set[str] = set()
        grouping = Grouping(self.ext, self.case_sensitive_extensions, self.dotted_keys, self._doubt)
        spans, counts = array("q"), [0] * len(archives)

        def keys() -> Iterator[bytes]:
            partial: dict[bytes, TarSample] = {}
            for number, archive in enumerate(archives):
                before, partial = partial, {}
                for sample in self._samples(
                    grouping, archive, indexes[number] if indexes else None
                ):
                    if None in sample.spans:
                        self._check_partial(archive, sample, before.get(sample.key))
                        partial[sample.key] = sample
                        if self._missing == "skip":
                            continue
                    for span in sample.spans:
                        spans.extend(span or (0, 0))
                    counts[number] += 1
                    yield sample.key

        self._keys = Paths(keys())
        self._spans = np.frombuffer(spans, np.int64).reshape(-1, len(self.ext), 2)
        """The offset and the size of each sample's file for each output."""
        self._ends = np.cumsum(counts)
        if not self._spans.any():
            raise ValueError(
                f"no sample has the files {list(self.ext)}; the archives' extensions are "
                f"{sorted(map(shown, grouping.extensions))}"
            )

    @property
    def output_count(self) -> int:
        return len(self.ext)

    @property
    def size(self) -> int:
        return len(self._spans)

    def _archive_of(self, indices: Any) -> Any:
        return self._ends.searchsorted(indices, "right")

    def describe(self, index: int) -> str:
        return f"{self._archives[self._archive_of(index)]}:{self._keys[index]}"

    def item_path(self, index: int) -> str:
        extension = re.split("[.;]", self.ext[0])[-1]
        return f"{self._archives[self._archive_of(index)]}/{self._keys[index]}.{extension}"

    def fingerprint(self) -> str:
        names = self._archives.fingerprint().encode()
        return hashlib.sha256(names + self._spans.astype("<i8").tobytes()).hexdigest()

    @cached_property
    def _archive_numbers(self) -> Array:
        counts = np.diff(self._ends, prepend=0)
        return np.repeat(np.arange(len(counts), dtype=np.int32), counts)

    def run(self, ctx: Context) -> list[Sample]:
        archive, outputs = ctx.load(ctx.row(self._archive_numbers, ctx.index)), []
        spans = ctx.values(ctx.row(self._spans, ctx.index))
        for ext, dtype, (offset, size) in zip(self.ext, self._dtypes, spans, strict=True):
            data = read_file(ctx, self._archives, archive, offset, size)
            if ext in self.label_ext:
                outputs.append(parsed_label(ctx, ext, data))
            elif size % dtype.itemsize:
                raise BadSample(f"its {ext} file is not a whole number of {dtype} values")
            else:
                outputs.append(data.view(0, (size // dtype.itemsize,), dtype=dtype))
        return outputs


def _spelled_out(name: str, given: Any) -> list[str]:
    paths = Paths.given(name, given)
    return [path for index in range(len(paths)) for path in _expanded(paths[index])]


def _expanded(pattern: str) -> list[str]:
    match = _RANGE.search(pattern)
    if not match or os.path.exists(pattern):
        return [pattern]
    numbers = range(int(match[1]), int(match[2]) + 1)
    if not 0 < len(numbers) <= _MAX_RANGE:
        raise ValueError(f"the range in {pattern} must rise, by less than {_MAX_RANGE:,}")
    head, tails = pattern[: match.start()], _expanded(pattern[match.end() :])
    return [f"{head}{number:0{len(match[1])}}{tail}" for number in numbers for tail in tails]
