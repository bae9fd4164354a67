"""Lists the files in a tar archive, from its headers or from an index that DALI's wds2idx wrote.

`tarfile` would do, but takes several times as long, which matters for millions of files.
"""

import os
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

_BLOCK = 512
_END = bytes(_BLOCK)
_EXTENDED_LIMIT = 1 << 20  # bytes of a long name or of pax records
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\x03\x04")
_INDEX_ENTRIES = {
    b"v1.1": re.compile(rb"(\S+) (\d{1,18}) (\d{1,18})()(?: |$)"),
    # A name may have spaces, but it ends in its extension.
    b"v1.2": re.compile(rb"(\S*) (\d{1,18}) (\d{1,18}) (.*?\1)(?: (?=\S* \d+ \d+ )|$)"),
}


class Member(NamedTuple):
    key: bytes
    """Its path without the extension, which the files of one sample share."""
    extension: bytes
    """What follows the first dot of its name."""
    offset: int
    size: int


def _number(field: bytes) -> int:
    if field[0] == 0x80:  # GNU's form for 8 GiB and more
        return int.from_bytes(field[1:], "big")
    return int(field.partition(b"\0")[0].strip() or b"0", 8)


def _size(header: bytes) -> int:
    """Return the size of a sound header's data."""
    # Adler-32's low half is 1 + the sum of the bytes, modulo 65521; the checksum counts as blanks.
    total = (zlib.adler32(header[:148] + b" " * 8 + header[156:]) & 0xFFFF) - 1
    size = _number(header[124:136])
    if (total - _number(header[148:156])) % 65521 or size < 0:
        raise ValueError
    return size


def _pax_records(data: bytes) -> dict[bytes, bytes]:
    records = {}
    while data:
        length = int(data.partition(b" ")[0])
        key, equals, value = data[: max(length, 0)].partition(b" ")[2].partition(b"=")
        if not equals:
            raise ValueError
        records[key], data = value[:-1], data[length:]
    return records


def _regular_files(descriptor: int, path: str) -> Iterator[tuple[bytes, int, int]]:
    end, place = os.fstat(descriptor).st_size, 0
    extended: dict[bytes, bytes] = {}
    while (place < end or not place) and (header := os.pread(descriptor, _BLOCK, place)) != _END:
        try:
            size, kind = _size(header.ljust(_BLOCK, b"\0")), header[156:157]
            if kind in (b"x", b"L") and place + _BLOCK + size <= end:
                data = os.pread(descriptor, min(size, _EXTENDED_LIMIT), place + _BLOCK)
                extended |= _pax_records(data) if kind == b"x" else {b"path": data.rstrip(b"\0")}
            elif kind in (b"0", b"\0", b"7") and b"size" in extended:
                size = abs(int(extended[b"size"]))
        except ValueError:
            raise ValueError(f"{path} {_fault(header, place)}") from None
        place += _BLOCK
        if kind in b"123456":  # links, devices and folders have no data, whatever their size
            size = 0
        if place + size > end:
            raise ValueError(
                f"{path} is truncated: it has {end:,} bytes of at least {place + size:,}"
            )
        if kind in (b"0", b"\0", b"7"):
            name = header[:100].partition(b"\0")[0]
            if header[345] and header[257:263] == b"ustar\0":
                name = header[345:500].partition(b"\0")[0] + b"/" + name
            yield extended.get(b"path", name), place, size
        if kind not in (b"x", b"L", b"K"):
            extended = {}
        place += -size % _BLOCK + size


def _fault(header: bytes, place: int) -> str:
    if place:
        return f"is {'truncated' if len(header) < _BLOCK else 'damaged'} at byte {place:,}"
    if header.startswith(_COMPRESSED):
        return "is compressed, so its samples cannot be read in any order; unpack it to a .tar"
    return "is not a tar archive" if header else "is empty"


def _split(name: bytes) -> tuple[bytes, bytes] | None:
    """Return a path's key and extension, unless it is hidden or has no extension."""
    start = name.rfind(b"/") + 1
    dot = name.find(b".", start)
    return (name[:dot], name[dot + 1 :]) if dot > start else None


def samples_in_archive(path: str) -> Iterator[list[Member]]:
    """Give each run of files that share a key."""
    if not os.path.isfile(path):
        raise FileNotFoundError(f"there is no file at {path}")
    sample: list[Member] = []
    with open(path, "rb", buffering=0) as file:
        for name, offset, size in _regular_files(file.fileno(), path):
            parts = _split(name)
            if parts is None:
                continue
            if sample and sample[0].key != parts[0]:
                yield sample
                sample = []
            sample.append(Member(*parts, offset, size))
    if sample:
        yield sample


def samples_in_index(index: str, archive: str) -> Iterator[list[Member]]:
    """Give the samples that an index lists. Version 1.1 has no keys, so they are numbered."""
    end = os.path.getsize(archive)
    with open(index, "rb") as file:
        version, _, declared = file.readline(100).removeprefix(b"\xef\xbb\xbf").partition(b" ")
        if version not in _INDEX_ENTRIES or not declared.strip().isdigit():
            raise ValueError(f"{index} is not an index of version 1.1 or 1.2 from wds2idx")
        count = 0
        for count, line in enumerate(filter(None, map(bytes.strip, file)), 1):
            entries = _INDEX_ENTRIES[version].findall(line)
            if not entries:
                raise ValueError(f"{index}: the line of sample {count} is damaged")
            key = (_split(entries[0][3]) or [b"sample %d" % (count - 1)])[0]
            sample = [
                Member(key, name, int(offset), int(size)) for name, offset, size, _ in entries
            ]
            if any(each.offset % _BLOCK or each.offset + each.size > end for each in sample):
                raise ValueError(f"{index} does not fit {archive}: sample {count} is not in it")
            yield sample
    if count != int(declared):
        raise ValueError(f"{index} declares {int(declared)} samples, but lists {count}")
