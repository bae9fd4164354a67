"""Lists the files in a tar archive, from its headers or from an index that DALI's wds2idx wrote.

`tarfile` would do, but takes several times as long, which matters for millions of files. It also
takes a damaged header, or a cut between two files, for the archive's end.
"""

import os
import posixpath
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from dalliance.kernels.system import decode_path
from dalliance.pipeline.sources.readers.text import text_lines
from dalliance.pipeline.sources.storage.files import ReadAt, file_size, random_access
from dalliance.pipeline.sources.storage.urls import Url

_BLOCK = 512
_ZEROS = bytes(_BLOCK)
_END_MARK = 2 * _BLOCK  # bytes of zeros that close an archive
_RECORD = 20 * _BLOCK  # GNU tar and Python pad an archive to a multiple of this
_LARGEST_RECORD = 1 << 24
_EXTENDED_LIMIT = 1 << 20  # bytes of a long name or of pax records
_NAME_FIELD = 100  # bytes
_LINK_LIMIT = 40  # links in a chain, as in Linux
_REGULAR = (b"0", b"\0", b"7")
_EXTENDED = (b"x", b"X", b"L", b"K")  # these describe the entry that follows them
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\x03\x04")
_INDEX_ENTRIES = {
    "v1.1": re.compile(rb"(\S+) (\d{1,18}) (\d{1,18})()(?: +|$)"),
    # A name may have spaces, but it ends in its extension.
    "v1.2": re.compile(rb"(.*?) (\d{1,18}) (\d{1,18}) (\1|.*?\.\1)(?: (?=.*? \d+ \d+ )|$)"),
}

NO_DATA = -1
"""The offset of a sparse file, or of a link that leads out of the archive."""
Entry: TypeAlias = tuple[bytes, int, int]
"""A file's path, and the offset and the size of its data."""
Doubt: TypeAlias = Callable[[str, str], None]
"""A callback that receives the kind of an ambiguity, and the warning about it."""


def _number(field: bytes) -> int:
    if field[0] == 0x80:  # GNU's form for 8 GiB and more
        return int.from_bytes(field[1:], "big")
    return int(field.partition(b"\0")[0].strip() or b"0", 8)


def _size(header: bytes) -> int:
    """Return the size of a sound header's data."""
    if len(header) < _BLOCK:
        raise ValueError
    # Adler-32's low half is 1 + the sum of the bytes, modulo 65521; the checksum counts as blanks.
    total = (zlib.adler32(header[:148] + b" " * 8 + header[156:]) & 0xFFFF) - 1
    size = _number(header[124:136])
    if (total - _number(header[148:156])) % 65521 or size < 0:
        raise ValueError
    return size


def _extension_records(kind: bytes, data: bytes) -> dict[bytes, bytes]:
    """Read pax records, or GNU's long name of a file or of a link's target."""
    if kind in b"LK":
        return {b"path" if kind == b"L" else b"linkpath": data.rstrip(b"\0")}
    records = {}
    while data:
        length = int(data.partition(b" ")[0])
        key, equals, value = data[: max(length, 0)].partition(b" ")[2].partition(b"=")
        if not equals or length > len(data) or not value.endswith(b"\n"):
            raise ValueError
        records[key], data = value[:-1], data[length:]
    return records


def _name(header: bytes, extended: dict[bytes, bytes]) -> bytes:
    if name := extended.get(b"path"):
        return name
    name = header[:_NAME_FIELD].partition(b"\0")[0]
    if header[345] and header[257:263] == b"ustar\0":
        return header[345:500].partition(b"\0")[0] + b"/" + name
    return name


