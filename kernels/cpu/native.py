"""Hand-written numba loops that a host queue runs beside traced kernels, without the GIL."""

import functools
import importlib.util
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

from dalliance.kernels.batch import Array
from dalliance.kernels.cache import COMPILE_LOCK, cache_directory, digest, write_atomically
from dalliance.kernels.kernel import COLUMNS_SLOT, HEADER

BOUNDS_CHECKED = bool(numba.config.BOUNDSCHECK)
"""NUMBA_BOUNDSCHECK=1 checks every index, in traced kernels too."""

_Function = TypeVar("_Function", bound=Callable[..., Any])

# An exception makes a cfunc return 0, so success is 1, as it is for traced kernels.
_ENTRY = f"""\
from numba import carray, cfunc, types

@cfunc(types.int32(types.CPointer(types.int64), types.int64, types.int64), cache=True)
def entry(row, offset, count):
    body(carray(row, {HEADER} + row[{COLUMNS_SLOT}])[{HEADER}:])
    return 1
"""


def compiled(function: _Function) -> _Function:
    """Compile a function for use inside a `Native` loop."""
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(**options)(function))


@functools.cache
def _digest_of(folder: Path) -> str:
    return digest(*sorted(path.read_text("utf-8") for path in folder.glob("*.py")))


class Native:
    """Decorates `def body(row)`, which is called for each sample with its int64 arguments."""

    def __init__(self, body: Callable[[Array], None]):
        self.name = body.__name__.strip("_")
        self.body = body
        self._entry: Any = None
        # Read now: if the files changed later, the old loop would be cached under the new name.
        self._sources = [_digest_of(Path(f).parent) for f in (inspect.getfile(body), __file__)]

    @property
    def address(self) -> int:
        if self._entry is None:
            with COMPILE_LOCK:
                self._entry = self._entry or self._load()
        return int(self._entry.address)

    def _load(self) -> Any:
        # numba's cache misses changes to callees in other files, so the entry point lives in a
        # file whose name covers the sources of the body's package and of this one.
        identity = (self.body.__module__, self.body.__qualname__, str(BOUNDS_CHECKED))
        name = f"dalliance_native_{digest(*identity, *self._sources)}"
        path = cache_directory() / f"{name}.py"
        if not path.exists():
            write_atomically(path, _ENTRY.encode())
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        vars(module)["body"] = compiled(self.body)
        spec.loader.exec_module(module)
        return module.entry


def _as_pointer(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(numba.types.voidptr))

    return numba.types.voidptr(numba.types.int64), generate


def _call(_: Any, address: Any, result: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [builder.extract_value(args[2], index) for index in range(len(arguments))]
        returned = context.get_value_type(signature.return_type)
        prototype = ir.FunctionType(returned, [value.type for value in values])
        return builder.call(builder.inttoptr(args[0], prototype.as_pointer()), values)

    return result.instance_type(numba.types.int64, result, arguments), generate


as_pointer: Any = intrinsic(_as_pointer)
"""`numba.carray(as_pointer(address), shape, dtype)` views memory."""

call: Any = intrinsic(_call)
"""`call(address, result_type, (arguments...))` calls a C function; pass pointers as int64."""
