"""Describes the arguments that many operators share, and adds them to each one's help text."""

import inspect
import re
from types import ModuleType
from typing import Any

from dalliance._old_names import operators_in

SHARED_ARGUMENTS = {
    "name": "Names the operator in errors and reports, and keys its draws.",
    "device": '"cpu", "gpu", or for a decoder "mixed". By default it follows its input.',
    "seed": "Replaces the pipeline's seed for this operator; on a reader it seeds the order.",
    "shape": "A generator's sample shape. Give it, or an input whose shape to copy.",
    "dtype": "The output's element type: `types.FLOAT` and its like, or a NumPy dtype.",
    "return_noise": "Also return the noise that was drawn.",
    "noise": "Apply this noise, and draw none.",
    "random_shuffle": "Read in a new order in each epoch.",
    "shuffle_after_epoch": "The same as `random_shuffle`.",
    "shuffle_after_epoch_seed": "With `shuffle_after_epoch`, the same as `seed`.",
    "shard_id": "Which part of each epoch to read, from 0.",
    "num_shards": "The number of parts.",
    "pad_last_batch": 'The same as the pipeline\'s `last_batch="pad"`.',
    "stick_to_shard": "Accepted from DALI scripts. A shard always keeps its positions.",
    "storage_options": "What fsspec needs to read [URLs](storage.md), such as keys and headers.",
    "read_ahead_bytes": "For URLs, the memory that requests for later batches may take.",
    "cache_dir": "For URLs, a local folder that keeps what was read. Ranks may share it.",
    "cache_bytes": "The most that `cache_dir` may hold.",
}


def arguments(function: Any) -> dict[str, str]:
    """Return the entries under `Args:`, each keyed by the one or more names that it covers."""
    section = (inspect.getdoc(function) or "").partition("\nArgs:\n")[2]
    entries = re.findall(r"^    (\S[^:\n]*): (.*(?:\n {8}.*)*)", section, re.M)
    return {names: " ".join(text.split()) for names, text in entries}


def add_to(fn: ModuleType) -> None:
    """List each function's shared arguments, except `name` and `device`, which all of them take."""
    for _, _, function in operators_in(fn):
        described = {each for names in arguments(function) for each in names.split(", ")}
        wanted = SHARED_ARGUMENTS.keys() - described - {"name", "device"}
        names = [name for name in inspect.signature(function).parameters if name in wanted]
        if names and function.__doc__:  # `python -OO` drops docstrings
            function.__doc__ += "" if described else "\n\nArgs:"
            function.__doc__ += "".join(f"\n    {name}: {SHARED_ARGUMENTS[name]}" for name in names)