class _Archive:
    def __init__(self, read: ReadAt, size: int, path: str, doubt: Doubt):
        self._read_at, self.end, self._path, self._doubt = read, size, path, doubt
        self.links: dict[int, bytes] = {}
        """By a link's place among the entries, the path that it leads to."""

    def _read(self, place: int, size: int = _BLOCK) -> bytes:
        return self._read_at(size, place)

    def entries(self, place: int = 0) -> list[Entry]:
        """List the files and links from the header at `place` on, through joined archives."""
        entries: list[Entry] = []
        gaps: list[tuple[int, int]] = []
        while True:
            start = self._read_to_zeros(place, entries)
            place = self._after_zeros(start)
            gaps.append((start, place))
            if place == self.end:
                self._check_gaps(gaps)
                return entries

    def _read_to_zeros(self, place: int, entries: list[Entry]) -> int:
        """Add entries as far as a block of zeros, and return that block's place."""
        extended: dict[bytes, bytes] = {}
        while (header := self._read(place)) != _ZEROS or extended:
            kind, data = header[156:157], place + _BLOCK
            try:
                size = _size(header)
                if kind in _EXTENDED and data + size <= self.end:
                    records = self._read(data, min(size, _EXTENDED_LIMIT))
                    extended |= _extension_records(kind, records)
                elif kind in _REGULAR and b"size" in extended:
                    size = abs(int(extended[b"size"]))
            except ValueError:
                raise ValueError(f"{self._path} {_fault(header, place)}") from None
            if kind in b"123456":  # links, devices and folders have no data, whatever their size
                size = 0
            elif kind == b"S":  # further blocks may continue an old GNU sparse file's map
                continued = header[482]
                while continued and data < self.end:
                    continued, data = any(self._read(data + 504, 1)), data + _BLOCK
            elif kind == b"M":
                raise ValueError(f"{self._path} continues another volume; pack each shard alone")
            place = data + size + -size % _BLOCK
            if place > self.end:
                raise ValueError(
                    f"{self._path} is truncated: it has {self.end:,} bytes of at least {place:,}"
                )
            if kind in _EXTENDED:
                continue
            name = _name(header, extended)
            if kind == b"S" or b"GNU.sparse.size" in extended or b"GNU.sparse.name" in extended:
                entries.append((extended.get(b"GNU.sparse.name", name), NO_DATA, 0))
            elif kind in _REGULAR:
                entries.append((name, data, size))
            elif kind in b"12":
                target = extended.get(b"linkpath") or header[157:257].partition(b"\0")[0]
                folder = posixpath.dirname(name) if kind == b"2" else b""  # 2 is a symbolic link
                self.links[len(entries)] = posixpath.join(folder, target)
                entries.append((name, NO_DATA, 0))
            extended = {}
        return place

    def _after_zeros(self, place: int) -> int:
        """Return the place of the next block that is not all zeros, or the file's end."""
        limit = place + _LARGEST_RECORD + _END_MARK
        while place <= limit and (data := self._read(place, 1 << 16)):
            if rest := len(data.lstrip(b"\0")):
                return place + (len(data) - rest) // _BLOCK * _BLOCK
            place += len(data)
        return place if place <= limit else self.end  # so long a gap is damage, whatever follows

    def _check_gaps(self, gaps: list[tuple[int, int]]) -> None:
        """Tell end marks and padding from zeros that a failed copy has left in place of files."""
        padded, origin = gaps[-1][1] - gaps[-1][0] > _END_MARK, 0
        for start, stop in gaps:
            length, total = stop - start, stop - origin
            within_record = length < _END_MARK + _RECORD
            if stop == self.end:
                if length <= _END_MARK or (within_record and not total % _RECORD):
                    return
                # `tar -b` pads to other records, of which large ones are as a rule a power of two.
                record = min(total & -total, _LARGEST_RECORD)
                plausible = within_record or length < _END_MARK + record
                reading = "taken for padding"
            else:
                ends_record = length >= _END_MARK and within_record and not total % _RECORD
                plausible = ends_record or (length == _END_MARK and not padded)
                reading = "taken for the end of one of several joined archives, which are all read"
            if not plausible:
                raise ValueError(
                    f"{self._path} is damaged at byte {start:,}: it has zeros in place of files. "
                    "Copy it again, or unpack it with tar --ignore-zeros and pack it anew"
                )
            self._doubt(
                "zeros",
                f"{self._path} has {length:,} bytes of zeros at byte {start:,}. They are "
                f"{reading}. A failed copy can look the same, so check the number of samples; "
                "to end this warning, unpack it with tar --ignore-zeros and pack it anew",
            )
            origin = stop

    def located(self, offset: int, size: int) -> int | None:
        """Return where an index's file has its data, or None if its header tells another size."""
        try:
            header = self._read(offset - _BLOCK)
            if header[156:157] == b"L":  # wds2idx takes GNU's long name for the file's data
                offset += _size(header) + -_size(header) % _BLOCK + _BLOCK
                header = self._read(offset - _BLOCK)
            # A size that needs more than 11 octal digits may be in pax records instead.
            return offset if _size(header) == size or size >= 8**11 else None
        except ValueError:
            return None


