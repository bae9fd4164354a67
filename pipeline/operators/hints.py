"""DALI's pure tuning hints. They never change a result, so they are accepted and ignored."""

import difflib
from collections.abc import Collection, Mapping
from typing import Any

# By the start of the dotted name of what takes them; the empty name is every operator.
_HINTS = {
    "Pipeline": """bytes_per_sample concurrency default_cuda_stream_priority enable_checkpointing
        enable_memory_stats exec_async exec_dynamic exec_pipelined experimental_exec_dynamic
        max_streams py_callback_pickler set_affinity stream_policy""",
    "": "bytes_per_sample_hint preserve",
    "readers.": """cache_header_information dont_use_mmap initial_fill lazy_init
        prefetch_queue_depth read_ahead register_buffers skip_cached_images tensor_init_bytes
        use_o_direct""",
    "decoders.": """affine cache_batch_copy cache_debug cache_threshold cache_type
        device_memory_padding device_memory_padding_jpeg2k host_memory_padding
        host_memory_padding_jpeg2k hw_decoder_load hybrid_huffman_threshold
        jpeg_fancy_upsampling memory_stats preallocate_height_hint preallocate_width_hint
        split_stages use_chunk_allocator""",
    "external_source": "blocking cuda_stream prefetch_queue_depth use_copy_kernel",
    "io.file.read": "dont_use_mmap use_o_direct",
    "resize": "minibatch_size temp_buffer_hint",
    "random_resized_crop": "minibatch_size temp_buffer_hint",
}


def hints_of(kind: str) -> list[str]:
    groups = (hints for start, hints in _HINTS.items() if kind.startswith(start))
    return [name for hints in groups for name in hints.split()]


def is_hint(kind: str, name: str) -> bool:
    return name in hints_of(kind)


def without_hints(kind: str, given: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """Keep the `known` arguments, drop the hints and any other None, and refuse the rest."""
    for name, value in given.items():
        if name in known or value is None or is_hint(kind, name):
            continue
        close = difflib.get_close_matches(name, known, n=1)
        remedy = f"did you mean {close[0]}?" if close else f"it takes {', '.join(sorted(known))}"
        if name == "p" and "probability" not in known:
            remedy = "to apply an operator by chance, use fn.random_apply(x, op, probability=...)"
        elif name == "p":
            remedy = "did you mean probability?"
        raise TypeError(f"the argument {name} is not supported; {remedy}")
    return {name: value for name, value in given.items() if name in known}
