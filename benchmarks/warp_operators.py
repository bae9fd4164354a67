"""Warps, area resizing and reflected padding, on the batch of the other single operators."""

from typing import Any

import albumentations as A
import cv2
import numpy as np
from torchvision.transforms import v2

from benchmarks.entrants import Start
from benchmarks.timing import OURS, Job
from dalliance import fn, types

SIZE = (224, 224)


def warp_jobs(pixels: Any, limit: str) -> list[Job]:
    """`pixels` makes the entrants, as `benchmarks.operators` defines it."""

    def ours(operator: Any, *given: Any, **named: Any) -> dict[str, Start]:
        return {OURS: pixels.graphs(lambda _, x: operator(x, *given, **named))[OURS]}

    def opencv(function: Any, side: int = SIZE[0]) -> dict[str, Start]:
        return {"OpenCV": pixels.into(function, (side, side, 3))}

    def by_area(side: int) -> dict[str, Start]:
        return ours(fn.resize, size=side, interp_type=types.INTERP_AREA) | opencv(
            lambda x, out: cv2.resize(x, (side, side), out, interpolation=cv2.INTER_AREA), side
        )

    def rotated(interp_type: int, border_mode: str, border: int) -> dict[str, Start]:
        turn = cv2.getRotationMatrix2D((111.5, 111.5), 20, 1)
        settings = {"interp_type": interp_type, "border_mode": border_mode}
        return ours(fn.rotate, angle=20, keep_size=True, **settings) | opencv(
            lambda x, out: cv2.warpAffine(x, turn, SIZE, out, interp_type, border)
        )

    corners = np.array([[0, 0], [223, 0], [223, 223], [0, 223]], np.float32)
    moved = np.array([[20, 35], [190, 12], [200, 180], [40, 210]], np.float32)
    matrix = cv2.getPerspectiveTransform(corners, moved)
    rows, columns = np.indices(SIZE, np.float32)
    mapx, mapy = columns + 5 * np.sin(rows / 20), rows + 5 * np.sin(columns / 20)
    exact = {
        "perspective": ours(fn.perspective, matrix, inverse_map=False, pixel_origin="center")
        | opencv(lambda x, out: cv2.warpPerspective(x, matrix, SIZE, out)),
        "remap": ours(fn.remap, mapx, mapy, pixel_origin="center")
        | opencv(lambda x, out: cv2.remap(x, mapx, mapy, cv2.INTER_LINEAR, out)),
        "rotate, cubic": rotated(cv2.INTER_CUBIC, "constant", cv2.BORDER_CONSTANT),
        "rotate, reflected border": rotated(
            cv2.INTER_LINEAR, "reflect_101", cv2.BORDER_REFLECT_101
        ),
        "resize to 160, by area": by_area(160),
        "resize to 112, by area": by_area(112),
        "pad to 256, reflected": ours(fn.crop, crop=(256, 256), out_of_bounds_policy="reflect_101")
        | opencv(
            lambda x, out: cv2.copyMakeBorder(x, 16, 16, 16, 16, cv2.BORDER_REFLECT_101, out), 256
        ),
    }
    elastic = A.ElasticTransform(alpha=25, sigma=5, noise_distribution="uniform", p=1)
    drawn = {
        "elastic": ours(fn.elastic)
        | {
            "Albumentations": pixels.albumentation(elastic),
            "torchvision": pixels.tensors(v2.ElasticTransform()),
        },
        "grid distortion": ours(fn.grid_distortion)
        | {"Albumentations": pixels.albumentation(A.GridDistortion(p=1))},
    }
    return [Job(name, each, name in exact, limit) for name, each in (exact | drawn).items()]
