"""`readers.dataset`: items of any object with `__len__` and `__getitem__`, or rows of arrays."""

from __future__ import annotations

import contextlib
import hashlib
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image

from dalliance.pipeline.operators.arguments import arg, static_value
from dalliance.pipeline.operators.context import Context, Described
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.roles import MASK
from dalliance.pipeline.sources.base import Reader
from dalliance.pipeline.sources.intake import as_sample, call_user, fitted_layouts
from dalliance.pipeline.sources.pil_pictures import picture_as_array
from dalliance.pipeline.sources.readers.columns import Column
from dalliance.pipeline.sources.untyped import SampleType, is_untyped

_PROBES = 16  # items tried, to find one that loads and shows the structure
_TYPE_PROBES = 256  # items tried, to find a list that is not empty


def _is_column(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype != object


def _is_record(item: Any) -> bool:
    """Whether an item is several values. A list of numbers, or of lists, is one array."""
    if isinstance(item, list):
        return not all(isinstance(value, int | float | np.generic | list) for value in item)
    return isinstance(item, tuple)


class DatasetReader(Reader, kind="readers.dataset"):
    """Read any object with `__len__` and `__getitem__`, such as a PyTorch data set.

    The result has the structure of an item: a node, a tuple of nodes or a dict of nodes. Values
    may be arrays, CPU tensors, numbers, lists of numbers, PIL images (which become HWC), and bytes
    or strings (which become uint8). Items are loaded on the worker threads, several at a time.
    An OSError from an item counts as a bad file, to which the pipeline's `on_error` applies.

    Args:
        dataset: The data set. A NumPy array, or a tuple or dict of arrays of one length, is read
            by rows in place, with no Python call for each sample; do not change it meanwhile.
        keys: The keys or places to take from each item. The result is then a tuple in this order.
        num_outputs: The length of an item's tuple. Without it or `keys`, the first item is loaded
            once to find the structure.
        layout: One for each output, or one such as "HWC" for all that have that many axes.
        mode: The PIL mode, such as "RGB", to convert pictures to: one for each output or one for
            all. By default they stay as they are, so a palette picture gives its indices,
            and is marked as a mask, as a `tv_tensors.Mask` is.
        random_shuffle: Take the items in a new order each epoch.
        shard_id, num_shards: Shard r of n takes positions r, r + n, ... of the order.
        seed: Seeds the order, in place of the pipeline's seed.
    """

    dataset: Any
    keys: Any = None
    num_outputs: int | None = arg(None, min=1)
    layout: Any = None
    mode: Any = None

    positional = ("dataset",)
    calls_user = True
    free_arguments = frozenset(["dataset"])

    def validate(self) -> None:
        super().validate()
        data = self.dataset
        if isinstance(data, str | bytes) or not all(
            hasattr(data, name) for name in ("__len__", "__getitem__")
        ):
            raise TypeError(
                f"dataset must have __len__ and __getitem__, and be no string, unlike this "
                f"{type(data).__name__}; for an iterable use external_source"
            )
        if self.keys is not None:
            if not isinstance(self.keys, list | tuple) or not self.keys:
                raise TypeError(f"keys must be a list of keys or places, not {self.keys!r}")
            if self.num_outputs is not None:
                raise ValueError("give keys or num_outputs, not both")
        parts = data.values() if isinstance(data, Mapping) else data
        by_columns = isinstance(data, Mapping | tuple) and data and all(map(_is_column, parts))
        if isinstance(data, Mapping) and not by_columns and len(data) and 0 not in data:
            raise TypeError(
                f"a dict must hold NumPy arrays, but this has the keys {list(data)[:5]}; "
                "if they are splits, pick one"
            )
        if isinstance(data, tuple) and not by_columns and any(getattr(p, "ndim", 0) for p in data):
            raise TypeError(
                "a tuple must hold NumPy arrays of numbers alone, so give its parts to "
                "numpy.asarray; if they are the samples, give them in a list"
            )
        self._by_columns = bool(by_columns) or _is_column(data)
        lengths = sorted({len(part) for part in parts}) if by_columns else [len(data)]
        if len(lengths) > 1:
            raise ValueError(
                f"the arrays of a tuple or dict must have one length, not {lengths}; "
                "if they are the samples, give them in a list"
            )
        if not lengths[0]:
            raise ValueError("the data set is empty")
        self._size = lengths[0]

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        # The first item is loaded here, and not in `validate`, so its errors stay untouched.
        declared = self.keys or self.num_outputs
        example = self.dataset if self._by_columns or declared else self._first_item()
        self._keys: tuple[Any, ...] | None = None
        self._whole_tuple = self.keys is None and not isinstance(example, Mapping)
        if declared:
            self._keys = tuple(self.keys or range(declared))
        elif isinstance(example, Mapping):
            self._keys = tuple(example)
        elif _is_record(example):
            self._keys = tuple(range(len(example)))
        if self._keys == ():
            raise ValueError("the data set's items are empty")
        self._layouts, self._modes = self._each("layout"), self._each("mode")
        self._columns: list[Column] = []
        self._types: dict[int, SampleType] = {}
        if self._by_columns:
            if declared and _is_column(example):
                raise ValueError("one array gives one output, so it takes no keys or num_outputs")
            self._columns = [Column(array) for array in self._split(example)]
            self._layouts = self._fitted([column.array.ndim - 1 for column in self._columns])
        nodes = super().connect(identity)
        if self._keys is None:
            return nodes
        nodes = nodes if isinstance(nodes, tuple) else (nodes,)
        as_dict = isinstance(example, Mapping) and not declared
        return dict(zip(self._keys, nodes, strict=True)) if as_dict else nodes

    def _first_item(self) -> Any:
        errors = []
        for index in range(min(_PROBES, self._size)):
            try:
                return call_user(self.dataset.__getitem__, index)
            except OSError as error:
                errors.append(error)
        raise errors[0]

    def _each(self, name: str) -> list[str]:
        value = getattr(self, name)
        values = value if isinstance(value, list | tuple) else [value] * self.output_count
        if len(values) != self.output_count:
            raise ValueError(f"{name} must be one value, or {self.output_count}: one per output")
        return [static_value(name, each, str | None) or "" for each in values]

    def _fitted(self, ranks: list[int]) -> list[str]:
        """Return each output's layout, given its number of axes."""
        return fitted_layouts(self._layouts, ranks, isinstance(self.layout, str))

    @property
    def output_count(self) -> int:
        return 1 if self._keys is None else len(self._keys)

    @property
    def size(self) -> int:
        return self._size

    def describe(self, index: int) -> str:
        return f"item {index} of the {type(self.dataset).__name__}"

    def fingerprint(self) -> str:
        # Other data sets' items may be random or costly, so they are known by type and length.
        parts = [column.digest() for column in self._columns]
        text = f"{type(self.dataset).__name__} {self._size}".encode()
        return hashlib.sha256(b"".join(parts) or text).hexdigest()

    def run(self, ctx: Context) -> Any:
        if self._columns:
            return [
                column.row(ctx, layout)
                for column, layout in zip(self._columns, self._layouts, strict=True)
            ]
        return ctx.python(self._load, ctx.index, outputs=self.output_count)

    def _load(self, index: int) -> Described | list[Described]:
        try:
            values = self._split(call_user(self.dataset.__getitem__, index))
            items = list(map(_converted, map(self._typed, range(len(values)), values), self._modes))
        except OSError as error:
            error.add_note(f"while loading {self.describe(index)}")
            raise BadSample(f"{type(error).__name__}: {error}", error) from None
        layouts = self._fitted([item.array.ndim for item in items])
        outputs = [
            item._replace(layout=layout) if layout else item
            for item, layout in zip(items, layouts, strict=True)
        ]
        return outputs if len(outputs) > 1 else outputs[0]

    def _typed(self, place: int, value: Any) -> Any:
        """Give a list or an empty array the type that the first items show for its place."""
        if not is_untyped(value):
            return value
        if place not in self._types:
            known = SampleType()
            for index in range(min(_TYPE_PROBES, self._size)):
                if index >= _PROBES and known.is_known:
                    break
                with contextlib.suppress(Exception):  # it is reported when its turn comes
                    item = call_user(self.dataset.__getitem__, index)
                    known.learn([self._split(item)[place]])
            self._types[place] = known
        return self._types[place].fitted(value)

    def _split(self, item: Any) -> list[Any]:
        if self._keys is None:
            return [item]
        count = len(self._keys)
        if self._whole_tuple and not (isinstance(item, tuple | list) and len(item) == count):
            raise ValueError(f"each item must be a tuple of {count} values")
        try:
            return [item[key] for key in self._keys]
        except (LookupError, TypeError):
            found = list(item) if isinstance(item, Mapping) else f"a {type(item).__name__}"
            raise ValueError(f"each item must have the keys {self._keys}, not {found}") from None


def _converted(value: Any, mode: str) -> Described:
    """Return one of an item's values as an array, with the layout and role that it implies."""
    if isinstance(value, Image.Image):
        is_mask = value.mode == "P" and mode in ("", "P")
        return Described(picture_as_array(value, mode), "HWC", MASK if is_mask else None)
    if isinstance(value, Mapping) and set(value) == {"bytes", "path"}:
        # A Hugging Face image with decode=False.
        value = value["bytes"] or np.fromfile(value["path"], np.uint8)
    array = as_sample(value.encode() if isinstance(value, str) else value, copy=False)
    if array.dtype.kind not in "biuf":
        raise TypeError(
            f"an item holds a {type(value).__name__} that is not an array of numbers; "
            "pick the other values with keys="
        )
    tv_tensors = sys.modules.get("torchvision.tv_tensors")
    if isinstance(value, getattr(tv_tensors, "Mask", ())):
        # torchvision puts channels first, but people also wrap arrays of shape (H, W, 1).
        return Described(array, "CHW" if array.ndim == 3 and array.shape[2] != 1 else "", MASK)
    return Described(array)
