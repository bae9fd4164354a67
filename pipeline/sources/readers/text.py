"""Reads the lines and the labels of text files as editors, Windows and spreadsheets save them."""

import io
from collections.abc import Iterator

from dalliance.pipeline.sources.storage.files import open_whole

# Joining files leaves their byte order marks inside, and Windows' `copy` appends a Ctrl-Z.
_BLANKS = "\n\r\t\f \xa0\u3000\ufeff\x1a"


def text_lines(
    path: str,
    encoding: str = "utf-8",
    remedy: str = "save it as UTF-8",
    content: bytes | None = None,
) -> Iterator[tuple[int, str]]:
    """Give the number and the stripped text of each line that is not blank.

    Leading tabs stay, since they stand for empty cells. Bytes that are not valid in the encoding
    become surrogates, as they do in file names. `content` is the file, if it has been read.
    """
    file = open_whole(path) if content is None else io.BytesIO(content)
    with file, io.TextIOWrapper(file, encoding, errors="surrogateescape") as lines:
        try:
            for number, line in enumerate(lines, 1):
                if "\0" in line:
                    raise ValueError(f"{path}, line {number}, is not {encoding} text; {remedy}")
                if text := line.strip(_BLANKS):
                    yield number, text if line[0] != "\t" else line.rstrip(_BLANKS)
        except UnicodeError as error:
            raise ValueError(f"{path} is not {encoding} text ({error}); {remedy}") from None


def parse_label(text: str) -> int:
    """Read a 32-bit integer, also as pandas, NumPy and spreadsheets write it: 3.0, 3e+00 or "3"."""
    value = float(text.strip('"').replace("_", "?"))  # Python would read 1_0 as 10
    if not (value.is_integer() and -(2**31) <= value < 2**31):
        raise ValueError(text)
    return int(value)


def label_in_file(content: bytes) -> int:
    """Read a file that holds one label, or raise a ValueError that says what it should hold."""
    try:
        return parse_label(content.decode().strip(_BLANKS + ",;"))
    except ValueError:
        remedy = "; save it as UTF-8" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else ""
        raise ValueError(f"must hold a 32-bit integer, not {content[:40]!r}{remedy}") from None
