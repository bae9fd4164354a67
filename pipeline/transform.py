"""`Transform`: a graph that is called on one sample, as inside a data set's `__getitem__`."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from dalliance.kernels.batch import ELEMENT_TYPES, MAX_SAMPLE_SIZE, Array, checked_size, plain_array
from dalliance.pipeline.epochs.calls import CallCounter
from dalliance.pipeline.execution.descriptors import Signature
from dalliance.pipeline.execution.traced_function import Passed, TracedFunction
from dalliance.pipeline.operators.arguments import checked_count
from dalliance.pipeline.operators.errors import BadFileError
from dalliance.pipeline.operators.keys import checked_seed, fresh_seed, is_manual
from dalliance.pipeline.operators.node import DataNode, Identity, Step, scope
from dalliance.pipeline.operators.roles import Boxes
from dalliance.pipeline.operators.sample import LASTING
from dalliance.pipeline.sources.base import input_node
from dalliance.pipeline.sources.parameters import (
    Layouts,
    input_paths,
    is_method,
    layout_for,
    layouts_by_name,
)
from dalliance.pipeline.sources.structure import Path, Structure, flatten, spelled, unflatten
from dalliance.pipeline.sources.targets import with_companions
from dalliance.pipeline.sources.tv_results import is_tv_tensor
from dalliance.pipeline.sources.values import (
    check_canvas,
    described,
    is_channels_first,
    may_hold_numbers,
)

_MOST_GRAPHS = 64  # for inputs that differ in structure, dtype or rank
_LAST_POSITION = 1 << 62
_ARRAYS_ALONE = {np.ndarray}


class Transform:
    """Turns a function that writes a graph into one that augments a sample, on the calling thread.

    The function is called once, with nodes in place of the inputs, and again only for inputs of
    another structure, dtype or rank. Inputs are arrays, PIL pictures, CPU tensors, encoded bytes
    and numbers, also inside tuples, lists and dicts. The results have the structure that the
    function returns. They are NumPy arrays, or tensors if the first input is one. If any input
    is one of torchvision's `tv_tensors`, so are the pictures, masks, boxes and keypoints.

    Args:
        function: Takes nodes and returns nodes. `Transform` also serves as its decorator.
        seed: Makes the calls draw as a pipeline's positions 0, 1, 2, ... do. In a `DataLoader`'s
            worker the worker's seed is mixed in. Without it, draws follow `torch.manual_seed`.
        layouts: The layouts of the inputs, by name or by position, or one for all with that many
            axes. By default a 3-D array is HWC, and a first input with two axes is HW.
        enable_conditionals: Lets `if` choose a branch for each sample.
    """

    def __new__(cls, function: Any = None, /, **settings: Any) -> Any:
        return functools.partial(cls, **settings) if function is None else super().__new__(cls)

    def __init__(
        self,
        function: Callable[..., Any] | None = None,  # without it, `__new__` gives a decorator
        /,
        *,
        seed: int | None = None,
        layouts: Layouts = None,
        enable_conditionals: bool = False,
    ):
        if not callable(function):
            raise TypeError(f"Transform takes a function that writes a graph, not {function!r}")
        if is_method(function):
            raise TypeError(
                "Transform cannot decorate a method; wrap the bound one in __init__, as in "
                "self.transform = Transform(self.augment)"
            )
        given = checked_seed(seed)
        self.function: Callable[..., Any] = function
        self.seed: int = fresh_seed() if given is None else given
        """The seed of `at`."""
        self._counter = CallCounter(self.seed if given is not None or is_manual() else None)
        self._layouts = layouts_by_name(layouts, function)
        self._has_conditionals = enable_conditionals
        self._graphs: dict[Hashable, TracedFunction] = {}

    def __repr__(self) -> str:
        name = getattr(self.function, "__qualname__", repr(self.function))
        return f"Transform({name.removesuffix('.function')})"

    def __reduce__(self) -> tuple[Any, ...]:
        function = self.function
        place = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
        named = getattr(sys.modules.get(place[0]), place[1], None)
        if isinstance(named, Transform) and named.function is function:
            # As a decorator, a transform has taken the function's name. By its true name pickle
            # finds it, and cloudpickle can still send a script's function to another machine.
            function.__qualname__ += ".function"
        return object.__new__, (type(self),), vars(self) | {"_graphs": {}}

    def __call__(self, /, *inputs: Any, **named: Any) -> Any:
        """Augment one sample with fresh draws."""
        return self._run(None, inputs, named)

    def at(self, index: int, epoch: int = 0) -> Callable[..., Any]:
        """Return this transform with the draws that a pipeline of its seed has at a position."""
        place = checked_count("epoch", epoch, 0), checked_count("index", index, 0)
        if None in place or max(place) > _LAST_POSITION:
            raise ValueError(f"index and epoch must be from 0 to 2**62, not {index} and {epoch}")
        return functools.partial(self._run_at, place)

    def _run_at(self, place: tuple[int, int], /, *inputs: Any, **named: Any) -> Any:
        return self._run(place, inputs, named)

    def _run(
        self, place: tuple[int, int] | None, inputs: tuple[Any, ...], named: dict[str, Any]
    ) -> Any:
        leaves: list[Any] = []
        if not named and {*map(type, inputs)} == _ARRAYS_ALONE:
            leaves += inputs
            structure = _flat_structure(len(inputs))
        else:
            structure = flatten((inputs, named), leaves)
        arrays: list[Array] = []
        kinds: list[Any] = []
        like = None
        for leaf in leaves:
            layout = role = None
            if type(leaf) is not np.ndarray:
                if isinstance(leaf, DataNode):  # in a graph, it is the function that it was
                    return self._writer()(*inputs, **named)
                if not may_hold_numbers(leaf):
                    kinds.append(leaf is None)
                    continue
                like = leaves if is_tv_tensor(leaf) else like
                leaf, layout, role = self._converted(leaf, leaves, structure, len(kinds))
            flags = leaf.flags
            is_plain = flags.c_contiguous and flags.aligned and leaf.dtype in ELEMENT_TYPES
            if not is_plain or leaf.size > MAX_SAMPLE_SIZE:
                leaf = self._converted(leaf, leaves, structure, len(kinds))[0]
            arrays.append(leaf)
            kinds.append((leaf.dtype, leaf.ndim, layout, role))
        key = structure, *kinds
        known = self._graphs.get(key)
        traced = known or self._trace(structure, kinds)
        try:
            if place:
                results = traced.run(arrays, self.seed, *place, like)
            else:
                seed, position = self._counter.take() if traced.draws else (0, 0)
                results = traced.run(arrays, seed, 0, position, like)
        except Exception as error:
            self._explain(error, traced, is_new=not known)
            raise
        if not known:
            if len(self._graphs) >= _MOST_GRAPHS:
                self._graphs = {}
            self._graphs[key] = traced
        return traced.arrange(results, leaves)

    def _converted(
        self, leaf: Any, leaves: list[Any], structure: Structure, place: int
    ) -> tuple[Array, str, Any]:
        try:
            array, layout, role = described(leaf)
            checked_size(array.shape)
            if isinstance(role, Boxes):
                check_canvas(leaf, leaves)
            if not array.size and isinstance(leaf, list):  # labels must not become floats
                array = array.astype(np.int64)
            return plain_array(array), layout or "CHW" * is_channels_first(leaf), role
        except (TypeError, ValueError, RuntimeError) as error:  # the last is PyTorch's
            name = spelled(*input_paths(self.function, structure)[place])
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"the input {name}: {error}") from None

    def _writer(self) -> Callable[..., Any]:
        if not self._has_conditionals:
            return self.function
        from dalliance.pipeline.graph.conditionals import with_conditionals

        return with_conditionals(self.function)

    def _trace(self, structure: Structure, kinds: list[Any]) -> TracedFunction:
        paths = input_paths(self.function, structure)
        forms = [(0, "", None) if isinstance(kind, bool) else kind[1:] for kind in kinds]
        written: list[Identity] = []
        inputs: dict[str, tuple[Step, Signature]] = {}
        leaves: list[Any] = []
        with scope(written=written, parent=None, branch=None, pipeline=None):
            for path, kind, form in zip(paths, kinds, with_companions(paths, forms), strict=True):
                argument, name = str(path[0]), spelled(*path)
                if isinstance(kind, bool):
                    leaves.append(None if kind else Passed(len(leaves), name))
                    continue
                dtype, (ndim, layout, role) = kind[0], form
                layout = layout_for(self._layouts, argument, name, ndim, layout, not inputs)
                leaves.append(input_node())
                signature = Signature((None,) * ndim, dtype, layout, "cpu", LASTING, role)
                inputs[name] = leaves[-1].step, signature
            positional, named = unflatten(structure, iter(leaves))
            try:
                result = self._writer()(*positional, **named)
            except TypeError as error:
                absent = [path for path, leaf in zip(paths, leaves, strict=True) if leaf is None]
                for path in absent if "None" in str(error) else ():
                    error.add_note(f"the input {spelled(*path)} is None")
                for name in _split_arrays(paths, kinds):
                    error.add_note(
                        f"the input {name} is a tuple, or a list of arrays, so each item is a node "
                        "of its own; if they are the rows of one array, pass it through np.array"
                    )
                raise
            return TracedFunction(result, written, inputs, leaves)

    def _explain(self, error: Exception, traced: TracedFunction, *, is_new: bool) -> None:
        """Say which inputs the error is about, and how they differ from those that worked."""
        if isinstance(error, BadFileError) and error.files:
            names = " or ".join(traced.encoded) or "an input"
            error.args = (f"{names} cannot be decoded: {error.files[0].reason}",)
        notes = vars(error).get("__notes__", [])
        notes[:] = [note for note in notes if not note.startswith("while working on the sample")]
        earlier = next(reversed(self._graphs.values()), traced).kinds if is_new else {}
        for name, kind in traced.kinds.items():
            if earlier.get(name, kind) != kind:
                change = f"the input {name} is {kind}, but was {earlier[name]} in an earlier call"
                if type(error) in (TypeError, ValueError) and len(error.args) == 1:
                    error.args = (f"{error.args[0]}; {change}",)
                else:
                    error.add_note(change)


def _split_arrays(paths: list[Path], kinds: list[Any]) -> list[str]:
    """Name the containers that hold only numbers or vectors, which may be meant as one array."""
    items: dict[Path, list[Any]] = {}
    for path, kind in zip(paths, kinds, strict=True):
        whole = path
        while type(whole[-1]) is int:
            whole = whole[:-1]
        if whole != path:
            items.setdefault(whole, []).append(not isinstance(kind, bool) and kind[1] < 2)
    return [spelled(*path) for path, are_rows in items.items() if all(are_rows)]


@functools.cache
def _flat_structure(count: int) -> Structure:
    return flatten(((None,) * count, {}), [])