def _fault(header: bytes, place: int) -> str:
    if place and not header:
        return (
            f"is truncated: it stops at byte {place:,} without tar's end mark. Copy it again, or "
            "close its writer"
        )
    if place:
        return f"is {'truncated' if len(header) < _BLOCK else 'damaged'} at byte {place:,}"
    if header.startswith(_COMPRESSED):
        return "is compressed, so its samples cannot be read in any order; unpack it to a .tar"
    return "is not a tar archive" if header else "is empty"


@contextmanager
def _opened(path: str, doubt: Doubt) -> Iterator[_Archive]:
    if not isinstance(path, Url) and not os.path.isfile(path):
        raise FileNotFoundError(f"there is no file at {path}")
    with random_access(path) as read:
        yield _Archive(read, file_size(path), path, doubt)


def _follow_links(entries: list[Entry], links: dict[int, bytes]) -> None:
    """Give each link the data of its target: the latest before it, or else the first after it."""
    names = [posixpath.normpath(name) for name, _, _ in entries]
    places = {name: place for place, name in reversed(list(enumerate(names)))}
    targets = {}
    for place, name in enumerate(names):
        if place in links:
            targets[place] = places.get(posixpath.normpath(links[place]), place)
        places[name] = place
    for place, target in targets.items():
        for _ in range(_LINK_LIMIT):
            target = targets.get(target, target)
        entries[place] = (entries[place][0], *entries[target][1:])


def files_in_archive(path: str, doubt: Doubt) -> list[Entry]:
    with _opened(path, doubt) as archive:
        return _files(archive)


def files_in_bytes(path: str, content: memoryview, doubt: Doubt) -> list[Entry]:
    """List an archive that has been read as a whole."""

    def read(length: int, offset: int) -> bytes:
        return bytes(content[offset : offset + length])

    return _files(_Archive(read, len(content), path, doubt))


def _files(archive: _Archive) -> list[Entry]:
    entries = archive.entries()
    if archive.links:
        _follow_links(entries, archive.links)
    return entries


def _index_entries(index: str) -> Iterator[Entry]:
    lines = (line.replace("\t", " ").lstrip() for _, line in text_lines(index))
    version, _, declared = next(lines, "").partition(" ")
    if version not in _INDEX_ENTRIES or not declared.strip().isdecimal():
        raise ValueError(f"{index} is not an index of version 1.1 or 1.2 from wds2idx")
    count = 0
    for count, text in enumerate(lines, 1):
        line, place = text.encode(errors="surrogateescape"), 0
        while place < len(line):
            if not (match := _INDEX_ENTRIES[version].match(line, place)):
                raise ValueError(f"{index}: the line of sample {count} is damaged")
            extension, offset, size, name = match.groups()
            # Version 1.1 has no names, so its samples are numbered.
            yield name or b"sample %d.%s" % (count - 1, extension), int(offset), int(size)
            place = match.end()
    if count != int(declared):
        raise ValueError(f"{index} declares {int(declared)} samples, but lists {count}")


def files_in_index(index: str, path: str, doubt: Doubt) -> tuple[list[Entry], list[Entry]]:
    """Return the files that an index lists, and those that follow them in the archive.

    An index is there to spare reading the headers, so only the first file, the last, and those with
    long names are compared with theirs.
    """
    entries = list(_index_entries(index))
    with _opened(path, doubt) as archive:
        stop = 0
        last = max((offset for _, offset, _ in entries), default=0)
        for place, (name, offset, size) in enumerate(entries):
            found = offset if offset > 0 and not offset % _BLOCK else None
            if found and (not place or offset == last or len(name) >= _NAME_FIELD):
                found = archive.located(offset, size)
            if not found or found + size > archive.end:
                raise ValueError(
                    f"{index} does not fit {path}: {decode_path(name)} is not at byte {offset:,}. "
                    "The archive is truncated or has changed, or the index is of another one"
                )
            entries[place], stop = (name, found, size), max(stop, found + size)
        return entries, archive.entries(stop + -stop % _BLOCK)
