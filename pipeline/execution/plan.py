"""A graph's recorded plan: its units, where their values are kept, and the code traced so far.

A unit is a step, or the steps that share one fused kernel. Its code is a tree: it is traced for the
first sample that reaches it, and again for each sample that fails one of its guards. The last units
of a stage each export one value that is needed after the stage.
"""

from __future__ import annotations

import ctypes
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.memory import address_of
from dalliance.kernels.plan import instructions as i
from dalliance.pipeline.execution.descriptors import DESCRIPTOR, Signatures
from dalliance.pipeline.graph.graph import Graph, needs
from dalliance.pipeline.operators.keys import derive_key
from dalliance.pipeline.operators.node import DataNode, NodeKey, Step

POSITIONS, INDICES = range(2)
"""The first rows of a batch's table. The others hold descriptors."""
EPOCH_SLOT = i.RESERVED
MAX_SITES = 1 << 16
MAX_VARIANTS, MAX_WORDS = 1024, 1 << 21
"""What one unit may keep. A sample that none of its variants fits is then traced on its own."""

Observer: TypeAlias = Callable[[Step, int | str, int, int, Array, str, Any], None]
"""Receives every output and every reported parameter of every step, for previews and replay.

Its arguments are the step, the output's number or the parameter's name, the sample's position and
index, and the value with its layout and role.
"""


@dataclass(eq=False)
class Export:
    """A node whose samples outlast their stage: a pipeline's output, or one for the batch stage."""

    node: DataNode
    device: str
    is_output: bool
    row: int
    arena: int
    expected: int = i.UNDECIDED
    """The bytes that each sample of the next batch is likely to have."""
    last: int = i.UNDECIDED
    """The bytes that each sample of the last batch had."""


@dataclass(eq=False)
class Stage:
    units: list[Unit] = field(default_factory=list)
    exports: list[Export] = field(default_factory=list)
    start: int = 0
    """The address of the instruction with which each sample begins."""


@dataclass(eq=False)
class Unit:
    number: int
    steps: list[Step]
    """Empty for a unit that exports."""
    is_late: bool
    """Whether it belongs to the batch stage."""
    export: Export | None = None
    variants: list[Variant] = field(default_factory=list)
    words: int = 0
    """The length of all its variants' code."""

    @property
    def is_full(self) -> bool:
        return len(self.variants) >= MAX_VARIANTS or self.words >= MAX_WORDS


class Variant(NamedTuple):
    """One traced path through a unit."""

    code: Array
    entry: int
    """The place of the first word that earlier variants lack."""
    work: list[tuple[Step, Any]]
    """The kernels, loops and Python actions that it runs, each with its step."""
    kept_alive: list[object]


class Site(NamedTuple):
    """A place in the code where samples add rows to a GPU launch, or upload something."""

    order: tuple[int, int]
    kernel: Kernel | None


