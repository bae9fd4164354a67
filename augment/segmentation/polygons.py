"""`select_masks`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dalliance.augment.geometry.boxes import Selection, kept_rows
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import I32, I64
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample

_ABSENT, _REPEATED, _OUTSIDE = range(1, 4)
_FAULTS = {
    _ABSENT: "no polygon has the mask id {}",
    _REPEATED: "mask_ids must not repeat, but {} does",
    _OUTSIDE: "a polygon of the mask {} must have 0 <= start <= end <= the number of vertices",
}


@Translated
def _count(row: View) -> None:
    """Count the selected polygons and their vertices, or give a fault and its mask's id."""
    ids, polygons = view(row[0], row[1], np.int32), view(row[2], row[3], np.int32)
    result, rows, vertices, fault = view(row[4], row[5], np.int64), 0, 0, 0
    for k in range(row[1]):
        before, result[3] = rows, ids[k]
        for at in range(0, row[3], 3):
            if polygons[at] == ids[k]:
                rows, vertices = rows + 1, vertices + polygons[at + 2] - polygons[at + 1]
                if not 0 <= polygons[at + 1] <= polygons[at + 2] <= row[6]:
                    fault = _OUTSIDE
        for earlier in range(k):
            fault = _REPEATED if ids[earlier] == ids[k] else fault
        fault = _ABSENT if rows == before else fault
        if fault:
            break
    result[0], result[1], result[2] = rows, vertices, fault


@Translated
def _select(row: View) -> None:
    """Write the selected polygons, and the places of their vertices."""
    ids, polygons = view(row[0], row[1], np.int32), view(row[2], row[3], np.int32)
    kept, places = view(row[4], row[5], np.int32), view(row[6], row[7], np.int32)
    filled, vertices = 0, 0
    for k in range(row[1]):
        for at in range(0, row[3], 3):
            if polygons[at] == ids[k]:
                kept[filled], kept[filled + 1] = k if row[8] else ids[k], vertices
                for place in range(polygons[at + 1], polygons[at + 2]):
                    places[vertices], vertices = place, vertices + 1
                kept[filled + 2], filled = vertices, filled + 3


class SelectMasks(Operator, kind="segmentation.select_masks"):
    """Keep the polygons of some masks. Returns (polygons, vertices), in the order of `mask_ids`.

    The polygons and vertices are those of `readers.coco(polygon_masks=True)`: rows of a mask's id,
    its first vertex and the one past its last, and a row of coordinates for each vertex.

    Args:
        reindex_masks: Replace each mask's id by its place in `mask_ids`.
    """

    reindex_masks: bool = False

    role_rules = Rules(Rule.REFUSED, labels=Rule.DROPPED, keypoints=Rule.SELECTED)
    host_only = True
    result_form = ResultForm(2)

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        return inputs[2] if index else None

    def run(
        self, ctx: Context, mask_ids: Sample, polygons: Sample, vertices: Sample
    ) -> list[Sample]:
        if mask_ids.dtype.kind not in "iu" or polygons.dtype.kind not in "iu":
            raise TypeError(
                f"mask_ids and polygons must be integers, not {mask_ids.dtype} and {polygons.dtype}"
            )
        if mask_ids.ndim > 1 or polygons.ndim != 2 or vertices.ndim != 2 or polygons.shape[1] != 3:
            raise ValueError(
                "mask_ids, polygons and vertices must have the shapes (M,), (P, 3) and (V, D), "
                f"not {mask_ids.shape}, {polygons.shape} and {vertices.shape}"
            )
        given = ctx.converted(mask_ids, I32), ctx.converted(polygons, I32)
        ctx.call(_count, *given, result := ctx.empty((4,), I64), vertices.shape[0])
        rows, points, fault, culprit = ctx.values(result)
        for kind, message in _FAULTS.items():
            if fault == kind:
                raise ValueError(message.format(culprit))
        kept, places = ctx.output((rows, 3), I32), ctx.empty((points,), I32)
        ctx.call(_select, *given, kept, places, self.reindex_masks)
        return [kept, kept_rows(ctx, vertices, Selection(places, vertices.shape[0]))]
