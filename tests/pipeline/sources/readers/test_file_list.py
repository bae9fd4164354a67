"""Lists of files as editors, Windows, spreadsheets and pandas save them."""

import os
import unicodedata

import numpy as np
import pytest

from dalliance import fn
from tests.pipeline.sources.readers.test_file import read, reader, write
from tests.running import make
from tests.systems import needs_posix

pytestmark = pytest.mark.filterwarnings("error")

NAME = "my  dir/é 1.jpg"
DECOMPOSED = unicodedata.normalize("NFD", NAME)


def listed(folder, text, encoding="utf-8", **arguments):
    (folder / "list.txt").write_bytes(text.encode(encoding))
    return read(file_list=folder / "list.txt", **arguments)


@pytest.mark.parametrize(
    "text",
    [
        f"a.jpg 3\n{NAME} 10\n",
        f"\ufeffa.jpg 3\r\n{NAME} 10\r\n",
        f"\ufeffa.jpg 3\r\n\ufeff{NAME} 10\r\n\x1a",
        f"a.jpg\t3\r{NAME}\t10",
        f"\n  a.jpg   3 \n \t\n./{NAME} \t010\t\n\n",
        f'"a.jpg" 3\n"{NAME}" 10\n',
        f'"a.jpg"\t"3"\t""\n"{NAME}"\t"10"\t""\n""\t""\t""\n',
        f"a.jpg 3.0\n{NAME} 1.000e+01\n",
        f"a.jpg,3\r\n{NAME},10\r\n",
        f"a.jpg, 3\n{NAME}, 10\n",
        f"sep=;\r\nDatei;Klasse;\r\na.jpg;3;\r\n;;\r\n{NAME};10;\r\n;;\r\n",
        f'"file name","label"\n"a.jpg","3"\n"{NAME}","10"\n',
        f"image_path\tclass id\na.jpg\t3\n{NAME}\t10\n",
        f",path,label\n0,a.jpg,3\n1,{NAME},10\n",
        f"\tpath\tlabel\n0\ta.jpg\t3\n1\t{NAME}\t10\n",
        f"path label\na.jpg 3\n{NAME} 10\n",
        f"label,path\n3,a.jpg\n10,{NAME}\n",
        f"id;class name;Label;file_name;note\n7;cat;3;a.jpg;\n8;dog;10;{NAME};checked\n",
        f"note\tpath\tlabel\n\ta.jpg\t3\nchecked\t{NAME}\t10\n",
        ".\\a.jpg 3\r\nmy  dir\\é 1.jpg 10\r\n",
        f"a.jpg 3\n{DECOMPOSED} 10\n",
    ],
)
def test_file_lists_as_people_save_them(tmp_path, text):
    write(tmp_path, "a.jpg", NAME)
    assert listed(tmp_path, text) == [("a.jpg", 3), (NAME, 10)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("a,1 2", "a,1"),
        ("a;b,c.jpg 2", "a;b,c.jpg"),
        ("a,b.jpg;2", "a,b.jpg"),
        pytest.param('"a, ""b"".jpg",2', 'a, "b".jpg', marks=needs_posix("quotes in file names")),
        ("a\\b.jpg 2", "a\\b.jpg"),
        (f"{NAME} 2", DECOMPOSED),
        ("label 2", "label"),
    ],
)
def test_names_that_look_like_syntax(tmp_path, text, name):
    write(tmp_path, name)
    assert listed(tmp_path, text) == [(name, 2)]


def test_lines_that_repeat_a_label(tmp_path):
    write(tmp_path, "a", "b c", "d/e", "é")
    found = listed(tmp_path, 'a 1\nb c 1\nd\\e 1\n"a" 1\na  1\na\t 1\ne\u0301 1\na 2\na 1\n')
    assert [name for name, _ in found] == ["a", "b c", "d/e", "a", "a", "a", "é", "a", "a"]
    assert [label for _, label in found] == [1] * 7 + [2, 1]


