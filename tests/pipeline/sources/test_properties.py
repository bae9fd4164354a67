import numpy as np
import pytest

from dalliance import fn
from tests.running import pictures, run


def texts(samples):
    assert all(each.dtype == np.uint8 and each.ndim == 1 for each in samples)
    return [each.tobytes().decode() for each in samples]


def test_the_source_follows_each_input_to_its_reader(tmp_path):
    names = [[str(tmp_path / f"{kind}{'é' * k}") for k in range(4)] for kind in "ab"]
    for name in names[0] + names[1]:
        with open(name, "w", encoding="utf-8") as file:
            file.write(name)

    def graph():
        a, b = (fn.readers.file(files=each, random_shuffle=True)[0] for each in names)
        return a, b, *fn.get_property([a * 2, b], key="source_info")

    a, b, source_a, source_b = map(texts, run(graph))
    assert (source_a, source_b) == (a, b) and sorted(a) == sorted(names[0])
    with pytest.raises(ValueError, match="permute_batch mixes samples"):
        run(lambda: fn.get_property(fn.permute_batch(graph()[0], indices=[0]), key="source_info"))


def test_the_layout_is_given_and_a_sample_of_no_reader_has_no_source():
    assert texts(run(lambda x: fn.get_property(x, key="layout"), pictures())) == ["HWC"] * 5
    assert texts(run(lambda x: fn.get_property(x, key="source_info"), pictures())) == [""] * 5
    with pytest.raises(ValueError, match="key must be one of"):
        run(lambda x: fn.get_property(x, key="shape"), pictures())
