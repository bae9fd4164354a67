import pytest

from dalliance.kernels import cache


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.setenv("DALLIANCE_CACHE_DIR", str(tmp_path))
    cache.cache_directory.cache_clear()
    yield tmp_path / "kernels"
    cache.cache_directory.cache_clear()


def test_an_entry_is_built_once_in_a_private_directory(directory):
    assert cache.cached("entry", lambda: b"first") == b"first"
    assert cache.cached("entry", lambda: b"second") == b"first"
    assert directory.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("length", [0, 10, 34])
def test_a_damaged_entry_is_rebuilt(directory, length):
    cache.cached("entry", lambda: b"first")
    (directory / "entry").write_bytes((directory / "entry").read_bytes()[:length])
    assert cache.cached("entry", lambda: b"second") == b"second"


def test_a_directory_that_others_can_write_to_is_not_used(directory):
    directory.mkdir()
    directory.chmod(0o777)
    with pytest.warns(UserWarning, match="other users can write"):
        assert cache.cached("entry", lambda: b"first") == b"first"
    assert not list(directory.iterdir())
