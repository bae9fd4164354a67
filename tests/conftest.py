"""Fixtures that tests in all folders may use."""

import pytest


@pytest.fixture
def host_device():
    """Let `device="gpu"` run on the host, through g++. It needs neither CuPy nor a GPU.

    The value stands in for CuPy: `asarray` makes a device array, and its `get()` reads it back.
    """
    from tests.cuda.host import installed

    with installed() as host:
        yield host
