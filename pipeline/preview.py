"""Draws a grid of samples by stages, with the drawn parameters, masks and boxes."""

from __future__ import annotations

import os
import textwrap
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dalliance.pipeline.roles import Boxes, Labels, Mask
from dalliance.kernels.batch import Array
from dalliance.pipeline.branches import Merge
from dalliance.pipeline.executor import Job
from dalliance.pipeline.graph import Graph
from dalliance.pipeline.node import Identity, Step
from dalliance.pipeline.replay import History, Value, mixes_samples, retrace
from dalliance.pipeline.runtime import Runtime

_CELL, _GAP, _LINE, _LINES, _WRAP = 176, 10, 13, 4, 33  # pixels; lines and letters of a caption
_INK, _FAINT = (20, 20, 20), (130, 130, 130)
_PALETTE = np.array([
    (230, 60, 60), (60, 200, 80), (60, 120, 255), (255, 200, 0), (220, 70, 220), (0, 215, 215),
    (255, 130, 20), (150, 100, 230),
])  # fmt: skip

_Column = tuple[Identity, int]


@dataclass
class _Cell:
    picture: Value
    marks: list[Value] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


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
    grid = [_cells(graph, history) for history in histories.values()]
    columns = sorted({c for row in grid for c in row}, key=lambda c: (c[0].serial, c[1]))
    if not columns or again.outputs is None:
        raise ValueError("no stage of this graph gives pictures, with the layout HWC or CHW")
    height = _CELL + (_LINES + 1) * _LINE + _GAP
    size = _GAP + len(columns) * (_CELL + _GAP), 2 * _GAP + _LINE + len(grid) * height
    sheet = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(11)
    sources = again.outputs[0].sources
    for place, column in enumerate(columns):
        left = _GAP + place * (_CELL + _GAP)
        title = graph.labels[column[0]] + (f" [{column[1]}]" if column[1] else "")
        draw.text((left, _GAP), title[-_WRAP:], _INK, font)
        for number, row in enumerate(grid):
            top = 2 * _GAP + _LINE + number * height
            if place == 0:
                name = os.path.basename(sources[number]).encode(errors="replace").decode()
                draw.text((left, top), name, _INK, font)
            if column not in row:
                draw.text((left, top + _CELL // 2), "branch not taken", _FAINT, font)
                continue
            sheet.paste(_paint(row[column]), (left, top + _LINE))
            lines = [line for note in row[column].notes for line in textwrap.wrap(note, _WRAP)]
            for at, line in enumerate(lines[:_LINES]):
                draw.text((left, top + _CELL + (at + 1) * _LINE), line, _INK, font)
    return sheet


def _channels_last(value: Value) -> Array:
    array = np.moveaxis(value.array, 0, -1) if value.layout == "CHW" else value.array
    return np.atleast_3d(array)


def _is_picture(value: Value) -> bool:
    if value.role is not None or value.array.ndim != 3 or not value.array.size:
        return False
    return value.layout in ("HWC", "CHW", "") and _channels_last(value).shape[2] <= 4


def _cells(graph: Graph, history: History) -> dict[_Column, _Cell]:
    """Find the picture that each of the user's operators gave, and the marks that go with it."""
    cells: dict[_Column, _Cell] = {}
    marks: dict[type, Value] = {}
    newest = None
    for value in sorted(history.values, key=lambda value: (value.step.serial, value.index)):
        identity = value.step.identity
        if value.role is not None:
            marks[type(value.role)] = value
            if newest and (newest.picture.step.identity is identity or _fits(newest, value)):
                others = [each for each in newest.marks if type(each.role) is not type(value.role)]
                newest.marks = [*others, value]
        elif _is_picture(value) and not isinstance(value.step.operator, Merge):
            written = identity.written
            twins = sum(column[0] is written for column in cells) if written is identity else 0
            newest = cells[written, twins] = _Cell(value, list(marks.values()))
    for step, name, drawn in sorted(history.draws, key=lambda draw: draw[0].serial):
        found = _shown_with(graph, step, name, cells)
        if found and drawn.size <= 8:
            numbers = ", ".join(
                f"{v:.3g}" if isinstance(v, float) else f"{v}" for v in drawn.ravel().tolist()
            )
            found[0].notes.append(f"{found[1]} = {numbers}")
    return cells


def _fits(cell: _Cell, mark: Value) -> bool:
    """Whether a mark is the first of its kind, and so describes the picture before it."""
    return all(type(each.role) is not type(mark.role) for each in cell.marks)


def _shown_with(
    graph: Graph, step: Step, name: str, cells: dict[_Column, _Cell]
) -> tuple[_Cell, str] | None:
    """Follow a draw to the first picture that it affects, and name it as that argument."""
    reached = {step: name or step.identity.kind.removeprefix("random.")}
    for later in graph.steps:
        if later.branch is not None and later.branch.selector.step in reached:
            reached.setdefault(later, reached[later.branch.selector.step])
        for node in later.inputs:
            if node.step in reached:
                reached.setdefault(later, reached[node.step])
        for argument, node in later.arguments.items():
            if node.step in reached:
                reached.setdefault(later, argument)
        if later in reached and (later.identity.written, 0) in cells:
            return cells[later.identity.written, 0], reached[later]
    return None


def _as_rgb(value: Value) -> Array:
    """Show integers over their type's range, and floats over 0 to 1, 0 to 255, or their own."""
    array = _channels_last(value)
    pixels = np.nan_to_num(array.astype(np.float32), posinf=0, neginf=0)
    low, high = float(pixels.min()), float(pixels.max())
    if array.dtype.kind == "u":
        low, high = 0, np.iinfo(array.dtype).max
    elif low >= 0 and high <= 255:
        low, high = 0, 1 if high <= 1 else 255 if high > 8 else high
    scaled = (pixels - low) * (255 / (high - low or 1))
    return np.repeat(scaled[..., :1], 3, axis=2) if array.shape[2] < 3 else scaled[..., :3]


def _paint(cell: _Cell) -> Image.Image:
    pixels = _as_rgb(cell.picture)
    height, width = pixels.shape[:2]
    for mark in cell.marks:
        if isinstance(mark.role, Mask) and _channels_last(mark).shape[:2] == (height, width):
            labels = _channels_last(mark)[..., 0].astype(np.int64)
            tinted = 0.5 * pixels + 0.5 * _PALETTE[labels % len(_PALETTE)]
            pixels = np.where(labels[..., None] != 0, tinted, pixels)
    scale = _CELL / max(height, width)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    filter = Image.Resampling.NEAREST if scale > 2 else Image.Resampling.BILINEAR
    picture = Image.fromarray(np.rint(pixels).astype(np.uint8)).resize(size, filter)
    draw = ImageDraw.Draw(picture)
    names = [m.array.ravel().tolist() for m in cell.marks if isinstance(m.role, Labels)]
    for mark in cell.marks:
        if isinstance(mark.role, Boxes):
            unit = np.array(size if mark.role.relative else (scale, scale))
            for number, box in enumerate(mark.array.reshape(-1, 2, 2) * unit):
                start = box[0] - box[1] / 2 if mark.role.format == "cxcywh" else box[0]
                end = box[1] if mark.role.format == "ltrb" else start + box[1]
                draw.rectangle([*start, *np.maximum(end - 1, start)], outline="yellow", width=2)
                if names and number < len(names[0]):
                    draw.text(tuple(start + 3), str(names[0][number]), "yellow")
    return picture
