"""The nodes and steps that operators record while a graph is written."""

from __future__ import annotations

import builtins
import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from dalliance.pipeline.operators.declaration import Declaration

_serials = itertools.count()

NodeKey: TypeAlias = tuple[int, int]
"""A step's serial number, and the number of one of its outputs."""


@dataclass(frozen=True, eq=False)
class Identity:
    """One operator as the user wrote it. The steps that share an identity draw alike."""

    kind: str
    name: str | None
    seed: int | None
    location: str
    parent: Identity | None
    """The composite operator that this one is a part of."""
    operator: Declaration
    inputs: tuple[Any, ...]
    by_user: bool
    """False for the parts that a composite adds by itself."""
    results: list[tuple[int, int]] = field(default_factory=list)
    """The keys of the nodes that the call returned, in order."""
    sinks: list[Step] = field(default_factory=list)
    """Its steps that give no node, and are run for their effects."""
    serial: int = field(default_factory=lambda: next(_serials))
    branch: Branch | None = field(default_factory=lambda: current_scope().branch)

    @property
    def written(self) -> Identity:
        """This operator, or else the nearest composite around it, that the user wrote."""
        return self if self.by_user or self.parent is None else self.parent.written

    @property
    def listed(self) -> bool:
        """Whether the user gave it a list of nodes, such as `[image, mask]`."""
        lists = (each for each in self.written.inputs if isinstance(each, list | tuple))
        return any(isinstance(item, DataNode) for each in lists for item in each)


@dataclass(frozen=True, eq=False)
class Branch:
    """The samples of `parent` for which the integer scalar `selector` equals `value`."""

    parent: Branch | None
    selector: DataNode
    value: int


@dataclass(frozen=True)
class Scope:
    """Where operators are being written."""

    written: list[Identity] | None = None
    """The open pipeline's operators, used or not. None outside a pipeline."""
    parent: Identity | None = None
    branch: Branch | None = None
    pipeline: Any = None


_scope: ContextVar[Scope | None] = ContextVar("scope", default=None)


def current_scope() -> Scope:
    return _scope.get() or Scope()


@contextmanager
def scope(**changes: Any) -> Iterator[None]:
    """Write operators with some fields of the current scope changed."""
    token = _scope.set(replace(current_scope(), **changes))
    try:
        yield
    finally:
        _scope.reset(token)


@dataclass(eq=False)
class Step:
    """An operator connected to its inputs."""

    operator: Declaration
    identity: Identity
    inputs: tuple[DataNode, ...]
    arguments: dict[str, DataNode]
    branch: Branch | None
    serial: int = field(default_factory=lambda: next(_serials))

    def __post_init__(self) -> None:
        operator = self.operator
        follows = operator.device is None and operator.reads_inputs and not operator.host_only
        inherits = follows and any(node.step.asks_for_gpu for node in self.inputs)
        self.asks_for_gpu: bool = inherits or operator.device in ("gpu", "mixed")


def _method(name: str, *, reflected: bool = False) -> Callable[..., DataNode]:
    def method(self: DataNode, *others: Any, **options: Any) -> DataNode:
        operands = (*others, self) if reflected else (self, *others)
        node: DataNode = DataNode._methods[name](*operands, **options)
        return node

    return method


class DataNode:
    """One output of an operator: a batch that does not exist until the pipeline runs."""

    __array_ufunc__ = None  # NumPy arrays defer to the reflected operators here
    _methods: ClassVar[Mapping[str, Callable[..., Any]]]
    """What a node's methods and Python's operators on it do. The public package chooses them."""

    def __init__(self, step: Step, index: int = 0):
        self.step = step
        self.index = index
        self.key = step.serial, index

    def __repr__(self) -> str:
        return f"<DataNode of {self.step.identity.kind} at {self.step.identity.location}>"

    @builtins.property
    def name(self) -> str:
        identity = self.step.identity
        name = identity.name or f"{identity.kind}_{self.step.serial}"
        return f"{name}[{self.index}]" if self.step.operator.output_count > 1 else name

    @builtins.property
    def device(self) -> str:
        """Where the graph asks for its batches to be: "cpu" or "gpu"."""
        return "gpu" if self.step.asks_for_gpu else "cpu"

    def source_info(self, *, device: str = "cpu") -> DataNode:
        """Return a node that gives the name of each sample's file, as bytes."""
        return self.property("source_info", device=device)

    def property(self, key: str, *, device: str = "cpu") -> DataNode:
        """The same as `fn.get_property`."""
        node: DataNode = DataNode._methods["property"](self, key=key, device=device)
        return node

    def __hash__(self) -> int:
        return id(self)

    def __bool__(self) -> bool:  # not NoReturn, which would refuse `if` in conditional pipelines
        raise TypeError(
            "a graph node holds a value for each sample, so `if`, `and`, `or` and `not` cannot "
            "test it. Use @pipeline_def(enable_conditionals=True), fn.random_apply, or & and |, "
            "which also stand in for `in`, any() and all()"
        )

    if TYPE_CHECKING:
        __iter__: ClassVar[None]  # or checkers would iterate through `__getitem__`
    else:

        def __iter__(self):
            raise TypeError(f"{self.step.identity.kind} gave one output, which cannot be unpacked")

    gpu, cpu, shape = _method("gpu"), _method("cpu"), _method("shape")
    __getitem__ = _method("getitem")
    __neg__, __pos__ = _method("neg"), _method("pos")
    __abs__, __invert__ = _method("abs"), _method("invert")
    __round__ = _method("round")
    __add__, __radd__ = _method("add"), _method("add", reflected=True)
    __sub__, __rsub__ = _method("sub"), _method("sub", reflected=True)
    __mul__, __rmul__ = _method("mul"), _method("mul", reflected=True)
    __truediv__, __rtruediv__ = _method("truediv"), _method("truediv", reflected=True)
    __floordiv__, __rfloordiv__ = _method("floordiv"), _method("floordiv", reflected=True)
    __mod__, __rmod__ = _method("mod"), _method("mod", reflected=True)
    __pow__, __rpow__ = _method("pow"), _method("pow", reflected=True)
    __and__, __rand__ = _method("and"), _method("and", reflected=True)
    __or__, __ror__ = _method("or"), _method("or", reflected=True)
    __xor__, __rxor__ = _method("xor"), _method("xor", reflected=True)
    __lshift__, __rlshift__ = _method("lshift"), _method("lshift", reflected=True)
    __rshift__, __rrshift__ = _method("rshift"), _method("rshift", reflected=True)
    __lt__, __le__, __gt__, __ge__ = _method("lt"), _method("le"), _method("gt"), _method("ge")
    __eq__, __ne__ = _method("eq"), _method("ne")  # type: ignore[assignment]
