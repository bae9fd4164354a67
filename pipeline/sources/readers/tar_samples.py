"""Groups the files of a tar archive into samples, by their names."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from dalliance.kernels.system import decode_path
from dalliance.pipeline.sources.readers.tar import NO_DATA, Doubt, Entry

# The webdataset package keeps a shard's own data under names such as __meta__/.
_METADATA = re.compile(rb"(\./)?(__[^/]*__(/|$)|__meta__\.)")

Span: TypeAlias = tuple[int, int]
"""The offset and the size of a file's data."""
_Files: TypeAlias = dict[bytes, Span]
"""A sample's files by their extensions, in the archive's order."""


class TarSample(NamedTuple):
    key: bytes
    """The path without the extension, which its files share."""
    spans: list[Span | None]
    """Its file for each output."""


class Grouping:
    """Finds samples that have a file for each of `ext`, such as ("jpg;png", "cls")."""

    def __init__(
        self, ext: Sequence[str], case_sensitive: bool, dotted_keys: bool | None, doubt: Doubt
    ):
        self._case_sensitive, self._dotted_keys, self._doubt = case_sensitive, dotted_keys, doubt
        self._choices = [self._folded(os.fsencode(each)).split(b";") for each in ext]
        self._outputs: dict[bytes, list[int]] = {}
        for output, extensions in enumerate(self._choices):
            for extension in extensions:
                self._outputs.setdefault(extension, []).append(output)
        self._endings = tuple(sorted((b"." + each for each in self._outputs), key=len)[::-1])
        self.extensions: set[bytes] = set()
        """Some of the extensions that were met, for messages."""

    def _folded(self, extension: bytes) -> bytes:
        return extension if self._case_sensitive else extension.lower()

    def _ending(self, name: bytes) -> int:
        """Return the place of the dot before the longest of `ext` that ends a name, or -1."""
        folded = self._folded(name)
        return next((len(name) - len(end) for end in self._endings if folded.endswith(end)), -1)

    def _runs(self, entries: Iterable[Entry]) -> Iterator[tuple[bytes, _Files]]:
        """Give each run of files that share a key and differ in their extensions."""
        key, files = b"", _Files()
        for name, offset, size in entries:
            start = name.rfind(b"/") + 1
            dot = name.find(b".", start)
            if dot <= start or (b"__" in name and _METADATA.match(name)):
                continue
            if self._dotted_keys and (dot := self._ending(name)) < start:
                continue
            extension = name[dot + 1 :]
            if name[:dot] != key or extension in files:
                if files:
                    yield key, files
                key, files = name[:dot], {}
            files[extension] = offset, size
        if files:
            yield key, files

    def _groups(self, archive: str, entries: Iterable[Entry]) -> list[tuple[bytes, _Files]]:
        """Join the runs that share a key, as long as no extension would repeat."""
        groups, latest = [], dict[bytes, _Files]()
        for key, files in self._runs(entries):
            plain = key.removeprefix(b"./")
            if earlier := latest.get(plain):
                if earlier.keys().isdisjoint(files):
                    earlier |= files
                    continue
                repeated = decode_path(key + b"." + min(earlier.keys() & files.keys()))
                self._doubt(
                    "repeated",
                    f"{archive} has {repeated} more than once. Each repeat starts another sample, "
                    "and replaces nothing; pack the archive anew with a name for each sample",
                )
            latest[plain] = files
            groups.append((key, files))
        return groups

    def _spans(self, archive: str, key: bytes, files: _Files) -> list[Span | None]:
        spans: list[Span | None] = [None] * len(self._choices)
        for extension, span in files.items():
            for output in self._outputs.get(self._folded(extension), ()):
                if span[0] != NO_DATA:
                    spans[output] = spans[output] or span
                    continue
                self._doubt(
                    "no data",
                    f"{archive}: {decode_path(key + b'.' + extension)} counts as missing, since it "
                    "is a sparse file or a link that leads out of the archive; pack the archive "
                    "with tar --dereference, and without --sparse",
                )
        return spans

    def _dotted(self, archive: str, key: bytes, files: _Files) -> list[TarSample]:
        """Return the samples that other files make if their keys have dots, as in b.v2.jpg."""
        groups: dict[bytes, _Files] = {}
        for extension, span in files.items():
            if (
                self._folded(extension) not in self._outputs
                and (dot := self._ending(extension)) > 0
            ):
                groups.setdefault(key + b"." + extension[:dot], {})[extension[dot + 1 :]] = span
        return [TarSample(name, self._spans(archive, name, each)) for name, each in groups.items()]

    def samples(self, archive: str, entries: Iterable[Entry]) -> Iterator[TarSample]:
        """Give the samples in the order of their first files."""
        for key, files in self._groups(archive, entries):
            if len(self.extensions) < 20:
                self.extensions.update(files)
            sample = TarSample(key, self._spans(archive, key, files))
            if None in sample.spans or len(files) > len(sample.spans):
                yield from self._reconsidered(archive, sample, files)
            else:
                yield sample

    def _reconsidered(self, archive: str, sample: TarSample, files: _Files) -> list[TarSample]:
        """Look for what the user may have meant among a sample's other files."""
        key, spans = sample
        missing = [output for output, span in enumerate(spans) if span is None]
        lacking = {choice.lower() for output in missing for choice in self._choices[output]}
        for extension in files if lacking and self._case_sensitive else ():
            if extension not in self._outputs and extension.lower() in lacking:
                self._doubt(
                    "case",
                    f"{archive}: {decode_path(key + b'.' + extension)} is not read, since the case "
                    "of its extension is not that of ext; give case_sensitive_extensions=False",
                )
        dotted = self._dotted(archive, key, files) if self._dotted_keys is None else []
        # One file alone, such as a.seg.png, may as well be a part of the sample a.
        whole = [len(spans) > 1 and all(each.spans) for each in dotted]
        if dotted and all(whole) and not any(spans):
            return dotted
        for each, is_whole in zip(dotted, whole, strict=True):
            if is_whole or any(each.spans[output] for output in missing):
                self._doubt(
                    "dots",
                    f"{archive}: the files {decode_path(each.key)}.* are not read, since an "
                    "extension starts at a name's first dot. Give dotted_keys=True if they are a "
                    f"sample, or dotted_keys=False if they belong to {decode_path(key)}",
                )
        return [sample]
