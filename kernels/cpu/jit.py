"""Turns a traced kernel into machine code with LLVM, through the kernel cache."""

import functools
import os
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from dalliance.kernels.cache import COMPILE_LOCK, cached, digest
from dalliance.kernels.cpu.render import render
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.system import c_symbols

BOUNDS_CHECKED = os.environ.get("NUMBA_BOUNDSCHECK", "0") not in ("", "0")
"""Whether every index is checked. One switch serves our kernels and numba's functions."""

_addresses: dict[str, int] = {}


@functools.cache
def _processor() -> tuple[str, str]:
    """Return the processor's name and features. numba's overrides apply here too."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name = os.environ.get("NUMBA_CPU_NAME")
    features = "" if name else llvm.get_host_cpu_features().flatten()
    return name or llvm.get_host_cpu_name(), os.environ.get("NUMBA_CPU_FEATURES", features)


def target_machine(triple: str, name: str, features: str) -> Any:
    """Return LLVM's code generator for a system and a processor."""
    target = llvm.Target.from_triple(triple)
    # The relocation models are those that numba uses with this JIT.
    reloc = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(name, features, 3, reloc, "jitdefault", jit=True)


def _machine() -> Any:
    return target_machine(llvm.get_process_triple(), *_processor())


@functools.cache
def _engine() -> Any:
    for name, address in c_symbols().items():
        llvm.add_symbol(name, address)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())


def vector_lanes() -> int:
    """Return how many columns most kernels compute at once: two registers of float32."""
    return 32 if "+avx512bw" in _processor()[1] else 16


@functools.cache
def has_avx2() -> bool:
    """Return whether AVX2 may be used. Where only a processor's name is given, LLVM is asked."""
    if "avx2" in (features := _processor()[1]):
        return "+avx2" in features
    probe = "define <8 x i32> @f(<8 x i32> %a, <8 x i32> %b) {\n"
    probe += "%c = shl <8 x i32> %a, %b\nret <8 x i32> %c\n}"
    with COMPILE_LOCK:
        return "vpsllvd" in _machine().emit_assembly(llvm.parse_assembly(probe))


def has_feature(name: str) -> bool:
    """Return whether the processor lists a feature, such as `avx512vbmi`."""
    return f"+{name}" in _processor()[1].split(",")


def source(kernel: Kernel, lanes: int | None = None) -> str:
    """Return the kernel's LLVM IR."""
    # Intel's gathers are quick from Sapphire Rapids on, which this feature marks.
    gathers = "+avx512fp16" in _processor()[1]
    lanes = lanes or vector_lanes() * (2 if kernel.is_narrow else 1)
    uses_avx2 = vector_lanes() == 16 and has_avx2()
    return render(kernel, lanes, BOUNDS_CHECKED, gathers, uses_avx2)


def compile_for(machine: Any, text: str) -> bytes:
    """Turn LLVM IR into an object file."""
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=1)
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


def load(text: str) -> int:
    """Return the address of the function `@kernel` in some LLVM IR."""
    with COMPILE_LOCK:
        name = "k" + digest(text, llvmlite.__version__, llvm.get_process_triple(), *_processor())
        if name not in _addresses:
            named = text.replace("@kernel(", f"@{name}(")
            code = cached(f"{name}.o", lambda: compile_for(_machine(), named))
            _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
            _engine().finalize_object()
            _addresses[name] = _engine().get_function_address(name)
        return _addresses[name]


def kernel_address(kernel: Kernel) -> int:
    """Return the address of `int32 kernel(int64 *row, int64 offset, int64 count)`."""
    if "cpu" not in kernel.compiled:
        with COMPILE_LOCK:
            kernel.compiled["cpu"] = load(source(kernel))
    address: int = kernel.compiled["cpu"]
    return address
