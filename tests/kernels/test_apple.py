"""Every kernel of the catalog, and every native loop, compiles for Apple silicon.

A new process runs the catalog as a processor without x86's extensions would, so that the IR is the
portable one that a Mac gets, and compiles each text a second time for macOS.
"""

import gc
import json
import struct

import llvmlite.binding as llvm
import pytest

from dalliance.kernels.cpu import jit
from dalliance.kernels.cpu.native import Native
from tests.running import python
from tests.test_results import RUNS, STORED, digest

# macOS's libSystem exports these. LLVM itself calls the last four in place of simpler code.
LIBSYSTEM = {
    "clock_gettime", "close", "cos", "fmod", "lseek", "memchr", "memcmp", "memcpy", "memmove",
    "memset", "open", "pread", "sin", "strlen",
    "__chkstk_darwin", "__sincos_stret", "bzero", "memset_pattern16",
}  # fmt: skip
_MACH_O_64, _ARM64, _SYMBOL_TABLE, _UNDEFINED_EXTERNAL = 0xFEEDFACF, 0x0100000C, 2, 1


def imported_names(code):
    """Return the C names that a Mach-O object for arm64 leaves to the linker."""
    assert struct.unpack_from("<II", code) == (_MACH_O_64, _ARM64)
    at = 32
    while (command := struct.unpack_from("<6I", code, at))[0] != _SYMBOL_TABLE:
        at += command[1]
    _, _, table, count, strings, _ = command
    return {
        code[strings + name + 1 : code.index(0, strings + name)].decode()
        for name, kind in struct.iter_unpack("<IB11x", code[table : table + 16 * count])
        if kind == _UNDEFINED_EXTERNAL
    }


def compile_the_catalog():
    """Print the number of texts, the names that they import, and the cases with other bytes."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    apple = jit.target_machine("arm64-apple-darwin23.0.0", "apple-m1", "")
    compile_for, imports = jit.compile_for, []

    def compile_twice(machine, text):
        imports.append(imported_names(compile_for(apple, text)))
        return compile_for(machine, text)

    jit.compile_for = compile_twice
    stored = json.loads(STORED.read_text())
    found = {name: digest(*run) for name, run in RUNS.items()}
    differing = [name for name in found.keys() & stored.keys() if found[name] != stored[name]]
    for loop in [each for each in gc.get_objects() if issubclass(type(each), Native)]:
        assert loop.address  # also those that no case calls, such as the readers'
    print(json.dumps([len(imports), sorted(set().union(*imports)), differing]))


@pytest.mark.apple
def test_the_catalog_compiles_and_calls_only_what_macos_has(tmp_path):
    script = "from tests.kernels.test_apple import compile_the_catalog; compile_the_catalog()"
    settings = {"NUMBA_CPU_NAME": "generic", "DALLIANCE_CACHE_DIR": str(tmp_path)}
    count, names, differing = json.loads(python(script, timeout=None, **settings).stdout)
    print(f"{count} kernels and loops call {names}")
    assert count > len(RUNS) / 2
    assert {"open", "clock_gettime"} <= set(names) <= LIBSYSTEM
    assert not differing
