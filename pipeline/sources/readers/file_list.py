"""Reads text lists of files, with or without a label for each."""

import csv
import itertools
import re
import unicodedata
from array import array
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.system import decode_path
from dalliance.pipeline.operators.errors import warn_user
from dalliance.pipeline.sources.readers.file_access import Paths
from dalliance.pipeline.sources.readers.text import parse_label, text_lines
from dalliance.pipeline.sources.storage.files import exists
from dalliance.pipeline.sources.storage.urls import join, redacted

_REMEDY = 'save it as UTF-8, or give file_list_encoding, such as "utf-16" or "cp1252"'
_PADDING = ",; \t"  # what a spreadsheet's empty cells leave behind
_SEPARATOR = re.compile(r'[,;](?=[ \t]*("?)[^\s,;"]+\1$)')
_DECIMAL_COMMA = re.compile(r";\d+,\d+$")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.000")
_WORDS = re.compile(r"[^\W\d][\w ()-]*|")
_KNOWN_LABELS = 1 << 16
_PATH_HEADINGS = "path", "file", "image", "name"
_LABEL_HEADINGS = "label", "class", "target", "category"
_UNDECODED = re.compile("[\udc80-\udcff]")

_Form = Literal["NFC", "NFD"] | None


def _encoded(name: str) -> bytes:
    return name.encode(errors="surrogateescape")  # the same bytes in any locale


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell[0] == '"' == cell[-1] else cell


def _respelled(name: str, slash: str, form: _Form) -> bytes:
    name = name.replace("\\", slash)
    return _encoded(unicodedata.normalize(form, name) if form else name)


def _trimmed(line: str) -> str:
    """Remove a row's trailing empty cells, and Excel's note of the separator."""
    line = line.rstrip(_PADDING)
    while line.endswith('""') and line[-3:-2] in _PADDING:
        line = line[:-2].rstrip(_PADDING)
    return "" if line == "sep=" else line


def _cells(line: str, separator: str | None) -> list[str]:
    """Split a row at a separator or, without one, before its last word and at tabs."""
    if separator is None:
        *names, label = line.rsplit(None, 1)
        names = names[0].lstrip().split("\t") if names else []
        return [_unquoted(cell) for cell in (*names, label) if cell]
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]


def _column(headings: list[str], words: tuple[str, ...], taken: int | None = None) -> int | None:
    """Return the column whose heading is one of some words or, failing that, contains one."""
    lowered = ["" if at == taken else each.lower() for at, each in enumerate(headings)]
    for matches, word in itertools.product((str.__eq__, str.__contains__), words):
        found = [at for at, each in enumerate(lowered) if matches(each, word)]
        if found:
            return found[0] if len(found) == 1 else None
    return None


