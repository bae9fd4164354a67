"""NVRTC builds every kernel for old, common and new GPUs. None of this needs a driver."""

import re
from contextlib import suppress

import pytest

from dalliance.kernels import cache
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.cuda import compiler
from dalliance.kernels.cuda.primitives import PRELUDE
from dalliance.kernels.cuda.render import render
from dalliance.kernels.expr import F32, F64, maximum, minimum
from dalliance.kernels.kernel import Kernel
from tests.catalog import all_cases
from tests.cuda.comparing import REFUSALS, variants
from tests.cuda.host_kernels import source_of
from tests.cuda.primitives import DTYPES, primitives_kernel
from tests.running import python

pytestmark = pytest.mark.cuda_host

ARCHITECTURES = 75, 90, 120
_USAGE = re.compile(r"properties for (k\w+)\n.*?(\d+) bytes stack frame, (\d+) bytes spill stores")
_INEXACT = re.compile(r"\S*\.(?:ftz|approx|full)\b\S*|\b(?:add|sub|mul|mad)\.f(?:32|64)")
_passed = set()


def check(kernels):
    """Compile those not yet seen as one program, and read the assembler's report on each."""
    new = {source_of(kernel)[0]: kernel for kernel in kernels}
    new = {name: kernel for name, kernel in new.items() if name not in _passed}
    source = "\n".join([PRELUDE, *(source_of(kernel)[1] for kernel in new.values())])
    nvrtc = compiler.nvrtc()
    for architecture in ARCHITECTURES if new else ():
        with compiler.program(source, architecture, "--ptxas-options=-v") as handle:
            assert nvrtc.getCUBIN(handle).startswith(b"\x7fELF")
            # Arithmetic that names no rounding mode may be fused by the assembler.
            assert not _INEXACT.findall(nvrtc.getPTX(handle).decode())
            usage = _USAGE.findall(nvrtc.getProgramLog(handle))
        assert {name for name, *_ in usage} == new.keys()
        spilling = [new[name].name for name, stack, spills in usage if int(stack) or int(spills)]
        assert not spilling, f"these leave their registers on sm_{architecture}"
    _passed.update(new)


def ptx_of(kernel):
    with compiler.program(render(kernel), 90) as handle:
        return compiler.nvrtc().getPTX(handle).decode()


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)
def test_every_operator_compiles_without_spills(case, host_device):
    pipelines = [case.pipeline(case.data(dtype), device="gpu") for dtype in case.dtypes or [None]]
    for pipe in pipelines:
        pipe.run()
    assert host_device.kernels
    for data in variants(case.data()):  # other shapes choose other kernels
        pipelines.append(case.pipeline(data, device="gpu"))
        with suppress(*REFUSALS):
            pipelines[-1].run()
    check(list(host_device.kernels))


def test_every_primitive_compiles_without_spills():
    check([primitives_kernel(dtype)[0] for dtype in DTYPES] + list(map(copy_kernel, DTYPES)))


def test_aligned_floats_move_sixteen_bytes_at_a_time():
    ptx = ptx_of(copy_kernel(F32))
    assert re.search(r"ld\.global\.v4\.\w32", ptx) and re.search(r"st\.global\.v4\.\w32", ptx)


@pytest.mark.parametrize("dtype", [F32, F64], ids=str)
def test_a_choice_between_zeros_does_not_become_a_minimum(dtype):
    kernel = Kernel("zeros")
    x = kernel.buffer("x", dtype)[kernel.column]
    kernel.buffer("y", dtype).store(kernel.column * 2, [minimum(x, 0.0), maximum(x, -0.0)])
    assert not re.findall(r"(?:min|max)\.f\d+", ptx_of(kernel))


def test_cubins_are_cached_for_each_architecture(monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "cache_directory", lambda: tmp_path)
    old, new = (compiler.cubin(copy_kernel(F32), architecture) for architecture in (75, 120))
    assert old != new and b".text.run\0" in old
    monkeypatch.delattr(compiler, "program")
    assert compiler.cubin(copy_kernel(F32), 75) == old


def test_threads_may_race_to_the_first_compile(tmp_path):
    script = """
        import time
        from concurrent.futures import ThreadPoolExecutor
        from dalliance.kernels.copy import copy_kernel
        from dalliance.kernels.cuda import compiler
        from dalliance.kernels.expr import F32
        from cupy.cuda import nvrtc

        version, inside = nvrtc.getVersion, []

        def alone():
            inside.append(None)
            time.sleep(0.02)
            assert len(inside) == 1
            found = version()
            inside.pop()
            return found

        nvrtc.getVersion = alone
        list(ThreadPoolExecutor(4).map(compiler.cubin, [copy_kernel(F32)] * 4, [90] * 4))
    """
    python(script, DALLIANCE_CACHE_DIR=str(tmp_path))


def test_a_gpu_that_nvrtc_does_not_know_is_named():
    with pytest.raises(RuntimeError, match=r"sm_35.*cuda12"):
        compiler.cubin(copy_kernel(F32), 35)
