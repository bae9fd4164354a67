import os
import shutil
import tracemalloc

import numpy as np
import pytest

from dalliance import fn
from dalliance.pipeline.operators.errors import BadFileError
from tests.running import make
from tests.systems import needs_posix


def write(root, *names):
    """Make files that hold their own names."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(os.fsencode(name))


def reader(settings=(), **arguments):
    return make(lambda: fn.readers.file(**arguments), **dict(settings))


def epoch(pipe):
    return [
        (os.fsdecode(files.at(at).tobytes()), int(labels.at(at)[0]))
        for files, labels in pipe
        for at in range(len(files))
    ]


def read(**arguments):
    return epoch(reader(**arguments))


def test_class_folders(tmp_path):
    expected = [
        ("a cat/B.JPG", 0),
        ("a cat/a b.jpeg", 0),
        ("a cat/deep/er/c.Png", 0),
        ("犬/é.webp", 2),
    ]
    write(tmp_path, *dict(expected), "empty/notes.txt", "a cat/Thumbs.db", "README.md")
    write(tmp_path, "a cat/._a.jpg", ".ipynb_checkpoints/a.jpg", "犬/.x/a.jpg", "__MACOSX/a.jpg")
    assert read(file_root=tmp_path) == expected
    files, labels = reader(file_root=tmp_path).run()
    assert (files.at(0).dtype, labels.at(0).dtype, labels.at(0).shape) == ("uint8", "int32", (1,))


def test_a_flat_folder_has_label_zero(tmp_path):
    write(tmp_path, "b.jpg", "a.jpg", ".git/c.jpg", "logs/run.txt")
    assert read(file_root=tmp_path) == [("a.jpg", 0), ("b.jpg", 0)]


def test_files_beside_class_folders_are_reported(tmp_path):
    write(tmp_path, "loose.jpg", "a/b.jpg")
    with pytest.warns(UserWarning, match="loose.jpg") as caught:
        assert read(file_root=tmp_path) == [("a/b.jpg", 0)]
    assert caught[0].filename == __file__


@needs_posix("symbolic links")
def test_links_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path, "elsewhere/a.jpg", "root/b/b.jpg")
    (tmp_path / "root/a").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "root/b/self").symlink_to("self")
    (tmp_path / "root/b/up").symlink_to(tmp_path / "root")
    assert read(file_root=tmp_path / "root") == [("elsewhere/a.jpg", 0), ("root/b/b.jpg", 1)]


def test_the_home_folder_is_expanded(tmp_path, monkeypatch):
    write(tmp_path, "photos/a.jpg")
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(tmp_path))
    assert read(file_root="~/photos") == [("photos/a.jpg", 0)]


def test_filters(tmp_path):
    write(tmp_path, "a/1.bin", "b/2.BIN", "b/3.jpg", "b/4.bin")
    assert read(file_root=tmp_path, file_filters="*.bin", dir_filters=["b"]) == [
        ("b/2.BIN", 0),
        ("b/4.bin", 0),
    ]
    exact = read(file_root=tmp_path, file_filters=["*.BIN"], case_sensitive_filter=True)
    assert exact == [("b/2.BIN", 1)]


def test_files_and_labels(tmp_path, monkeypatch):
    write(tmp_path, "a", "b")
    assert read(files=[tmp_path / "b", str(tmp_path / "a")]) == [("b", 0), ("a", 1)]
    monkeypatch.chdir(tmp_path)
    pipe = reader(files=np.array(["a", "b"]), labels=np.array([7, -1]))
    monkeypatch.chdir("/")
    assert epoch(pipe) == [("a", 7), ("b", -1)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give file_root, file_list or files"),
        ({"file_root": ""}, "give file_root"),
        ({"file_root": "absent"}, "none at absent"),
        ({"file_root": "."}, "has no files named"),
        ({"file_list": "absent.txt"}, "absent.txt"),
        ({"files": []}, "lists no files"),
        ({"files": {"a"}}, "fixed order"),
        ({"files": [1]}, "list of paths"),
        ({"files": ["a\0"]}, "NUL"),
        ({"files": ["a"], "file_list": "b"}, "not both"),
        ({"files": ["a"], "labels": [1, 2]}, "1 files but 2 labels"),
        ({"files": ["a"], "labels": ["cat"]}, "32-bit integers"),
        ({"files": ["a"], "labels": [0.5]}, "32-bit integers"),
        ({"files": ["a"], "labels": [-(2**63)]}, "32-bit integers"),
        ({"file_root": ".", "labels": [1]}, "give both"),
    ],
)
def test_bad_arguments(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((TypeError, ValueError, OSError), match=message):
        reader(**arguments)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("absent", "No such file"),
        ("folder", "it is a folder"),
        pytest.param("fifo", "not a regular file", marks=needs_posix("FIFOs")),
        ("long" * 2000, "too long"),
    ],
    ids=["absent", "folder", "fifo", "long"],
)
def test_what_cannot_be_read_is_a_bad_file(name, reason, tmp_path):
    write(tmp_path, "a", "b", "folder/c")
    if name == "fifo":
        os.mkfifo(tmp_path / name)
    arguments = {"file_root": tmp_path, "files": ["a", name, "b"]}
    with pytest.raises(BadFileError, match=f"{name}: .*{reason}"):
        read(**arguments)
    assert epoch(reader({"on_error": "skip"}, **arguments)) == [("a", 0), ("b", 2)]


def test_empty_and_large_files(tmp_path):
    contents = [np.random.default_rng(0).bytes(size) for size in (0, 5 << 20, 1, 3 << 20)]
    for at, content in enumerate(contents):
        (tmp_path / f"{at}.jpg").write_bytes(content)
    files, _ = reader(file_root=tmp_path).run()
    assert [files.at(at).tobytes() for at in range(4)] == contents


def test_a_checkpoint_follows_a_moved_folder_but_not_a_changed_one(tmp_path):
    write(tmp_path / "old", *(f"{at % 2}/{at}.jpg" for at in range(8)))
    pipe = reader(file_root=tmp_path / "old", random_shuffle=True)
    pipe.run()
    saved, rest = {"checkpoint": pipe.checkpoint()}, epoch(pipe)
    root = shutil.copytree(tmp_path / "old", tmp_path / "new")
    assert epoch(reader(saved, file_root=root, random_shuffle=True)) == rest
    (root / "0/0.jpg").rename(root / "0/00.jpg")
    with pytest.raises(ValueError, match="data set"):
        epoch(reader(saved, file_root=root, random_shuffle=True))


def test_a_long_list_takes_little_more_memory_than_its_text(tmp_path):
    text = "".join(f"n{at % 1000:08}/n{at:016}.JPEG {at % 1000}\n" for at in range(30_000))
    (tmp_path / "list.txt").write_text(text)
    tracemalloc.start()
    try:
        reader(file_list=tmp_path / "list.txt")
        assert tracemalloc.get_traced_memory()[1] < 3 * len(text)
    finally:
        tracemalloc.stop()