def test_a_file_list_with_a_root(tmp_path):
    write(tmp_path, "root/a", "b")
    found = listed(tmp_path, f"a 1\n{tmp_path / 'b'} 2\n", file_root=tmp_path / "root")
    assert found == [("root/a", 1), ("b", 2)]


@pytest.mark.parametrize(
    "line",
    [
        *("b.jpg", "b.jpg cat", "b.jpg,1", "b 1.5", "b 3000000000", "b 1_0", "b nan", "b inf"),
        *("b 1,200", "b\t1\t2", "b\t1\xa0200", "path label"),
    ],
)
def test_a_bad_line_is_reported_with_its_number(tmp_path, line):
    with pytest.raises(ValueError, match=r"list.txt, line 3: ") as caught:
        listed(tmp_path, f"a.jpg 0\n\n{line}\n")
    assert repr(line) in str(caught.value)


@pytest.mark.parametrize("line", ["a.jpg cat", "a cat", "a.jpg,1,2", "a.jpg;1,5", ",1", "Title"])
def test_a_bad_first_line_is_not_taken_for_a_heading(tmp_path, line):
    write(tmp_path, "a")
    with pytest.raises(ValueError, match="line 1: "):
        listed(tmp_path, f"{line}\nb.jpg 1\n")


def test_columns_that_cannot_be_told_apart_are_refused(tmp_path):
    with pytest.raises(ValueError, match="name one of them path, and one label"):
        listed(tmp_path, "file,class_a,class_b\na.jpg,1,2\n")
    with pytest.raises(ValueError, match="line 2: "):
        listed(tmp_path, "path,label\na.jpg,1,200\n")


def test_a_point_that_may_separate_thousands_gets_one_warning(tmp_path):
    write(tmp_path, "a")
    with pytest.warns(UserWarning, match=r"line 1: the label 1\.000 is read as 1") as caught:
        assert listed(tmp_path, "a 1.000\na 2.000") == [("a", 1), ("a", 2)]
    assert len(caught) == 1


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_are_named_by_an_argument(tmp_path, encoding):
    write(tmp_path, NAME)
    with pytest.raises(ValueError, match=r"list\.txt, line 1, .* give file_list_encoding"):
        listed(tmp_path, f"{NAME}\t1\r\n", encoding)
    assert listed(tmp_path, f"{NAME}\t1\r\n", encoding, file_list_encoding=encoding) == [(NAME, 1)]


@needs_posix("file names of any bytes")
def test_names_that_are_not_utf8_on_disk_either(tmp_path):
    name = os.fsdecode("é.jpg".encode("cp1252"))
    write(tmp_path, name)
    assert listed(tmp_path, "é.jpg 1", "cp1252") == [(name, 1)]


def test_a_long_list_touches_few_files(tmp_path, monkeypatch):
    write(tmp_path, "é/0.jpg")
    (tmp_path / "list.txt").write_text("".join(f"é\\{at}.jpg 0\n" for at in range(100)), "utf-8")
    touched, exists = [], os.path.lexists
    monkeypatch.setattr(os.path, "lexists", lambda path: touched.append(path) or exists(path))
    reader(file_list=tmp_path / "list.txt")
    assert 0 < len(touched) <= 6


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffpath\r\n"a, b.npy"\r\nsub\\é.npy\r\n\x1a',
        'id,path,note\n1,"a, b.npy",\n2,sub/é.npy,checked\n',
        "a, b.npy;;\n;;\nsub/e\u0301.npy;;\n",
    ],
)
def test_lists_of_arrays(tmp_path, text):
    (tmp_path / "sub").mkdir()
    np.save(tmp_path / "a, b.npy", 5)
    np.save(tmp_path / "sub/é.npy", 6)
    (tmp_path / "list.txt").write_bytes(text.encode())
    (batch,) = make(lambda: fn.readers.numpy(file_list=tmp_path / "list.txt")).run()
    assert batch.as_array().tolist() == [5, 6]