class _FileList:
    """A list's rows. The first one settles the separator and, if it has headings, the columns."""

    def __init__(
        self, path: str, root: str, encoding: str, options: Mapping[str, Any], labelled: bool
    ):
        self._options = options
        self.path, self.root, self.encoding, self.labelled = path, root, encoding, labelled
        self.separator: str | None = None
        self.columns: list[int] = []
        """Those of the path and of the label, if there are headings."""
        self._width = 0
        self._spellings: dict[tuple[bool, ...], tuple[str, _Form]] = {}
        self._warned = False

    def lines(self) -> Iterator[tuple[int, str]]:
        """Give the numbered lines below the headings."""
        lines = text_lines(self.path, self.encoding, _REMEDY)
        for number, line in lines:
            if row := _trimmed(line):
                if self._read_headings(row):
                    return lines
                if self.labelled and "\t" not in row:
                    match = _DECIMAL_COMMA.search(row) or _SEPARATOR.search(row)
                    self.separator = match[0][0] if match else None
                return itertools.chain([(number, line)], lines)
        return lines

    def _exists(self, name: bytes) -> bool:
        return exists(join(self.root, decode_path(name), self._options))

    def _read_headings(self, row: str) -> bool:
        """Find the columns, if a row is made of words and names no file."""
        separator = next((each for each in "\t;," if each in row), None)
        whole = separator is None and not self.labelled
        try:
            cells = [_unquoted(row)] if whole else _cells(row, separator)
        except csv.Error:
            return False
        if not all(map(_WORDS.fullmatch, cells)) or (cells[0] and self._exists(_encoded(cells[0]))):
            return False
        label = _column(cells, _LABEL_HEADINGS) if self.labelled else None
        found = [_column(cells, _PATH_HEADINGS, label), label][: 1 + self.labelled]
        columns = [at for at in found if at is not None]
        if len(columns) < len(found):
            # pandas writes the rows' numbers in a column without a heading.
            columns = [at for at, cell in enumerate(cells) if cell]
            if not self.labelled or len(columns) < 2:
                return False
            if len(columns) > 2:
                raise ValueError(
                    f"{self.path} has the columns {cells}; name one of them path, and one label"
                )
        self.separator, self.columns, self._width = separator, columns, len(cells)
        return True

    def cells(self, row: str) -> list[str]:
        """Return a row's path and its label, if it has one. The caller checks their number."""
        if not self.labelled and self.separator is None:
            return [_unquoted(row.lstrip())]
        cells = _cells(row, self.separator)
        if not self.columns:
            return cells
        fits = max(self.columns) < len(cells) <= self._width
        return [cells[at] for at in self.columns] if fits else []

    def parsed(self, number: int, row: str) -> tuple[bytes, int]:
        """Return a row's path and its label, which is 0 in a list without labels."""
        try:
            name, *rest = self.cells(row)
            if not name or len(rest) != self.labelled:
                raise ValueError
            label = parse_label(rest[0]) if rest else 0
        except (ValueError, csv.Error):
            between = repr(self.separator) if self.separator else "a space or tab"
            expected = f" and a 32-bit integer label, with {between} between them" * self.labelled
            raise ValueError(
                f"{self.path}, line {number}: expected a path{expected}, but found "
                f"{redacted(row)[:200]!r}"
            ) from None
        if rest and not self._warned and _THOUSANDS.fullmatch(rest[0]):
            self._warned = True
            warn_user(
                f"{self.path}, line {number}: the label {rest[0]} is read as {label}. If its point "
                "separates thousands, save the list without such points"
            )
        return self._on_disk(number, name), label

    def _on_disk(self, number: int, name: str) -> bytes:
        """Return a path as the disk spells it: with slashes, and its accents composed or not.

        The first file that is found settles the spelling for all names of its kind, so that a long
        list does not touch every file.
        """
        if name.isascii() and "\\" not in name:
            return name.encode()
        undecoded = bool(_UNDECODED.search(name))
        composed = unicodedata.is_normalized("NFC", name)
        kind = "\\" in name, undecoded, composed, unicodedata.is_normalized("NFD", name)
        if kind not in self._spellings:
            forms: tuple[_Form, ...] = None, "NFC", "NFD"
            for spelling in itertools.product("\\/", forms):
                if self._exists(_respelled(name, *spelling)):
                    self._spellings[kind] = spelling
                    break
            else:
                if undecoded:
                    raise ValueError(
                        f"{self.path}, line {number}, is not {self.encoding} text, and no file "
                        f"has the name {_encoded(redacted(name))!r}; {_REMEDY}"
                    )
        return _respelled(name, *self._spellings.get(kind, ("/", None)))


def read_labelled_list(
    path: str, root: str, encoding: str, options: Mapping[str, Any]
) -> tuple[Paths, Array]:
    """Read rows of a path and an integer label."""
    listing, labels = _FileList(path, root, encoding, options, labelled=True), array("i")

    def names() -> Iterator[bytes]:
        lines = listing.lines()
        usual = listing.separator is None and not listing.columns
        known: dict[str, int] = {}
        for number, line in lines:
            # A plain name with a known label takes a short cut, since a list may have millions.
            name, _, last = line.rpartition(" ")
            plain = name.isascii() and "\\" not in name and "\t" not in name
            if plain and last in known and name[-1:].isalnum():
                labels.append(known[last])
                yield name.encode()
            elif row := _trimmed(line):
                found, label = listing.parsed(number, row)
                labels.append(label)
                if usual and len(known) < _KNOWN_LABELS:
                    known[str(label)] = label
                yield found

    return Paths(names(), root, options), np.array(labels, np.int32)


def read_list(path: str, root: str, encoding: str, options: Mapping[str, Any]) -> Paths:
    """Read a path from each row."""
    listing = _FileList(path, root, encoding, options, labelled=False)
    rows = ((number, _trimmed(line)) for number, line in listing.lines())
    return Paths((listing.parsed(number, row)[0] for number, row in rows if row), root, options)
