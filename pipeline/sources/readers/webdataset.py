"""`readers.webdataset`: samples made of the files in tar archives that share a name."""

from __future__ import annotations

import functools
import hashlib
import os
import re
from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.expr import U8
from dalliance.pipeline.operators.arguments import DTypeArg, static_value
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.base import Reader
from dalliance.pipeline.sources.readers.file_access import Paths, read_file
from dalliance.pipeline.sources.readers.label_text import parsed_label
from dalliance.pipeline.sources.readers.tar import Member, samples_in_archive, samples_in_index

_RANGE = re.compile(r"\{(\d{1,9})\.\.(\d{1,9})\}")
_MAX_RANGE = 1_000_000


class WebdatasetReader(Reader, kind="readers.webdataset"):
    """Read WebDataset shards: tar archives in which neighbouring files of one name are a sample.

    There is an output for each of `ext`, which holds that file's bytes. Samples are shuffled and
    sharded one by one over all archives, so these must be local and not compressed. Hidden files,
    links and folders are left out.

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

    free_arguments = frozenset(["paths", "index_paths"])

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

    def _folded(self, extension: bytes) -> bytes:
        return extension if self.case_sensitive_extensions else extension.lower()

    def _list_samples(self, archives: list[str], indexes: list[str]) -> None:
        wanted = [set(self._folded(os.fsencode(each)).split(b";")) for each in self.ext]
        spans, counts, seen = array("q"), [0] * len(archives), set[bytes]()

        def keys() -> Iterator[bytes]:
            for number, archive in enumerate(archives):
                for sample in _samples(archive, indexes[number] if indexes else None):
                    files = [(self._folded(each.extension), each) for each in sample]
                    found = [next((m for e, m in files if e in each), None) for each in wanted]
                    if len(seen) < 20:
                        seen.update(each.extension for each in sample)
                    if None in found and self._missing != "empty":
                        if self._missing == "skip":
                            continue
                        raise ValueError(
                            f"{archive}: the sample {os.fsdecode(sample[0].key)} has no file with "
                            f"the extension {self.ext[found.index(None)]}"
                        )
                    for member in found:
                        spans.extend(member[2:] if member else (0, 0))
                    counts[number] += 1
                    yield sample[0].key

        self._keys = Paths(keys())
        self._spans = np.frombuffer(spans, np.int64).reshape(-1, len(wanted), 2)
        """The offset and the size of each sample's file for each output."""
        self._ends = np.cumsum(counts)
        if not self._spans.any():
            raise ValueError(
                f"no sample has the files {list(self.ext)}; the archives' extensions are "
                f"{sorted(map(os.fsdecode, seen))}"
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

    def fingerprint(self) -> str:
        names = self._archives.fingerprint().encode()
        return hashlib.sha256(names + self._spans.astype("<i8").tobytes()).hexdigest()

    @functools.cached_property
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


def _samples(archive: str, index: str | None) -> Iterator[list[Member]]:
    return samples_in_archive(archive) if index is None else samples_in_index(index, archive)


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
