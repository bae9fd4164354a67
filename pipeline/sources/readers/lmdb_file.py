"""Lists where the values of an LMDB file lie, by walking its B-tree.

The LMDB library maps the file and trusts it, so a cut or damaged one would end the process.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from dalliance.pipeline.sources.storage.files import ReadAt, file_size, random_access

_MAGIC = struct.pack("<I", 0xBEEFC0DE)
_BRANCH, _LEAF = 1, 2  # a page's flags
_ON_OWN_PAGES = 1  # a node's flag
_NODE = struct.Struct("<IHH")  # its value's size or a page number, its flags, and its key's size
_META = struct.Struct("<4sI16xI44x32xQQ8xQ")


class _Meta(NamedTuple):
    magic: bytes
    version: int
    page_size: int
    entries: int
    root: int
    transaction: int


class _Format(NamedTuple):
    header: int
    """The bytes of a page before its list of nodes."""
    base: int
    """The place in a page from which that list counts."""


_FORMATS = {1: _Format(16, 0), 3: _Format(24, 24)}  # of LMDB 0.9 and 1.0


def _read_meta(read: ReadAt, offset: int) -> _Meta | None:
    for version, (header, _) in _FORMATS.items():
        data = read(_META.size, offset + header).ljust(_META.size, b"\0")
        meta = _Meta(*_META.unpack(data))
        if (meta.magic, meta.version) == (_MAGIC, version) and 256 <= meta.page_size <= 1 << 16:
            return meta
    return None


def _latest_meta(path: str, read: ReadAt) -> _Meta:
    """The first two pages describe the last two transactions."""
    first = _read_meta(read, 0)
    if first is None:
        raise ValueError(f"{path} is no LMDB file of a 64-bit little-endian machine")
    second = _read_meta(read, first.page_size)
    if second is None or second[:3] != first[:3]:
        raise ValueError(f"{path}: the page at byte {first.page_size} is cut off or damaged")
    return max(first, second, key=lambda meta: meta.transaction)


def _nodes(page: bytes, number: int, layout: _Format) -> Iterator[int | tuple[bytes, int, int]]:
    """Give a branch's pages, or a leaf's entries. Raise a `struct.error` if it is neither."""
    (own_number,) = struct.unpack_from("<Q", page)
    kind, lower = struct.unpack_from("<HH", page, layout.header - 6)
    count = (lower + layout.base - layout.header) // 2
    if own_number != number or kind & 0xFF not in (_BRANCH, _LEAF):
        raise struct.error
    for place in struct.unpack_from(f"<{count}H", page, layout.header):
        size, flags, key_size = _NODE.unpack_from(page, place + layout.base)
        key = place + layout.base + _NODE.size
        value = key + key_size + (key_size & 1 if layout.base else 0)
        if kind & _BRANCH:
            yield size | flags << 32
        elif flags == _ON_OWN_PAGES:
            (first,) = struct.unpack_from("<Q", page, value)
            if first >> 40:
                raise struct.error
            yield page[key : key + key_size], first * len(page) + layout.header, size
        elif flags:
            raise ValueError("has named databases or repeated keys, which Caffe does not write")
        elif value + size > len(page):
            raise struct.error
        else:
            yield page[key : key + key_size], number * len(page) + value, size


def entries(path: str) -> Iterator[tuple[bytes, int, int]]:
    """Give each key in order, with the offset and the size of its value."""
    size, count, seen = file_size(path), 0, set()
    with random_access(path) as read:
        meta = _latest_meta(path, read)
        waiting = [meta.root] if meta.entries else []
        while waiting:
            number = waiting.pop()
            where = f"{path}: the page at byte {number * meta.page_size}"
            if (number + 1) * meta.page_size > size:
                raise ValueError(f"{where} is missing: the file is cut off after {size:,} bytes")
            page = read(meta.page_size, number * meta.page_size)
            try:
                nodes = list(_nodes(page, number, _FORMATS[meta.version]))
            except struct.error:
                nodes = []
            except ValueError as error:
                raise ValueError(f"{where} {error}") from None
            if not nodes or number in seen:
                raise ValueError(f"{where} is damaged")
            seen.add(number)
            waiting += (node for node in reversed(nodes) if isinstance(node, int))
            for node in nodes:
                if not isinstance(node, int):
                    count += 1
                    yield node
    if count != meta.entries:
        raise ValueError(f"{path} is damaged: it has {count:,} of its {meta.entries:,} entries")
