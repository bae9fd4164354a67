"""Arranges a preview: which picture, masks, boxes and draws each stage shows for each sample."""

from __future__ import annotations

import os
from collections.abc import Iterator

from PIL import Image

from dalliance.kernels.batch import Array
from dalliance.pipeline.execution.executor import Job
from dalliance.pipeline.execution.runtime import Runtime
from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.inspection.preview_sheet import Cell, draw_sheet, is_picture
from dalliance.pipeline.inspection.replay import History, Value, mixes_samples, retrace
from dalliance.pipeline.operators.node import Identity, Step

_Column = tuple[Identity, int]
"""An operator that the user wrote, and the number of one of its pictures."""

_MOST_NUMBERS = 8  # a larger draw is noise, not a parameter


def preview(runtime: Runtime, rows: int) -> Image.Image:
    graph, job = runtime.executor.graph, runtime.schedule.peek()
    if job is None:
        raise ValueError("the source's epoch has ended, so there is no next batch to preview")
    if job.error is not None:
        raise job.error
    wanted = slice(None if mixes_samples(graph) else rows)
    feeds = {step: tuple(each.take(wanted) for each in fed) for step, fed in job.feeds.items()}
    again = Job(job.samples.take(wanted), feeds)
    histories = retrace(runtime, again, job.samples.positions[:rows].tolist())
    if again.outputs is None:
        raise ValueError("the first samples of the next batch are all skipped; see pipe.errors")
    first = again.outputs[0]
    sources = dict(zip(first.positions.tolist(), first.sources, strict=True))
    grid = [(os.path.basename(sources[at]), cells(graph, each)) for at, each in histories.items()]
    columns = sorted({c for _, row in grid for c in row}, key=lambda c: (c[0].serial, c[1]))
    if not columns:
        raise ValueError("no stage of this graph gives pictures, with the layout HWC, CHW or HW")
    titles = [
        graph.labels[identity].rpartition("/")[2].removesuffix("#0") + f" [{twin}]" * (twin > 0)
        for identity, twin in columns
    ]
    return draw_sheet(titles, [(name, [row.get(c) for c in columns]) for name, row in grid])


def cells(graph: Graph, history: History) -> dict[_Column, Cell]:
    """Find the picture that each of the user's operators gave, and what is shown with it."""
    values = sorted(history.values, key=lambda value: (value.step.serial, value.index))
    values = [value for value in values if not value.step.operator.input_branches]
    found: dict[_Column, Cell] = {}
    by_node: dict[tuple[int, int], Cell] = {}
    parents: dict[Cell, Cell | None] = {}
    overlays = [value for value in values if value.role is not None]
    givers = {overlay.step for overlay in overlays if len(overlay.step.inputs) == 1}
    hidden = {step.inputs[0].key for step in givers} - {node.key for node in graph.outputs}
    hidden -= {node.key for step in graph.steps if step not in givers for node in step.inputs}
    for value in filter(is_picture, values):
        if (value.step.serial, value.index) in hidden:
            continue  # a mask that has yet to get its role
        written = value.step.identity.written
        # Of the pictures that a composite makes on its way, the last one is its result.
        twin = sum(column[0] is written for column in found) * (written is value.step.identity)
        parent = next((by_node[key] for key in _upstream(value) if key in by_node), None)
        cell = by_node[value.step.serial, value.index] = found[written, twin] = Cell(value)
        parents[cell] = parent
    with_roles = {(overlay.step.serial, overlay.index) for overlay in overlays}
    first_pictures = [cell for cell, parent in parents.items() if parent is None]
    for overlay in overlays if found else ():
        is_new = with_roles.isdisjoint(_upstream(overlay))
        for cell in first_pictures if is_new else [_picture_of(overlay, list(found.values()))]:
            earlier = cell.overlays.get(type(overlay.role))
            if earlier is None or earlier.step.identity is not overlay.step.identity:
                cell.overlays[type(overlay.role)] = overlay
    for cell, parent in parents.items():
        cell.overlays = (parent.overlays if parent else {}) | cell.overlays
        own = getattr(cell.picture.step.operator, "denormalized", None)
        cell.undo = own or (parent.undo if parent else None)
    for step, name, drawn in sorted(history.draws, key=lambda draw: draw[0].serial):
        shown = _shown_with(graph, step, name, found)
        if shown and drawn.size <= _MOST_NUMBERS:
            shown[0].notes.append(f"{shown[1]} = {_numbers(drawn)}")
    return found


def _upstream(value: Value) -> Iterator[tuple[int, int]]:
    """Yield the keys of the nodes that a value was made from, nearest first."""
    inputs = value.step.inputs
    queue = [*inputs[value.index : value.index + 1], *inputs]
    for node in queue:
        yield node.key
        queue += [each for each in node.step.inputs if not any(each is seen for seen in queue)]


def _steering(step: Step) -> set[Step]:
    return {step, *(node.step for node in step.arguments.values())}


def _picture_of(overlay: Value, shown: list[Cell]) -> Cell:
    """Return the picture that a changed mask, boxes or labels belong to."""
    step, place = overlay.step, (overlay.step.serial, overlay.index)
    before = [cell for cell in shown if (cell.picture.step.serial, cell.picture.index) < place]
    together = [c for c in shown if c.picture.step.identity.written is step.identity.written]
    if together:
        return [together[0], *(cell for cell in together if cell in before)][-1]
    # A script may move the picture and its boxes in separate calls, as flip and bb_flip do.
    partners = [cell for cell in shown if _steering(cell.picture.step) & _steering(step)]
    kind = step.identity.kind
    partners = partners or [c for c in shown if kind.endswith(c.picture.step.identity.kind)]
    if partners:
        return min(partners, key=lambda cell: abs(cell.picture.step.serial - step.serial))
    return before[-1] if before else shown[0]


def _numbers(drawn: Array) -> str:
    items = drawn.ravel().tolist()
    return ", ".join(f"{v:.3g}" if isinstance(v, float) and abs(v) < 999 else f"{v}" for v in items)


def _shown_with(
    graph: Graph, step: Step, name: str, found: dict[_Column, Cell]
) -> tuple[Cell, str] | None:
    """Follow a draw to the first picture that it affects. The first argument it fills names it."""
    reached = {step: name or step.identity.name or ""}
    for later in graph.steps:
        if later.branch is not None and later.branch.selector.step in reached:
            reached.setdefault(later, reached[later.branch.selector.step])
        for argument, node in later.arguments.items():
            if node.step in reached:
                reached.setdefault(later, reached[node.step] or argument)
        for node in later.inputs:
            if node.step in reached and not later.operator.input_branches:
                reached.setdefault(later, reached[node.step])
        if later in reached and (later.identity.written, 0) in found:
            fallback = step.identity.kind.removeprefix("random.")
            return found[later.identity.written, 0], reached[later] or fallback
    return None
