import collections
import functools
import inspect
import subprocess
import sys
import traceback

import numpy as np
import pytest

from dalliance import fn, pipeline_def
from dalliance.pipeline import do_not_convert

COUNT = 12
NUMBERS = np.arange(COUNT)
Pair = collections.namedtuple("Pair", "first second")


def numbers():
    return fn.external_source(lambda info: np.int32(info.idx_in_epoch), batch=False)


def build(graph, batch_size=COUNT):
    @pipeline_def(batch_size=batch_size, num_threads=2, seed=3, enable_conditionals=True)
    def define():
        return graph(numbers())

    return define()


def outputs(graph, batch_size=COUNT):
    pipe = build(graph, batch_size)
    batches = [[each.as_array() for each in pipe.run()] for _ in range(COUNT // batch_size)]
    return np.concatenate(batches, axis=1)


def ladder(x):
    if x < 3:
        y = x + 100
    elif x < 7:
        y = x + 200
        if x == 5:
            y = y * 2
    else:
        y = x
    return y


def early_return(x):
    if x < 4:
        return x + 10
    if x < 8:
        return x + 20
    return x


def logic(x):
    y = x
    if (x < 3 or x > 8) and not x == 10:  # noqa: SIM201
        y = y + 100
    if 2 < x < 6:
        y = y + 1000
    return y + (1 if x - 4 else 50)


def structures(x):
    record = {"a": x, "b": [x, x + 1], "name": "kept"}
    pair = Pair(x, 1)
    if x > 5:
        record = {"b": [x * 2, x], "a": x, "name": "kept"}
        pair = Pair(x + 7, 2)
    if x > 8:
        record["a"] = x * 3
    assert record["name"] == "kept"
    return record["a"], *record["b"], pair.first, pair.second


def loops(x):
    for step in range(4):
        if step == 3:
            break
        if x > 3 * step:
            x = x + 1
    return x


def in_place(x):
    gain, items = np.array(2), [x]
    if x > 4:
        gain *= 5
        items += [x + 1]
    else:
        items += [x + 2]
    return x * gain, items[-1], x + len(items)


class Shift:
    def __call__(self, x):
        self.result = x
        if x > 4:
            self.result = x + 5
        return self.result


class Twice(Shift):
    def __call__(self, x):
        return super().__call__(super().__call__(x))


def helpers(x):
    def inner(y):
        return y * 2 if y < 6 else y

    return Twice()(x), functools.partial(ladder, x)(), inner(x), [ladder(y) for y in (x,)][0]  # noqa: RUF015


@pytest.mark.parametrize(
    "graph", [ladder, early_return, logic, structures, loops, in_place, helpers]
)
@pytest.mark.parametrize("batch_size", [1, COUNT])
def test_each_sample_gets_what_plain_python_gives(graph, batch_size):
    expected = np.array([graph(number) for number in range(COUNT)]).reshape(COUNT, -1).T
    np.testing.assert_array_equal(outputs(graph, batch_size), expected)


def test_only_the_taken_branch_works_and_logic_is_lazy():
    seen = collections.defaultdict(list)

    def noting(name, x):
        def note(value):
            seen[name].append(int(value))
            return value

        return fn.python_function(x, function=note)

    def graph(x):
        if x < 6 and noting("right", x) > 1:
            x = noting("body", x)
        return x

    def source(info):
        if info.idx_in_epoch >= COUNT:
            raise StopIteration
        return np.int32(info.idx_in_epoch)

    define = pipeline_def(lambda: graph(fn.external_source(source, batch=False)))
    list(define(batch_size=4, num_threads=1, enable_conditionals=True))
    assert {name: set(values) for name, values in seen.items()} == {
        "right": set(range(6)),
        "body": set(range(2, 6)),
    }


def test_draws_in_a_branch_ignore_the_other_samples():
    def graph(x, limit):
        return fn.random.uniform() if x >= limit else 5.0

    (everyone,) = outputs(lambda x: fn.random.uniform())
    for limit, batch_size in (3, 12), (9, 12), (9, 2):
        (drawn,) = outputs(functools.partial(graph, limit=limit), batch_size)
        np.testing.assert_array_equal(drawn, np.where(limit <= NUMBERS, everyone, 5))


def test_numbers_of_two_types_become_one():
    (result,) = outputs(lambda x: 0.5 if x < 4 else 1, batch_size=4)
    assert result.dtype == np.float32
    np.testing.assert_array_equal(result, np.where(NUMBERS < 4, 0.5, 1))


def test_a_function_given_to_random_apply_may_test_nodes():
    (result,) = outputs(lambda x: fn.random_apply(x, ladder, 1.0))
    assert result.tolist() == list(map(ladder, range(COUNT)))


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(at for at, line in enumerate(lines) if text in line)


def test_errors_name_the_users_line():
    def building(x):
        if x > 2:
            x = x + 1
            x = fn.noise.gaussian(x, stddev=-1)
        return x

    line = line_of(building, "stddev")
    with pytest.raises(ValueError, match=f"test_conditionals.py:{line}\\).*stddev") as caught:
        build(building)
    frames = [(each.filename, each.lineno) for each in traceback.extract_tb(caught.tb)]
    assert (__file__, line) in frames

    def running(x):
        if x > 2:
            x = fn.noise.gaussian(x, stddev=0 - x)
        return x

    with pytest.raises(ValueError, match=f"test_conditionals.py:{line_of(running, 'stddev')}\\)"):
        build(running).run()


def one_sided(x):
    if x > 2:
        y = x
    return y


def unlike(x):
    y = [x]
    if x > 2:
        y = [x, x]
    return y


def escapes(x):
    kept = []
    if x > 2:
        kept.append(x + 1)
    return kept[0]


def partly_returns(x):
    if x > 2:
        x = x + 1
        if x > 5:
            return x
    return x - 1


def endless(x):
    while x > 2:
        x = x - 1
    return x


def mixed_types(x):
    if x > 2:
        x = x * 0.5
    return x


def not_scalar(x):
    if fn.random.coin_flip(shape=[2]):
        x = x + 1
    return x


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (one_sided, f"py:{line_of(one_sided, 'if x')}\\): y is given in only one branch"),
        (unlike, "y is a list of 2 in one branch and a list of 1 in another"),
        (escapes, "used outside it"),
        (partly_returns, "the return value is given in only one branch"),
        (endless, "a graph node cannot end it"),
        (not_scalar, "a condition must be one value"),
    ],
)
def test_misuse_is_explained(graph, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build(graph).run()


def mixed_marks(x):
    mask = fn.full(x, shape=[2, 2])
    if x > 2:
        mask = fn.as_mask(mask)
    return mask


@pytest.mark.parametrize("batch_size", [1, 3, COUNT])
@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (mixed_types, "x is 0-D float32 in one branch and 0-D int32 in another; convert"),
        (mixed_marks, "mask is 2-D int32 in one branch and 2-D int32 marked as Mask"),
    ],
)
def test_unlike_branches_are_refused_even_if_they_share_no_batch(graph, message, batch_size):
    with pytest.raises(ValueError, match=f"py:{line_of(graph, 'if x')}\\): {message}"):
        outputs(lambda x: fn.cast(graph(x), np.float32), batch_size)