class Plan:
    """Threads share a plan. Code is only ever added to it."""

    def __init__(self, graph: Graph, observer: Observer | None = None):
        self.graph, self.observer = graph, observer
        self.signatures = Signatures()
        self.actions: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        """By their id, the Python actions that code refers to."""
        self.kernel_names: dict[int, str] = {}
        self.warned: set[Hashable] = set()
        self.sites: list[Site] = []
        self._site_numbers: dict[Hashable, int] = {}
        self._lock = threading.Lock()
        self._keys: tuple[tuple[int, int], Array] = (-1, -1), np.empty(0, np.int64)
        drawing = [step for step in graph.steps if step.operator.is_drawing]
        self.key_slots = {step: EPOCH_SLOT + 1 + place for place, step in enumerate(drawing)}
        self.units: list[Unit] = []
        self.stages = Stage(), Stage()
        self._late = set(graph.batch_stage)
        self._place_values()
        for stage, steps in zip(self.stages, (graph.sample_stage, graph.batch_stage), strict=True):
            self._add_units(stage, steps)
        self.entries = np.zeros(len(self.units) + 1, np.int64)
        """The address of each unit's first variant, or 0."""
        firsts = [stage.units[0].number if stage.units else 0 for stage in self.stages]
        self._starts = np.array([[i.ENTER, 0, i.ZERO, first, 0, 0] for first in firsts], np.int64)
        for stage, start in zip(self.stages, self._starts, strict=True):
            stage.start = address_of(start)

    def _place_values(self) -> None:
        """Give each node its slots in the frame, and rows in the table if it outlasts a stage."""
        graph = self.graph
        used = [*(node for step in graph.steps for node in needs(step)), *graph.outputs]
        self.slots: dict[NodeKey, int] = {}
        self.rows: dict[NodeKey, int] = {}
        """For the nodes that are fed, and those that cross from one stage to the next."""
        self.first_free_slot, self.row_count = EPOCH_SLOT + 1 + len(self.key_slots), INDICES + 1
        for node in {node.key: node for node in used}.values():
            if node.step.operator.is_fed:
                self.rows[node.key] = self._new_rows()
            elif node.step not in graph.fused_into:
                self.slots[node.key] = self.first_free_slot
                self.first_free_slot += DESCRIPTOR
        self.exports: dict[tuple[NodeKey, str], Export] = {}
        self.outputs = [
            self._export(node, device, is_output=True)
            for node, device in zip(graph.outputs, graph.output_devices, strict=True)
        ]
        crossing = [node for step in graph.batch_stage for node in needs(step)]
        for node in crossing + [export.node for export in self.stages[1].exports]:
            if node.step not in self._late and node.key not in self.rows:
                self.rows[node.key] = self._export(node, "cpu", is_output=False).row

    def _new_rows(self) -> int:
        self.row_count += DESCRIPTOR
        return self.row_count - DESCRIPTOR

    def _export(self, node: DataNode, device: str, *, is_output: bool) -> Export:
        if (node.key, device) not in self.exports:
            arena = i.FIRST_RESULT_ARENA + len(self.exports)
            export = Export(node, device, is_output, self._new_rows(), arena)
            self.exports[node.key, device] = export
            self.stages[node.step in self._late or device == "gpu"].exports.append(export)
        return self.exports[node.key, device]

    def _add_units(self, stage: Stage, steps: list[Step]) -> None:
        members: dict[Step, list[Step]] = defaultdict(list)
        for step in steps:
            if self.observer or not step.operator.is_fed:
                members[self.graph.fused_into.get(step, step)].append(step)
        groups = [(members[step], None) for step in steps if step in members]
        # Exports that shared a unit would need a variant for each combination of their signatures.
        for group, export in [*groups, *(([], export) for export in stage.exports)]:
            stage.units.append(Unit(len(self.units), group, stage is self.stages[1], export))
            self.units.append(stage.units[-1])

    @property
    def arena_count(self) -> int:
        return i.FIRST_RESULT_ARENA + len(self.exports)

    def last_step(self, unit: Unit) -> Step:
        """Return the step under whose name a unit's time and errors go."""
        return unit.export.node.step if unit.export else unit.steps[-1]

    def is_in_table(self, node: DataNode, unit: Unit) -> bool:
        """Whether a unit finds a node in the batch's table, and not in the sample's frame."""
        return node.step.operator.is_fed or (unit.is_late and node.step not in self._late)

    def keys(self, seed: int, epoch: int) -> Array:
        """Return what the frame holds from `EPOCH_SLOT` on: the epoch, and the steps' keys."""
        known, keys = self._keys
        if known != (seed, epoch):
            streams = [self.graph.streams[step.identity] for step in self.key_slots]
            words = [derive_key(seed if own is None else own, epoch, name) for own, name in streams]
            keys = np.array([epoch, *words], np.uint64).view(np.int64)
            self._keys = (seed, epoch), keys
        return keys

    def site(self, key: Hashable, site: Site) -> int:
        """Return the number of a site, which the variants of a unit share."""
        with self._lock:
            if key not in self._site_numbers:
                if len(self.sites) == MAX_SITES:
                    raise ValueError(f"a graph may have up to {MAX_SITES:,} launches on the GPU")
                self._site_numbers[key] = len(self.sites)
                self.sites.append(site)
            return self._site_numbers[key]

    def add(self, unit: Unit, variant: Variant, failed_guard: int | None) -> None:
        """Link a variant to the guard at an address, or else make it the unit's first."""
        entry = address_of(self.entries) + 8 * unit.number
        link = ctypes.c_int64.from_address(failed_guard + 8 * i.WORDS if failed_guard else entry)
        with self._lock:  # which also keeps the link from being seen before the code
            unit.variants.append(variant)
            unit.words += variant.code.size
        with self._lock:
            if not link.value:  # another thread may have traced this place meanwhile
                link.value = address_of(variant.code) + 8 * variant.entry
