"""Finds a data set's files and labels, in a folder or in class folders."""

import fnmatch
import os
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.sources.readers.file_access import Paths

Filter: TypeAlias = Callable[[str], Any]


def name_filter(patterns: Sequence[str], case_sensitive: bool) -> Filter:
    """Return a test for names that match any of some glob patterns."""
    expression = "|".join(map(fnmatch.translate, patterns)) or "(?!)"
    return re.compile(expression, 0 if case_sensitive else re.IGNORECASE).match


def _entries(folder: str, wanted: Filter) -> tuple[list[str], list[str]]:
    """Return a folder's wanted files and its folders, sorted, without the hidden ones."""
    files, folders = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__MACOSX":
                continue
            # `is_dir` alone raises for a link that loops, or leads where we may not look.
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                folders.append(entry.name)
            elif wanted(entry.name):
                files.append(entry.name)
    return sorted(files), sorted(folders)


def walk(root: str, folder: str, wanted: Filter, above: tuple[str, ...] = ()) -> Iterator[str]:
    """Give the files at any depth under `root/folder`, relative to `root`, following links."""
    path = os.path.realpath(os.path.join(root, folder))
    if path in above:  # a link back up the tree
        return
    files, folders = _entries(path, wanted)
    prefix = os.path.join(folder, "")
    yield from (prefix + name for name in files)
    for name in folders:
        yield from walk(root, prefix + name, wanted, (*above, path))


def scan_classes(
    root: str, wanted: Filter, is_class: Filter
) -> tuple[Paths, Array, tuple[str, ...], list[str]]:
    """Return the files in class folders, their labels, the folders, and the loose files left out.

    If no folder has a file, the loose ones are the data set, with label 0.
    """
    loose, folders = _entries(root, wanted)
    classes, labels = tuple(filter(is_class, folders)), array("i")

    def names() -> Iterator[str]:
        for label, folder in enumerate(classes):
            for name in walk(root, folder, wanted, (os.path.realpath(root),)):
                labels.append(label)
                yield name

    paths = Paths(names(), root)
    if len(paths):
        return paths, np.array(labels, np.int32), classes, loose
    return Paths(loose, root), np.zeros(len(loose), np.int32), (), []