def test_labels_of_shape_1_may_stand_on_either_side_of_logic():
    def graph(x):
        label = fn.reshape(x, shape=[1])
        return x > 2 and label < 9, x < 3 or not label

    np.testing.assert_array_equal(outputs(graph), [(NUMBERS > 2) & (NUMBERS < 9), NUMBERS < 3])


def test_a_masks_element_is_a_plain_number():
    def graph(x):
        mask = fn.as_mask(fn.full(x, shape=[2, 2]))
        return mask[0, 0] if x > 2 and mask[0, :1] < 9 else 0

    np.testing.assert_array_equal(outputs(graph)[0], NUMBERS * (NUMBERS > 2) * (NUMBERS < 9))


def test_a_plain_if_names_the_flag():
    with pytest.raises(TypeError, match="enable_conditionals=True"):
        pipeline_def(lambda: ladder(numbers()))(batch_size=2)


@do_not_convert
def untouched(x):
    return x if x > 2 else x + 1


def with_generator(x):
    def each():
        yield x

    return untouched(3) + next(each())


def generator_and_if(x):
    def each():
        yield x

    return x if x > 1 else next(each())


def with_walrus(x):
    return x + (step if (step := 3) and step > 2 else 0)


def test_functions_that_are_not_rewritten():
    np.testing.assert_array_equal(outputs(with_walrus)[0], NUMBERS + 3)
    np.testing.assert_array_equal(outputs(with_generator)[0], NUMBERS + 3)
    with pytest.raises(TypeError, match="cannot test it"):
        build(untouched)
    with pytest.raises(TypeError, match=r"generator_and_if could not be rewritten.*generators"):
        build(generator_and_if)


def test_the_rewriting_library_is_imported_only_on_demand():
    script = "import sys, dalliance, dalliance.auto_aug; sys.exit('malt' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
