"""Pairs the items of a graph's readers by their stems, and notices readers that are out of step."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from dalliance.kernels.system import with_slashes
from dalliance.pipeline.operators.errors import warn_user
from dalliance.pipeline.sources.base import Reader

# Of a larger data set, the check looks at this many evenly spaced runs of items.
_RUNS, _RUN_LENGTH = 10, 500
_LAST_WORD = re.compile(r"(\d+|[^\W\d_]+)$")
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")

_Keys = list[tuple[str, str]]


def _without_prefix(names: Sequence[str]) -> list[str]:
    """Remove the start that all names share, but no part of a word or of a number."""
    prefix = os.path.commonprefix(list(names))  # noqa: RUF071 (these are no paths)
    cut = len(prefix)
    if word := _LAST_WORD.search(prefix):
        continues = str.isdecimal if word[0].isdecimal() else str.isalpha
        if any(continues(name[cut : cut + 1]) for name in names):
            cut = word.start()
    return [name[cut:] for name in names]


def _without_suffix(names: Sequence[str]) -> list[str]:
    return [name[::-1] for name in _without_prefix([name[::-1] for name in names])]


class _Names:
    """A reader's paths, reduced to what tells them apart."""

    def __init__(self, reader: Reader, indices: Sequence[int]):
        self.paths = [reader.item_path(index) or "" for index in indices]
        parts = [with_slashes(path).rpartition("/") for path in self.paths]
        self.folders = _without_prefix(_without_suffix([folder for folder, _, _ in parts]))
        whole = [name.rpartition(".")[0] or name for _, _, name in parts]
        short = _without_suffix(whole)
        self.stems = whole, short, [_LEADING_ZEROS.sub("", each) for each in _without_prefix(short)]
        """As they are; without the shared suffix; and without the shared prefix and zeros too."""

    def keys(self, level: int, with_folders: bool) -> _Keys:
        folders = self.folders if with_folders else [""] * len(self.paths)
        return list(zip(folders, self.stems[level], strict=True))


def _keyings(first: _Names, second: _Names) -> Iterator[tuple[_Keys, _Keys]]:
    """Give ways to compare two readers' items, from the strictest to the loosest."""
    for with_folders in True, False:
        for level, other in (0, 0), (0, 1), (1, 0), (1, 1), (2, 2):
            yield first.keys(level, with_folders), second.keys(other, with_folders)


def _unique(keys: _Keys, paths: Sequence[str]) -> dict[tuple[str, str], int]:
    """Return the place of each key that belongs to one path only."""
    counts = Counter(key for key, _ in set(zip(keys, paths, strict=True)))
    return {key: place for place, key in enumerate(keys) if counts[key] == 1}


def _partners(first: _Names, second: _Names) -> list[int | None]:
    """Return the place in `second` of each of `first`, by the keys that match the most."""
    best: list[int | None] = [None] * len(first.paths)
    for keys, others in _keyings(first, second):
        own, places = _unique(keys, first.paths), _unique(others, second.paths)
        found = [places.get(key) if key in own else None for key in keys]
        best = min(best, found, key=lambda each: each.count(None))
        if None not in best:
            break
    return best


def _follow(who: str, reader: Reader, leader_name: str, leader: Reader) -> None:
    first, second = _Names(leader, range(leader.size)), _Names(reader, range(reader.size))
    partners = _partners(first, second)
    if None in partners:
        raise ValueError(
            f"{who} has pair_by_stem=True, but no file, or more than one, for "
            f"{partners.count(None)} of the {leader.size} items of {leader_name}, such as "
            f"{first.paths[partners.index(None)]}. Its own are named like {second.paths[0]}; add "
            "what is missing, or let it find one kind of file only"
        )
    if spare := set(second.paths) - {
        second.paths[place] for place in partners if place is not None
    }:
        warn_user(
            f"{who} leaves out the files whose stems {leader_name} lacks ({len(spare)}, such as "
            f"{min(spare)}); to end this warning, list the others in files="
        )
    reader.select([place for place in partners if place is not None])


def _check(who: str, reader: Reader, leader_name: str, leader: Reader) -> None:
    """Warn if most stems occur in both readers, but not at the same places."""
    indices: Sequence[int] = range(leader.size)
    if leader.size > _RUNS * _RUN_LENGTH:
        starts = [run * (leader.size - _RUN_LENGTH) // (_RUNS - 1) for run in range(_RUNS)]
        indices = [start + step for start in starts for step in range(_RUN_LENGTH)]
    first, second = _Names(leader, indices), _Names(reader, indices)
    if not set(first.paths).isdisjoint(second.paths):
        return  # such as each frame of a video with the next one
    partners = _partners(first, second)
    if 2 * partners.count(None) > len(partners):
        return  # the names say nothing of what belongs together
    for path, other, partner in zip(first.paths, second.paths, partners, strict=True):
        if partner is None or second.paths[partner] != other:
            warn_user(
                f"{leader_name} and {who} are paired by position, which puts {path} with {other}. "
                "List them in one order, or give a file or NumPy reader pair_by_stem=True to pair "
                "them by name, or pair_by_stem=False if this order is meant"
            )
            return


def pair_readers(readers: Mapping[str, Reader]) -> None:
    """Reorder the readers that ask to be paired by stem, and check the others. This acts once."""
    named = {who: each for who, each in readers.items() if each.item_path(0) is not None}
    # The first reader that keeps its own order leads.
    order = sorted(named, key=lambda who: bool(named[who].pairs_by_stem()))
    if len(order) == 1 < len(readers) and named[order[0]].pairs_by_stem():
        raise ValueError(f"{order[0]} has pair_by_stem=True, but no other reader's items are files")
    for who in order[1:]:
        reader, leader = named[who], named[order[0]]
        if reader.paired_with is leader:
            continue
        asked = reader.pairs_by_stem(), leader.pairs_by_stem()
        if asked[0]:
            _follow(who, reader, order[0], leader)
        elif reader.size == leader.size and False not in asked:
            _check(who, reader, order[0], leader)
        reader.paired_with = leader
