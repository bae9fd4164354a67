"""What tests need of the operating system: POSIX's features, open files and fenced memory."""

import contextlib
import ctypes
import mmap
import os
import re
import sys

import numpy as np
import pytest

IS_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")


def needs_posix(feature):
    return pytest.mark.skipif(os.name != "posix", reason=f"needs POSIX's {feature}")


def spelled(pattern):
    """Give the paths in a regular expression this system's separator."""
    return pattern.replace("/", re.escape(os.sep))


def literal(path):
    """Return a regular expression for one path, whose backslashes are no escapes."""
    return re.escape(str(path))


def open_files():
    """Count the process's file descriptors."""
    if sys.platform != "win32":
        return len(os.listdir("/dev/fd"))
    count = 0
    for descriptor in range(8192):  # the C library's limit
        with contextlib.suppress(OSError):
            os.fstat(descriptor)
            count += 1
    return count


def fenced(nbytes):
    """Return bytes, in whole pages, between two pages whose use kills the process."""
    page = mmap.PAGESIZE
    whole = np.frombuffer(mmap.mmap(-1, (nbytes + page - 1 & -page) + 2 * page), np.uint8)
    for fence in whole, whole[-page:]:
        place = ctypes.c_void_p(fence.ctypes.data), ctypes.c_size_t(page)
        if sys.platform == "win32":
            no_access, before = 1, ctypes.c_uint32()
            assert ctypes.windll.kernel32.VirtualProtect(*place, no_access, ctypes.byref(before))
        else:
            assert ctypes.CDLL(None).mprotect(*place, 0) == 0
    return whole[page:-page]
