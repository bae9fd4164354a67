"""A 3-D segmentation recipe, and single operators on volumes and clips, against DALI."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from nvidia import dali
from PIL import Image

import dalliance
from benchmarks.entrants import nvidia, ours
from benchmarks.timing import BATCH_SIZE, OURS, Job

SEGMENTATION = "3-D segmentation: patch, zoom, flips, noise, blur, brightness, contrast"
PATCH = 64
_SAMPLES = 4
_LAYOUTS = {
    "CDHW": ((2, 48, 64, 64), np.float32),
    "DHWC": ((48, 64, 64, 1), np.float32),
    "FHWC": ((8, 128, 160, 3), np.uint8),
}


def _stacks(files: Sequence[Path], shape: Sequence[int], layout: str) -> list[Any]:
    """Stack shifted copies of photographs, since the time taken does not depend on the content."""
    sizes, stacks = dict(zip(layout, shape, strict=True)), []
    for path in files[:_SAMPLES]:
        picture = np.array(Image.open(path).convert("RGB").resize((sizes["W"], sizes["H"])))
        layers = [np.roll(picture, at, 1) for at in range(sizes.get("D") or sizes["F"])]
        stack = np.stack(layers)[..., : sizes["C"]]
        stacks.append(np.ascontiguousarray(np.moveaxis(stack, -1, layout.index("C"))))
    return stacks


def _source(library: Any, samples: Sequence[Any], layout: str) -> Any:
    batch = [samples[at % len(samples)] for at in range(BATCH_SIZE)]
    return library.fn.external_source(lambda: batch, layout=layout, no_copy=True)


def _segmentation(library: Any, images: Sequence[Any], masks: Sequence[Any]) -> Any:
    """The steps and chances of nnU-Net's DALI loader. Both libraries skip the steps not drawn."""
    fn, types = library.fn, library.types
    image, mask = _source(library, images, "CDHW"), _source(library, masks, "CDHW")
    window = {f"crop_pos_{axis}": fn.random.uniform(range=(0, 1)) for axis in "xyz"}
    image, mask = fn.crop([image, mask], crop=[PATCH] * 3, **window)
    if fn.random.coin_flip(probability=0.15):
        side = fn.random.uniform(range=(0.7, 1.0)) * PATCH
        image, mask = fn.crop([image, mask], crop_d=side, crop_h=side, crop_w=side)
        image = fn.resize(image, size=[PATCH] * 3, interp_type=types.INTERP_CUBIC)
        mask = fn.resize(mask, size=[PATCH] * 3, interp_type=types.INTERP_NN)
    flips = {name: fn.random.coin_flip() for name in ("horizontal", "vertical", "depthwise")}
    image, mask = fn.flip([image, mask], **flips)
    if fn.random.coin_flip(probability=0.15):
        image = fn.noise.gaussian(image, stddev=fn.random.uniform(range=(0, 0.33)))
    if fn.random.coin_flip(probability=0.15):
        image = fn.gaussian_blur(image, sigma=fn.random.uniform(range=(0.5, 1.5)))
    if fn.random.coin_flip(probability=0.15):
        image = image * fn.random.uniform(range=(0.7, 1.3))
    if fn.random.coin_flip(probability=0.15):
        low, high = fn.reductions.min(image), fn.reductions.max(image)
        image = library.math.clamp(image * fn.random.uniform(range=(0.65, 1.5)), low, high)
    return image, mask


def volume_jobs(files: Sequence[Path], threads: int) -> list[Job]:
    stacks = _stacks(files, (2, 80, 96, 96), "CDHW")
    images = [((each - 110.0) / 60).astype(np.float32) for each in stacks]
    masks = [each[:1] // 64 for each in stacks]

    def graph(library: Any) -> Callable[[], Any]:
        return lambda: _segmentation(library, images, masks)

    entrants = {
        OURS: ours(graph(dalliance), threads, enable_conditionals=True),
        "DALI": nvidia(graph(dali), threads, prefetch=True, enable_conditionals=True),
    }
    return [Job(SEGMENTATION, entrants)]


_PER_FRAME = np.linspace(0.8, 1.5, 8, dtype=np.float32)
_TURN = [0.9, 0.2, 0.1, -1, -0.1, 1.1, 0.3, 0.5, 0.1, -0.2, 0.8, 1.2]
_OPERATORS: list[tuple[str, str, dict[str, Any]]] = [
    ("crop", "CDHW", {"crop": [32, 48, 48]}),
    ("crop", "CDHW", {"crop": [40, 72, 72], "out_of_bounds_policy": "pad"}),
    ("crop_mirror_normalize", "FHWC", {"crop": [112, 112], "std": 60.0, "output_layout": "FCHW"}),
    ("slice", "CDHW", {"start": [4, 4, 4], "shape": [32, 48, 48], "axis_names": "DHW"}),
    ("slice", "CDHW", {"start": -4, "shape": 56, "axes": [3], "out_of_bounds_policy": "pad"}),
    ("flip", "CDHW", {"depthwise": 1}),
    ("flip", "FHWC", {}),
    ("erase", "CDHW", {"anchor": [8, 8, 8], "shape": [20, 20, 20], "axis_names": "DHW"}),
    ("pad", "CDHW", {"shape": [56, 72, 72], "axis_names": "DHW"}),
    ("resize", "CDHW", {"size": [56, 72, 72]}),
    ("resize", "DHWC", {"size": [32, 40, 40]}),
    ("resize", "FHWC", {"size": [96, 96]}),
    ("tensor_resize", "CDHW", {"scales": [1.2, 0.7], "axis_names": "DW"}),
    ("rotate", "DHWC", {"angle": 20.0, "axis": [1, 2, 3], "keep_size": True, "fill_value": 0.0}),
    ("rotate", "FHWC", {"angle": _PER_FRAME * 20, "keep_size": True}),
    ("warp_affine", "DHWC", {"matrix": _TURN}),
    ("gaussian_blur", "CDHW", {"sigma": 1.0}),
    ("gaussian_blur", "FHWC", {"sigma": _PER_FRAME}),
    ("normalize", "CDHW", {"axis_names": "DHW"}),
    ("brightness", "FHWC", {"brightness": _PER_FRAME}),
    ("hue", "FHWC", {"hue": _PER_FRAME * 20}),
    ("sequence_rearrange", "FHWC", {"new_order": [7, 5, 3, 1, 0, 2]}),
    ("element_extract", "FHWC", {"element_map": [3]}),
]


def _single(library: Any, samples: Sequence[Any], name: str, layout: str, options: Any) -> Any:
    given = {
        key: library.fn.per_frame(library.types.Constant(v)) if isinstance(v, np.ndarray) else v
        for key, v in options.items()
    }
    return getattr(library.fn, name)(_source(library, samples, layout), **given)


def volume_operator_jobs(files: Sequence[Path], threads: int) -> list[Job]:
    data = {
        layout: [each.astype(dtype) for each in _stacks(files, shape, layout)]
        for layout, (shape, dtype) in _LAYOUTS.items()
    }

    def graph(library: Any, case: tuple[str, str, Any]) -> Callable[[], Any]:
        return lambda: _single(library, data[case[1]], *case)

    return [
        Job(
            f"{case[0]} on {case[1]}" + ", padded" * ("out_of_bounds_policy" in case[2]),
            {
                OURS: ours(graph(dalliance, case), threads),
                "DALI": nvidia(graph(dali, case), threads, prefetch=False),
            },
            exact=True,
        )
        for case in _OPERATORS
    ]
