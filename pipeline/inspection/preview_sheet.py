"""Draws a preview's grid: pictures with their masks, boxes and keypoints on top, and captions."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dalliance.kernels.batch import Array
from dalliance.pipeline.inspection.replay import Value
from dalliance.pipeline.operators.roles import Boxes, Keypoints, Labels, Mask

_CELL, _GAP, _LINE = 200, 12, 15  # pixels
_LETTERS, _MOST_LINES = 34, 5  # of a caption
_INK, _FAINT, _PANEL, _IGNORED = (25, 25, 30), (120, 120, 128), (240, 240, 243), (170, 170, 175)
_PALETTE = np.array([
    (255, 130, 20), (255, 70, 90), (40, 220, 110), (70, 160, 255), (255, 215, 0), (235, 100, 245),
    (0, 225, 225), (170, 140, 255), (190, 235, 60), (255, 170, 190),
])  # fmt: skip


@dataclass(eq=False)
class Cell:
    picture: Value
    overlays: dict[type, Value] = field(default_factory=dict)
    """The mask, keypoints, boxes and labels, by the type of their role."""
    notes: list[str] = field(default_factory=list)
    undo: Callable[[Array], Array] | None = None
    """Takes normalised RGB pixels back to the levels that they had."""


def is_picture(value: Value) -> bool:
    if value.role is not None or not value.array.size:
        return False
    plain = value.array.ndim == 3 and value.layout in ("HWC", "CHW", "WHC", "")
    return (plain or value.layout == "HW") and _channels_last(value).shape[2] <= 4


def draw_sheet(
    titles: Sequence[str], rows: Sequence[tuple[str, Sequence[Cell | None]]]
) -> Image.Image:
    """A row is a sample's name and a cell for each title, or None where it took another branch."""
    captions = [[_caption(cell) for cell in cells] for _, cells in rows]
    heights = [_CELL + (max(map(len, row)) + 1) * _LINE + _GAP + 4 for row in captions]
    top, pitch = _LINE + 2 * _GAP, _CELL + _GAP
    sheet = Image.new("RGB", (_GAP + len(titles) * pitch, top + sum(heights)), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(12)
    for place, title in enumerate(titles):
        draw.text((_GAP + place * pitch, _GAP - 2), title[-28:], _INK, ImageFont.load_default(14))
    for (name, cells), lines, height in zip(rows, captions, heights, strict=True):
        draw.text((_GAP, top - 1), name.encode(errors="replace").decode(), _FAINT, font)
        for place, (cell, caption) in enumerate(zip(cells, lines, strict=True)):
            x, y = _GAP + place * pitch, top + _LINE
            draw.rectangle((x, y, x + _CELL - 1, y + _CELL - 1), _PANEL)
            if cell is None:
                draw.text((x + _CELL // 2, y + _CELL // 2), "branch not taken", _FAINT, font, "mm")
                continue
            tile = paint(cell, font)
            sheet.paste(tile, (x + (_CELL - tile.width) // 2, y + (_CELL - tile.height) // 2))
            for at, line in enumerate(caption):
                draw.text((x, y + _CELL + 2 + at * _LINE), line, _INK if at else _FAINT, font)
        top += height
    return sheet


def _caption(cell: Cell | None) -> list[str]:
    if cell is None:
        return []
    array = cell.picture.array
    lines = [line for note in cell.notes for line in textwrap.wrap(note, _LETTERS)]
    lines = lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "..."]
    return [f"{' x '.join(map(str, array.shape))}  {array.dtype}", *lines]


def _channels_last(value: Value) -> Array:
    return np.atleast_3d(np.moveaxis(value.array, 0, -1) if value.layout == "CHW" else value.array)


def _as_rgb(cell: Cell) -> Array:
    """Show levels over 0 to 1 or 0 to 255 if nearly all lie there, and else over their range."""
    array = _channels_last(cell.picture)
    colours = array[..., :3] if array.shape[2] >= 3 else np.repeat(array[..., :1], 3, axis=2)
    if array.dtype == np.uint8:
        return colours
    pixels = np.nan_to_num(colours.astype(np.float64), posinf=0, neginf=0)
    for levels in [cell.undo(pixels), pixels] if cell.undo else [pixels]:
        low, high = np.percentile(levels, (3, 97))
        white = 1 if high < 8 else 255
        if low >= -0.1 * white and high <= 1.1 * white:
            scaled = levels / white
            break
    else:
        scaled = (pixels - min(pixels.min(), 0)) / (pixels.max() - min(pixels.min(), 0) or 1)
    rgb: Array = np.rint(scaled.clip(0, 1) * 255).astype(np.uint8)
    return rgb


def paint(cell: Cell, font: Any) -> Image.Image:
    """Return a cell's picture at the size at which it is shown, with its mask and boxes."""
    pixels = _as_rgb(cell)
    height, width = pixels.shape[:2]
    scale = _CELL / max(height, width)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    filter = Image.Resampling.NEAREST if scale > 2 else Image.Resampling.BICUBIC
    tile = Image.fromarray(pixels).resize(size, filter)
    mask, boxes = cell.overlays.get(Mask), cell.overlays.get(Boxes)
    if mask is not None and mask.array.ndim in (2, 3):
        labels = _channels_last(mask)
        if labels.shape[:2] == (height, width) and labels.size:
            tile = _tinted(tile, labels, mask.role.fill)
    if boxes is not None and boxes.array.shape[1:] == (4,):
        unit = size if boxes.role.relative else (size[0] / width, size[1] / height)
        _outline(tile, boxes, unit, cell.overlays.get(Labels), font)
    if (points := cell.overlays.get(Keypoints)) is not None and points.array.size:
        _dot(tile, points, size if points.role.relative else (size[0] / width, size[1] / height))
    return tile


def _tinted(tile: Image.Image, mask: Array, fill: float) -> Image.Image:
    """Give each label but 0 a colour and a rim. The label of padding is hatched."""
    rows = ((np.arange(tile.height) + 0.5) * (mask.shape[0] / tile.height)).astype(int)
    columns = ((np.arange(tile.width) + 0.5) * (mask.shape[1] / tile.width)).astype(int)
    planes = np.nan_to_num(mask[rows][:, columns].astype(np.float64)).clip(-1e9, 1e9)
    labels = planes.max(axis=2).astype(np.int64)
    around = np.pad(labels, 1, mode="edge")
    sides = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
    opacity = np.where((np.array(sides) != labels).any(axis=0), 1.0, 0.4)
    colours = _PALETTE[labels % len(_PALETTE)]
    padding = labels == fill
    colours[padding] = _IGNORED
    opacity[padding] = 0.7 * (np.indices(labels.shape).sum(axis=0) % 7 == 0)[padding]
    opacity = (opacity * (labels != 0))[..., None]
    mixed = np.asarray(tile) * (1 - opacity) + colours * opacity
    return Image.fromarray(np.rint(mixed).astype(np.uint8))


def _outline(
    tile: Image.Image, boxes: Value, unit: tuple[float, float], labels: Value | None, font: Any
) -> None:
    draw, rows = ImageDraw.Draw(tile), np.nan_to_num(boxes.array.astype(np.float64))
    named = labels is not None and labels.array.size == len(rows)
    names = labels.array.ravel().tolist() if labels and named else [None] * len(rows)
    for (start, end), name in zip(rows.reshape(-1, 2, 2) * unit, names, strict=True):
        start = start - end / 2 if boxes.role.format == "cxcywh" else start
        end = end if boxes.role.format == "ltrb" else start + end
        start, end = np.rint(np.clip([start, end], -_CELL, 2 * _CELL))
        colour = tuple(_PALETTE[name % len(_PALETTE) if isinstance(name, int) else 0].tolist())
        draw.rectangle([*start, *np.maximum(end - 1, start)], outline=colour, width=2)
        if name is not None:
            text, (x, y) = f"{name:g}", start.clip(0, np.subtract(tile.size, (10, 13)))
            draw.rectangle((x, y, x + draw.textlength(text, font) + 4, y + 13), colour)
            draw.text((x + 2, y - 1), text, _INK, font)


def _dot(tile: Image.Image, points: Value, unit: tuple[float, float]) -> None:
    """Draw the visible keypoints. Each has the colour of its number, so a flip's swaps show."""
    draw = ImageDraw.Draw(tile)
    for *object_, number in np.ndindex(points.array.shape[:-1]):
        row = points.array[(*object_, number)].astype(np.float64)
        x, y = row[:2] * unit
        if row[2:3].all() and 0 <= x <= tile.width and 0 <= y <= tile.height:
            colour = tuple(_PALETTE[number % len(_PALETTE)].tolist())
            draw.ellipse((x - 3, y - 3, x + 3, y + 3), colour, _INK)
