"""Finds a data set's files and labels, in a folder or in class folders."""

import fnmatch
import os
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.sources.readers.file_access import Paths
from dalliance.pipeline.sources.storage.files import names_under
from dalliance.pipeline.sources.storage.urls import Url

Filter: TypeAlias = Callable[[str], Any]


def name_filter(patterns: Sequence[str], case_sensitive: bool) -> Filter:
    """Return a test for names that match any of some glob patterns."""
    expression = "|".join(map(fnmatch.translate, patterns)) or "(?!)"
    return re.compile(expression, 0 if case_sensitive else re.IGNORECASE).match


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


class _RemoteTree:
    """One listing of all that is under a URL, which is walked as a local copy would be."""

    def __init__(self, root: Url, wanted: Filter):
        self._files: dict[str, list[str]] = defaultdict(list)
        self._folders: dict[str, set[str]] = defaultdict(set)
        for path in names_under(root):
            *folders, name = path.split("/")
            if all(folders) and not any(map(_is_hidden, folders)):
                for depth, folder in enumerate(folders):
                    self._folders["/".join(folders[:depth])].add(folder)
                if name and not _is_hidden(name) and wanted(name):
                    self._files["/".join(folders)].append(name)

    def entries(self, folder: str) -> tuple[list[str], list[str]]:
        return self._files[folder], sorted(self._folders[folder])

    def walk(self, folder: str) -> Iterator[str]:
        files, folders = self.entries(folder)
        prefix = folder and f"{folder}/"
        yield from (prefix + name for name in files)
        for name in folders:
            yield from self.walk(prefix + name)


def _entries(folder: str, wanted: Filter) -> tuple[list[str], list[str]]:
    """Return a folder's wanted files and its folders, sorted, without the hidden ones."""
    files, folders = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if _is_hidden(entry.name):
                continue
            # `is_dir` alone raises for a link that loops, or leads where we may not look.
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                folders.append(entry.name)
            elif wanted(entry.name):
                files.append(entry.name)
    return sorted(files), sorted(folders)


def walk(root: str, folder: str, wanted: Filter, above: tuple[str, ...] = ()) -> Iterator[str]:
    """Give the files at any depth under `root/folder`, relative to `root`, following links."""
    if isinstance(root, Url):
        yield from _RemoteTree(root, wanted).walk(folder)
        return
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
    tree = _RemoteTree(root, wanted) if isinstance(root, Url) else None
    loose, folders = tree.entries("") if tree else _entries(root, wanted)
    classes, labels = tuple(filter(is_class, folders)), array("i")

    def names() -> Iterator[str]:
        for label, folder in enumerate(classes):
            above = (os.path.realpath(root),)
            for name in tree.walk(folder) if tree else walk(root, folder, wanted, above):
                labels.append(label)
                yield name

    paths = Paths(names(), root, {})
    if len(paths):
        return paths, np.array(labels, np.int32), classes, loose
    return Paths(loose, root, {}), np.zeros(len(loose), np.int32), (), []
