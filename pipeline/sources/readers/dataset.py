"""`readers.dataset`: items of any object with `__len__` and `__getitem__`, or rows of arrays."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from dalliance.pipeline.operators.arguments import MAX_OUTPUTS, arg, static_value
from dalliance.pipeline.operators.context import Context, Described
from dalliance.pipeline.operators.errors import BadSample
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.roles import Boxes, Instances, Keypoints
from dalliance.pipeline.sources.base import Reader
from dalliance.pipeline.sources.intake import fitted_layouts
from dalliance.pipeline.sources.readers.columns import Column
from dalliance.pipeline.sources.readers.dataset_copies import ThreadCopies
from dalliance.pipeline.sources.structure import (
    Structure,
    flatten,
    leaf_paths,
    leaves_of,
    spelled,
    unflatten,
)
from dalliance.pipeline.sources.targets import with_companions
from dalliance.pipeline.sources.untyped import SampleType, is_untyped
from dalliance.pipeline.sources.values import described, is_encoded_picture, is_tensor

_PROBES = 16  # items tried, to find one that loads and shows the structure
_TYPE_PROBES = 256  # items tried, to find a list that is not empty


def _is_column(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype != object


def _is_one_array(value: Any) -> bool:
    """Whether a container inside an item is one value, as a list of frames or of boxes is."""
    if isinstance(value, Mapping):
        return is_encoded_picture(value)
    try:
        return np.asarray(value).dtype.kind in "biuf" and not any(
            described(part).role for part in value
        )
    except ValueError:  # its parts differ in shape
        return False


def _structure_of(item: Any) -> Structure:
    """A list of numbers, or of lists, is one array. Any other list counts as a tuple."""
    if isinstance(item, list) and all(isinstance(x, int | float | np.generic | list) for x in item):
        return None
    item = tuple(item) if isinstance(item, list | tuple) else item
    return flatten(item, [], lambda value: value is not item and _is_one_array(value))


class DatasetReader(Reader, kind="readers.dataset"):
    """Read any object with `__len__` and `__getitem__`, such as a PyTorch data set.

    The result has the structure of an item: a node, or nested tuples, lists and dicts of nodes.
    Values may be arrays, CPU tensors, numbers, PIL images (which become HWC), bytes or strings
    (which become uint8), and `tv_tensors`, which bring their roles. A list inside an item is one
    value if its parts stack into an array. Items are loaded on the worker threads, several at once.
    An OSError from an item counts as a bad file, to which the pipeline's `on_error` applies.

    Args:
        dataset: The data set. A NumPy array, or a tuple or dict of arrays of one length, is read
            by rows in place, with no Python call for each sample; do not change it meanwhile.
        keys: The keys or places to take from each item. The result is then a tuple in this order.
            With this or `num_outputs`, the values cannot be nested.
        num_outputs: The length of an item's tuple. Without it or `keys`, the first item is loaded
            once to find the structure.
        layout: One for each output, or one such as "HWC" for all that have that many axes.
        mode: The PIL mode, such as "RGB", to convert pictures to: one for each output or one for
            all. By default they stay as they are, so a palette picture gives its indices,
            and is marked as a mask.
        thread_safe: All threads use the data set itself. By default each has a shallow copy, so
            that it opens files for itself.
        random_shuffle: Take the items in a new order each epoch.
        shard_id, num_shards: Shard r of n takes positions r, r + n, ... of the order.
        seed: Seeds the order, in place of the pipeline's seed.
    """

    dataset: Any
    keys: Any = None
    num_outputs: int | None = arg(None, min=1, max=MAX_OUTPUTS)
    layout: Any = None
    mode: Any = None
    thread_safe: bool = False

    positional = ("dataset",)
    calls_user = True
    free_arguments = frozenset(["dataset", "thread_safe"])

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
        self._items = ThreadCopies(data, is_shared=self.thread_safe)

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        # The first item is loaded here, and not in `validate`, so its errors stay untouched.
        declared = self.keys or self.num_outputs
        example = self.dataset if self._by_columns or declared else self._first_item()
        self._structure: Structure
        if declared:
            keys = self.keys and tuple(self.keys)
            self._structure = tuple, keys, (None,) * (len(keys) if keys else declared)
        else:
            self._structure = _structure_of(example)
        self._paths = leaf_paths(self._structure)
        if not self._paths:
            raise ValueError("the data set's items are empty")
        self._layouts, self._modes = self._each("layout"), self._each("mode")
        self._columns: list[Column] = []
        self._types: dict[int, tuple[SampleType, Described | None]] = {}
        if self._by_columns:
            if declared and _is_column(example):
                raise ValueError("one array gives one output, so it takes no keys or num_outputs")
            self._columns = [Column(array) for array in self._split(example)]
            self._layouts = self._fitted([column.array.ndim - 1 for column in self._columns])
        nodes = super().connect(identity)
        nodes = nodes if isinstance(nodes, tuple) else (nodes,)
        return nodes if declared else unflatten(self._structure, iter(nodes))

    def _first_item(self) -> Any:
        items = ThreadCopies(self.dataset, is_shared=self.thread_safe)  # whose files close again
        try:
            return items.load(0)
        except OSError:
            for index in range(1, min(_PROBES, self._size)):
                with contextlib.suppress(OSError):
                    return items.load(index)
            raise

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
        return len(self._paths)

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
            values = self._split(self._items.load(index))
            items = list(map(self._converted, range(len(values)), values))
        except OSError as error:
            error.add_note(f"while loading {self.describe(index)}")
            raise BadSample(f"{type(error).__name__}: {error}", error) from None
        layouts = self._fitted([item.array.ndim for item in items])
        if Boxes in [type(item.role) for item in items]:
            forms = with_companions(self._paths, [(x.array.ndim, x.layout, x.role) for x in items])
            items = [Described(x.array, *form[1:]) for x, form in zip(items, forms, strict=True)]
        outputs = [
            Described(item.array, layout, item.role)
            if layout and type(item.role) not in (Instances, Keypoints)
            else item
            for item, layout in zip(items, layouts, strict=True)
        ]
        return outputs if len(outputs) > 1 else outputs[0]

    def _converted(self, place: int, value: Any) -> Described:
        if type(value) in (np.ndarray, int, float):  # the commonest cases, and the quickest tests
            array = np.asarray(value)
            if array.size and array.dtype.kind in "biuf":
                return Described(array)
        if is_untyped(value):
            known, marked = self._types.get(place) or self._probed(place)
            # An empty tv_tensor has a role of its own, and `[]` takes that of the other items.
            marked = described(value) if is_tensor(value) else marked
            value = known.fitted(value)
            if marked:
                return marked._replace(array=value)
        try:
            return described(value, self._modes[place])
        except TypeError as error:
            name = spelled("item", *self._paths[place])
            raise TypeError(f"{name}: {error}; pick the other values with keys=") from None

    def _probed(self, place: int) -> tuple[SampleType, Described | None]:
        """Find the type that the first items show for a place, and a value there with a role."""
        known, marked = SampleType(), None
        for index in range(min(_TYPE_PROBES, self._size)):
            if index >= _PROBES and known.is_known:
                break
            with contextlib.suppress(Exception):  # it is reported when its turn comes
                value = self._split(self._items.load(index))[place]
                known.learn([value])
                marked = example if (example := described(value)).role else marked
        self._types[place] = known, marked
        return known, marked

    def _split(self, item: Any) -> list[Any]:
        return leaves_of(self._structure, item, "each item")
