"""`readers.webdataset`: samples made of the files in tar archives that share a name."""

from __future__ import annotations

import hashlib
import re
import threading
from array import array
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.cached import cached_property
from dalliance.kernels.expr import U8
from dalliance.kernels.system import decode_path
from dalliance.pipeline.operators.arguments import DTypeArg, arg, static_value
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import BadSample, warn_user
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.base import Interleaving
from dalliance.pipeline.sources.readers.file_access import Paths
from dalliance.pipeline.sources.readers.label_text import parsed_label
from dalliance.pipeline.sources.readers.stored import RangeReader
from dalliance.pipeline.sources.readers.tar import (
    Entry,
    files_in_archive,
    files_in_bytes,
    files_in_index,
)
from dalliance.pipeline.sources.readers.tar_samples import Grouping, TarSample
from dalliance.pipeline.sources.storage.files import for_each
from dalliance.pipeline.sources.storage.read_ahead import Range

_MANY_ARCHIVES = 16


class _Listed(NamedTuple):
    """The samples of an archive that was listed when it was first needed."""

    keys: Paths
    spans: Array


class WebdatasetReader(RangeReader, kind="readers.webdataset"):
    """Read WebDataset shards: tar archives in which the files of one name are a sample.

    There is an output for each of `ext`, which holds that file's bytes. Samples are shuffled and
    sharded one by one over all archives, unless `samples_per_archive` is given. Archives must not
    be compressed. Hidden files, folders and `__meta__` entries are left out. A truncated or damaged
    archive is an error.

    Args:
        paths: The archives. A range of numbers such as "train-{0000..0146}.tar" is spelled out.
        ext: For each output, the extension of its file: all that follows the name's first dot.
            "jpg;png" takes whichever comes first.
        index_paths: For each archive, an index from DALI's wds2idx. Without them, the archives'
            headers are read when the graph is built.
        samples_per_archive: The number of samples in each archive: a list, or one number for all
            but the last. Archives are then read only when their turn comes, as a whole, and each
            rank reads its own. The samples of a missing or damaged one count as bad files.
        interleave: With `samples_per_archive`, how many archives all ranks together read side by
            side. It should be a multiple of the number of ranks.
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
    samples_per_archive: Any = None
    interleave: int = arg(8, min=1, max=1 << 20)

    free_arguments = frozenset(["paths", "index_paths", "dotted_keys", "samples_per_archive"])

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
        self._archives = Paths.given("paths", self.paths, "", self.storage_options)
        given = [] if self.index_paths is None else self.index_paths
        index_paths = Paths.given("index_paths", given, "", self.storage_options)
        archives = [self._archives[number] for number in range(len(self._archives))]
        indexes = [index_paths[number] for number in range(len(index_paths))]
        if indexes and len(indexes) != len(archives):
            raise ValueError(f"there are {len(archives)} paths but {len(indexes)} index_paths")
        self._doubts: set[str] = set()
        self._grouping = Grouping(
            self.ext, self.case_sensitive_extensions, self.dotted_keys, self._doubt
        )
        self._is_lazy = self.samples_per_archive is not None
        if not self._is_lazy:
            if self._archives.is_remote and not indexes and len(archives) >= _MANY_ARCHIVES:
                warn_user(
                    f"all {len(archives):,} archives are now downloaded to list their samples; to "
                    "start at once, give samples_per_archive"
                )
            self._keys, self._spans, counts = self._list_samples(archives, indexes)
            self._require_samples(self._spans)
        elif indexes:
            raise ValueError("give index_paths or samples_per_archive, not both")
        else:
            self._listed: dict[int, _Listed | str] = {}
            """By an archive's number, its samples or how it is damaged."""
            self._listing = threading.Lock()
            counts = self._declared_counts(archives)
        self._counts = np.array(counts, np.int64)
        self._ends = np.cumsum(self._counts)

    def _declared_counts(self, archives: list[str]) -> list[int]:
        counts = np.asarray(self.samples_per_archive)
        if counts.dtype.kind not in "iu" or counts.ndim > 1 or not counts.size or counts.min() < 1:
            raise ValueError("samples_per_archive must be a positive integer, or a list of them")
        if not archives or (counts.ndim and len(counts) != len(archives)):
            raise ValueError(
                f"there are {len(archives)} paths but {counts.size} numbers in samples_per_archive"
            )
        if counts.ndim:
            return list(counts.tolist())
        _, spans, last = self._list_samples(archives[-1:], [])
        self._require_samples(spans)
        return [counts.item()] * (len(archives) - 1) + last

    def _doubt(self, kind: str, message: str) -> None:
        """Warn of the first ambiguity of each kind, since a data set may have millions."""
        if kind not in self._doubts:
            self._doubts.add(kind)
            warn_user(message)

    def _files(self, archive: str, index: str | None) -> tuple[list[Entry], list[Entry]]:
        """Return an archive's files, and those that its index leaves out."""
        if index is None:
            return files_in_archive(archive, self._doubt), []
        return files_in_index(index, archive, self._doubt)

    def _samples(
        self, archive: str, index: str | None, listed: list[Entry], rest: list[Entry]
    ) -> Iterator[TarSample]:
        grouping = self._grouping
        for key, _ in (each for each in grouping.samples(archive, rest) if any(each.spans)):
            self._doubt(
                "index",
                f"{archive} has files after the last one in {index}, such as those of "
                f"{decode_path(key)}. They are not read; to read them, leave out index_paths",
            )
        return grouping.samples(archive, listed)

    def _check_partial(self, archive: str, sample: TarSample, before: TarSample | None) -> None:
        """Check a sample that lacks a file. `before` has its key in the previous archive."""
        name, lacking = decode_path(sample.key), self.ext[sample.spans.index(None)]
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

    def _list_samples(
        self, archives: list[str], indexes: list[str], files: list[Entry] | None = None
    ) -> tuple[Paths, Array, list[int]]:
        """Return the samples' keys, their files' offsets and sizes, and each archive's count.

        `files` are those of the only archive, if they are known.
        """
        spans, counts = array("q"), [0] * len(archives)
        given: Sequence[str | None] = indexes or [None] * len(archives)
        found = for_each(self._files, archives, given) if files is None else iter([(files, [])])

        def keys() -> Iterator[bytes]:
            partial: dict[bytes, TarSample] = {}
            for number, archive in enumerate(archives):
                before, partial = partial, {}
                for sample in self._samples(archive, given[number], *next(found)):
                    if None in sample.spans:
                        self._check_partial(archive, sample, before.get(sample.key))
                        partial[sample.key] = sample
                        if self._missing == "skip":
                            continue
                    for span in sample.spans:
                        spans.extend(span or (0, 0))
                    counts[number] += 1
                    yield sample.key

        return Paths(keys()), np.frombuffer(spans, np.int64).reshape(-1, len(self.ext), 2), counts

    def _require_samples(self, spans: Array) -> None:
        if not spans.any():
            raise ValueError(
                f"no sample has the files {list(self.ext)}; the archives' extensions are "
                f"{sorted(map(decode_path, self._grouping.extensions))}"
            )

    @property
    def output_count(self) -> int:
        return len(self.ext)

    @property
    def sample_files(self) -> Paths:
        return self._archives

    @property
    def size(self) -> int:
        return int(self._ends[-1])

    def _archive_of(self, indices: Any) -> Any:
        return self._ends.searchsorted(indices, "right")

    def _place(self, index: int) -> tuple[int, int]:
        """Return a sample's archive, and its place in that."""
        archive = int(self._archive_of(index))
        return archive, index - self._ends.item(archive) + self._counts.item(archive)

    def describe(self, index: int) -> str:
        archive, place = self._place(index)
        if not self._is_lazy:
            return f"{self._archives[archive]}:{self._keys[index]}"
        listed = self._listed.get(archive)
        key = listed.keys[place] if isinstance(listed, _Listed) else f"sample {place}"
        return f"{self._archives[archive]}:{key}"

    def interleaving(self) -> Interleaving | None:
        return Interleaving(self._counts, self.interleave) if self._is_lazy else None

    def ranges(self, indices: Array) -> list[Range]:
        archives = self._archive_of(indices).tolist()
        if self._is_lazy:
            return [(archive, 0, -1) for archive in dict.fromkeys(archives)]
        rows = zip(archives, self._spans[indices].tolist(), strict=True)
        return [(archive, offset, size) for archive, spans in rows for offset, size in spans]

    def fetched(self, file: int, offset: int = 0, length: int = -1) -> memoryview:
        if self._is_lazy and length >= 0:
            return super().fetched(file)[offset : offset + length]
        return super().fetched(file, offset, length)

    def _list_archive(self, number: int, content: memoryview | None) -> _Listed | str:
        path = self._archives[number]
        try:
            if content is None:
                files = files_in_archive(decode_path(self._archives.absolute(number)), self._doubt)
            else:
                files = files_in_bytes(path, content, self._doubt)
        except (OSError, ValueError) as error:
            return str(error)
        keys, spans, (count,) = self._list_samples([path], [], files)
        self._require_samples(spans)
        if count != self._counts[number]:
            raise ValueError(
                f"{path} has {count:,} samples, but samples_per_archive gives it "
                f"{self._counts[number]:,}; give a list with each archive's own number"
            )
        return _Listed(keys, spans)

    def _spans_of(self, index: int) -> Array:
        """Return a sample's offsets and sizes and then its archive, which is listed if need be."""
        archive, place = self._place(index)
        if archive not in self._listed:
            content = self.fetched(archive) if self._archives.is_remote else None
            with self._listing:
                if archive not in self._listed:
                    self._listed[archive] = self._list_archive(archive, content)
        listed = self._listed[archive]
        if isinstance(listed, str):
            raise BadSample(listed)
        return np.array([*listed.spans[place].flat, archive], np.int64)

    def item_path(self, index: int) -> str | None:
        if self._is_lazy:
            return None
        extension = re.split("[.;]", self.ext[0])[-1]
        return f"{self._archives[self._archive_of(index)]}/{self._keys[index]}.{extension}"

    def fingerprint(self) -> str:
        names = self._archives.fingerprint().encode()
        layout = self._counts if self._is_lazy else self._spans
        return hashlib.sha256(names + layout.astype("<i8").tobytes()).hexdigest()

    @cached_property
    def _archive_numbers(self) -> Array:
        return np.repeat(np.arange(len(self._counts), dtype=np.int32), self._counts)

    def run(self, ctx: Context) -> list[Sample]:
        if self._is_lazy:
            found = ctx.python(self._spans_of, ctx.index)
            archive = ctx.load(found, 2 * len(self.ext))
            spans = ctx.values(found.view(0, (len(self.ext), 2)))
        else:
            archive = ctx.load(ctx.row(self._archive_numbers, ctx.index))
            spans = ctx.values(ctx.row(self._spans, ctx.index))
        outputs = []
        for ext, dtype, (offset, size) in zip(self.ext, self._dtypes, spans, strict=True):
            data = self.read(ctx, archive, offset, size)
            if ext in self.label_ext:
                outputs.append(parsed_label(ctx, ext, data))
            elif size % dtype.itemsize:
                raise BadSample(f"its {ext} file is not a whole number of {dtype} values")
            else:
                outputs.append(data.view(0, (size // dtype.itemsize,), dtype=dtype))
        return outputs
