import contextlib
import os
import shutil
import warnings

import pytest

from dalliance.kernels import cache
from tests.systems import needs_posix


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.setenv("DALLIANCE_CACHE_DIR", str(tmp_path))
    cache.cache_directory.cache_clear()
    yield tmp_path / "kernels"
    cache.cache_directory.cache_clear()


def test_an_entry_is_built_once(directory):
    assert cache.cached("entry", lambda: b"first") == b"first"
    assert cache.cached("entry", lambda: b"second") == b"first"


@needs_posix("permissions")
def test_the_directory_and_its_entries_are_private(directory):
    cache.cached("entry", lambda: b"first")
    assert directory.stat().st_mode & 0o077 == (directory / "entry").stat().st_mode & 0o077 == 0


def test_an_entry_that_another_rank_has_made_and_holds_open_is_no_cause_for_a_warning(directory):
    with contextlib.ExitStack() as files, warnings.catch_warnings(action="error"):

        def build():
            cache.cached("entry", lambda: b"first")
            files.enter_context(open(directory / "entry", "rb"))
            return b"first"

        assert cache.cached("entry", build) == b"first"
    assert os.listdir(directory) == ["entry"]


@pytest.mark.parametrize("length", [0, 10, 34])
def test_a_damaged_entry_is_rebuilt(directory, length):
    cache.cached("entry", lambda: b"first")
    (directory / "entry").write_bytes((directory / "entry").read_bytes()[:length])
    assert cache.cached("entry", lambda: b"second") == b"second"


@needs_posix("permissions")
def test_a_directory_that_others_can_write_to_is_not_used(directory):
    directory.mkdir()
    directory.chmod(0o777)
    with pytest.warns(UserWarning, match="other users can write"):
        assert cache.cached("entry", lambda: b"first") == b"first"
    assert not list(directory.iterdir())


@needs_posix("resource limits")
def test_a_failed_write_leaves_no_file(directory):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.warns(UserWarning, match="could not be cached .* too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            content = cache.cached("entry", lambda: bytes(1000))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert content == bytes(1000)
    assert not list(directory.iterdir())


def test_an_interrupted_write_leaves_no_file(directory, monkeypatch):
    def interrupt(*paths):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        cache.cached("entry", lambda: b"first")
    assert not list(directory.iterdir())


def test_an_entry_that_cannot_be_read_or_replaced_is_built(directory):
    (cache.cache_directory() / "entry").mkdir()
    with pytest.warns(UserWarning, match="could not be cached"):
        assert cache.cached("entry", lambda: b"first") == b"first"
    assert os.listdir(directory) == ["entry"]


@pytest.mark.parametrize("moment", ["before", "while building", "while writing"])
def test_a_deleted_directory_is_made_again(directory, monkeypatch, moment):
    moments, replace = [moment], os.replace

    def delete(now):
        if now in moments:
            moments.clear()
            shutil.rmtree(directory.parent)

    cache.cached("other", lambda: b"other")
    monkeypatch.setattr(os, "replace", lambda *paths: delete("while writing") or replace(*paths))
    delete("before")
    with warnings.catch_warnings(action="error"):
        cache.cached("entry", lambda: delete("while building") or b"first")
    assert os.listdir(directory) == ["entry"]
    assert cache.cached("entry", lambda: b"second") == b"first"
    assert os.name != "posix" or directory.stat().st_mode & 0o077 == 0


@needs_posix("permissions")
def test_nothing_is_read_from_a_directory_that_has_become_public(directory):
    cache.cached("entry", lambda: b"first")
    directory.chmod(0o777)
    with pytest.warns(UserWarning, match="other users can write"):
        assert cache.cached("entry", lambda: b"second") == b"second"
