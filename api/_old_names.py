"""DALI's older names for operators and arguments, and its operators that are not offered."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any, NoReturn

from dalliance.augment.tensors.constants import SpatialShape
from dalliance.pipeline.execution.direct import call
from dalliance.pipeline.operators.errors import user_line

OPERATORS = {
    "caffe_reader": "readers.caffe",
    "coco_reader": "readers.coco",
    "coin_flip": "random.coin_flip",
    "fast_resize_crop_mirror": "resize_crop_mirror",
    "file_reader": "readers.file",
    "mxnet_reader": "readers.mxnet",
    "normal_distribution": "random.normal",
    "numpy_reader": "readers.numpy",
    "tfrecord_reader": "readers.tfrecord",
    "transform_translation": "transforms.translation",
    "uniform": "random.uniform",
} | {
    f"{decoder}_decoder{form}": f"decoders.image{form}"
    for decoder in ("image", "host", "nvjpeg")
    for form in ("", "_crop", "_random_crop", "_slice")
}
"""Today's name in `fn` for each old one."""

ARGUMENTS: dict[str, tuple[str | None, str]] = {
    "image_type": (None, "crop crop_mirror_normalize resize resize_crop_mirror slice"),
    "output_dtype": ("dtype", "crop crop_mirror_normalize lookup_table rotate slice warp_affine"),
    "save_img_ids": ("image_ids", "readers.coco"),
    "type": ("dtype", "shapes"),
}
"""Today's name for each old argument, or None if it had no effect, and the operators with it."""

_NOT_OFFERED = {
    "audio": """audio_decoder audio_resample decoders.audio mel_filter_bank mfcc nemo_asr_reader
        nonsilent_region power_spectrum preemphasis_filter readers.nemo_asr spectrogram
        to_decibels""",
    "video files": """decoders.video inputs.video optical_flow readers.video readers.video_resize
        video_reader video_reader_resize""",
}
_SUBJECTS = {name: subject for subject, names in _NOT_OFFERED.items() for name in names.split()}


def renamed(kind: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return an operator's arguments under today's names."""
    result = dict(arguments)
    for old in arguments.keys() & ARGUMENTS.keys():
        new, kinds = ARGUMENTS[old]
        if kind in kinds.split() and (value := result.pop(old)) is not None and new:
            if result.get(new) is not None:
                raise TypeError(f"{kind} ({user_line()}): {old} is the old name of {new}; give one")
            result[new] = value
    return result


def _with_old_arguments(function: Any) -> Callable[..., Any]:
    kind = function.operator.kind

    @functools.wraps(function)
    def translating(*inputs: Any, **arguments: Any) -> Any:
        with_sides = kind == "resize" and arguments.pop("save_attrs", False)
        result = function(*inputs, **renamed(kind, arguments))
        if not with_sides:
            return result
        at_once = {name: arguments.get(name) for name in ("batch_size", "layout")}
        return result, call(SpatialShape(), *inputs, **at_once)

    return translating


@functools.cache
def _refusal(name: str) -> Callable[..., NoReturn]:
    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError(
            f"{name} ({user_line()}): dalliance does not handle {_SUBJECTS[name]}; decode the "
            "data with another library, and give the arrays to fn.readers.dataset"
        )

    return refuse


def operators_in(module: ModuleType, prefix: str = "") -> Iterator[tuple[str, ModuleType, Any]]:
    """Yield each operator's dotted name, module and function."""
    for name, value in list(vars(module).items()):
        if inspect.ismodule(value) and value.__name__ == f"{module.__name__}.{name}":
            if not name.startswith("_"):
                yield from operators_in(value, f"{prefix}{name}.")
        elif inspect.isfunction(value) and hasattr(value, "operator"):
            yield prefix + name, module, value


def all_names(fn: ModuleType) -> dict[str, Callable[..., Any]]:
    """Return the functions of `fn` by every dotted name that a DALI script may use for them."""
    names = {name: function for name, _, function in operators_in(fn)}
    names = {name: _refusal(name) for name in _SUBJECTS} | names
    names = {f"experimental.{name}": function for name, function in names.items()} | names
    return {old: names[new] for old, new in OPERATORS.items() if new in names} | names


def offer(module: ModuleType, members: Mapping[str, Any]) -> None:
    """Let a module find these by dotted name, without listing them among its own members."""

    @functools.cache
    def find(name: str) -> Any:
        if name in members:
            return members[name]
        if not (inner := _under(name, members)):
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        submodule = ModuleType(f"{module.__name__}.{name}")
        offer(submodule, inner)
        return submodule

    for name, value in vars(module).items():
        if inspect.ismodule(value) and (inner := _under(name, members)):
            offer(value, inner)
    vars(module)["__getattr__"] = find


def _under(name: str, members: Mapping[str, Any]) -> dict[str, Any]:
    start = f"{name}."
    return {key.removeprefix(start): each for key, each in members.items() if key.startswith(start)}


def add_to(fn: ModuleType) -> None:
    """Make `fn` take the old names of operators and of arguments."""
    translated = {kind for _, kinds in ARGUMENTS.values() for kind in kinds.split()}
    for name, module, function in operators_in(fn):
        if function.operator.kind in translated:
            setattr(module, name.rpartition(".")[2], _with_old_arguments(function))
    offer(fn, all_names(fn))
