"""What `help()` and the stubs say of the operators is current, and true."""

import pydoc
import runpy
from pathlib import Path

import pytest

from dalliance import DataNode, Pipeline, fn, ops
from dalliance._old_names import operators_in
from dalliance.pipeline.operators.operator import Operator
from docs import stubs
from samples.pictures import draw_pictures
from tests.catalog import all_cases
from tests.pipeline.sources.storage import every_reader


def test_the_stubs_are_current():
    found = {path: path.read_text("utf-8") for path in stubs.API.rglob("*.pyi")}
    wanted = stubs.stubs()
    stale = [path for path in found | wanted if found.get(path) != wanted.get(path)]
    assert not stale, "run docs/reference.py"


@pytest.mark.parametrize(
    ("thing", "parts"),
    [
        (fn.noise.gaussian, ["(x: Data, /, *", "stddev: PerSample | None = 1.0", "seed: Replaces"]),
        (fn.readers.file, ["file_root: PathLike", "-> tuple[DataNode, DataNode]", "files: A list"]),
        (ops.noise.Gaussian, ["stddev: PerSample | None = 1.0", "Add normally distributed noise"]),
    ],
)
def test_help_shows_arguments_defaults_results_and_text(thing, parts):
    text = pydoc.plain(pydoc.render_doc(thing))
    assert not [part for part in parts if part not in text]


def test_the_calls_that_checkers_must_pass_do_run(tmp_path, monkeypatch):
    draw_pictures(tmp_path / "photos", per_class=1)
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(Path(__file__).with_name("valid_calls.py")))


def forms_of(result):
    if isinstance(result, tuple):
        return {"any", "tuple", len(result)}
    return {"any", "dict" if isinstance(result, dict) else 1}


def test_each_operator_returns_what_it_declares(monkeypatch, tmp_path):
    call, seen, wrong = Operator.__call__, set(), set()

    def checked(operator, *inputs):
        result, form = call(operator, *inputs), operator.result_form
        if operator.kind in public:
            seen.add(operator.kind)
            if forms_of(result).isdisjoint([form.usual, form.switch and form.switched]):
                wrong.add(operator.kind)
            elif isinstance(result, list) and all(isinstance(x, DataNode) for x in inputs):
                wrong.add(operator.kind)  # the stubs promise a list only for a list
        return result

    public = {function.operator.kind for _, _, function in operators_in(fn)}
    monkeypatch.setattr(Operator, "__call__", checked)
    for case in all_cases():
        case.pipeline(case.data())
    every_reader.write_everything(tmp_path)
    for reader, arguments in every_reader.CASES:
        with Pipeline(batch_size=1):
            reader(**every_reader.placed(arguments, str(tmp_path)))
    assert not wrong, "declare result_form"
    assert seen == public
