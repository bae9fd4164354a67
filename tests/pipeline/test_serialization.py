import json
import sys
from pathlib import Path

import numpy as np
import pytest

from dalliance import Pipeline, fn, pipeline_def, tfrecord, types
from dalliance.rng import RNGBase
from tests.catalog import all_cases
from tests.pipeline.numbered import numbered, rows
from tests.pipeline.sources.readers.record_files import example, tf_frame
from tests.running import make

STORED = Path(__file__).with_name("stored_pipeline.json")


def fed(case, data):
    """Return a case's graph on inputs that have names, and no sources."""
    layouts = case.layout if isinstance(case.layout, list | tuple) else [case.layout] * len(data)

    def graph():
        names = [x or "HWC" * (np.ndim(s[0]) == 3) for x, s in zip(layouts, data, strict=True)]
        nodes = [fn.external_source(name=f"x{at}", layout=x) for at, x in enumerate(names)]
        return case.graph(*nodes)

    return make(graph)


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)
def test_every_operator_is_loaded_as_it_was_written(case):
    """A checkpoint describes the whole graph, with the names that key its draws."""
    pipe = fed(case, case.data())
    steps = pipe._state.graph.steps
    if any(step.operator.kind in ("python_function", "Lift") for step in steps):
        with pytest.raises(TypeError, match="cannot be serialized"):
            pipe.serialize()
        return
    loaded = Pipeline.deserialize(pipe.serialize())

    def described(graph):
        return [(graph.labels[s.identity], graph.streams[s.identity]) for s in graph.steps]

    assert described(loaded._state.graph) == described(pipe._state.graph)
    assert loaded.checkpoint() == pipe.checkpoint()


@pipeline_def(batch_size=3, num_threads=1, seed=5, enable_conditionals=True, last_batch="drop")
def stored_graph():
    x = fn.readers.dataset(np.arange(12, dtype=np.float32).reshape(6, 2), random_shuffle=True)
    fn.random.normal()  # unused, but it takes the first name
    x = x[::-1] if fn.random.coin_flip() else x * 2
    x = fn.one_of(x, ops=[lambda x: x + fn.random.normal(), lambda x: -x])
    return {"x": x, "rest": (fn.cast(fn.random.normal() * 99, dtype=types.INT16), 7)}


def values(pipe):
    return [[each.as_array().tolist() for each in (out["x"], *out["rest"])] for out in pipe]


def test_a_stored_document_keeps_loading_with_the_same_draws():
    loaded, written = Pipeline.deserialize(filename=STORED), stored_graph()
    assert values(loaded) == values(written) and loaded.checkpoint() == written.checkpoint()


def test_settings_are_stored_and_may_be_replaced(tmp_path):
    settings = {"seed": None, "repeats": 2, "samples_per_epoch": 10, "last_batch": "pad"}
    pipe = numbered(**settings)
    assert pipe.serialize(filename=tmp_path / "a") == (tmp_path / "a").read_bytes()
    assert rows(Pipeline.deserialize(filename=tmp_path / "a")) == rows(pipe)
    assert len(Pipeline.deserialize(pipe.serialize(), batch_size=5)) == 2
    other = Pipeline(batch_size=2, seed=3)
    other.deserialize_and_build(numbered().serialize())
    assert rows(other) == rows(numbered())


def test_a_readers_features_are_stored(tmp_path):
    (tmp_path / "a").write_bytes(tf_frame(example(y=[4])))
    features = {name: tfrecord.FixedLenFeature([1], tfrecord.int64, -1) for name in "yz"}
    pipe = pipeline_def(fn.readers.tfrecord)(path=tmp_path / "a", features=features, batch_size=1)
    batch = Pipeline.deserialize(pipe.serialize()).run()
    assert (batch["y"].at(0), batch["z"].at(0)) == (4, -1)


class Mine(RNGBase, kind="random.normal"):
    def generate(self, rng):
        return rng.uniform()


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda: fn.external_source(lambda: [1]), "calls Python code"),
        (lambda: fn.python_function(function=print), "calls Python code"),
        (lambda: Mine()(), "not dalliance's own"),
    ],
)
def test_python_code_is_refused(graph, message):
    with pytest.raises(TypeError, match=message):
        make(graph).serialize()


def document(**call):
    calls, outputs = [{"id": 0} | call], {"node": [0, 0]}
    return json.dumps(json.loads(STORED.read_text()) | {"calls": calls, "outputs": outputs})


def calling(function):
    return document(operator="python_function", arguments={"function": function})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x08\x01\x10\xff\x01", "DALI's own protobuf"),
        (STORED.read_text()[:-9], "not the whole JSON"),
        ("[" * 100_000, "not the whole JSON"),
        ('{"format": "dalliance pipeline", "version": 2}', "version 2.*upgrade"),
        ('{"format": "dalliance pipeline", "version": 1}', "damaged"),
        (document(operator="this.s"), "does not have"),
        (document(operator="flip", arguments={"__class__": 1}), "does not have"),
        (document(operator="flip", inputs=[{"node": [4, 0]}]), "damaged"),
        (document(operator="constant", arguments={"value": {"array": ["O", [], ""]}}), "damaged"),
        (calling({"import": "this"}), "damaged"),
        (calling({"traced": None}), "damaged"),
        (calling("this.s"), "function must be"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_other_documents_are_refused_and_import_nothing(data, message):
    modules = set(sys.modules)
    with pytest.raises((TypeError, ValueError), match=message):
        Pipeline.deserialize(data)
    assert set(sys.modules) == modules
