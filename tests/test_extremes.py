"""Each operator of the catalog, on empty samples and with extreme arguments."""

import numpy as np
import pytest

from dalliance import fn
from tests.catalog import all_cases
from tests.catalog_variants import first_calls
from tests.running import run

each_case = pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.name)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
HUGE = 2**32 + 3


def refusal(call, *change, **arguments):
    """Return the message with which a call is refused, if it is. It must be one of ours."""
    try:
        call.pipeline(*change, **arguments).run()
    except (ValueError, TypeError, IndexError) as error:
        message, last = str(error), pytest.ExceptionInfo.from_exception(error).traceback[-1]
        statement = str(last.statement).lstrip()
        assert statement.startswith("raise"), (call.operator.kind, arguments, message)
        assert last.frame.f_globals["__name__"].startswith("dalliance"), (arguments, message)
        return message
    return ""


def shaped_like(given, value):
    return (
        np.full([max(n, 1) for n in np.shape(given)], value, object).tolist()
        if is_numbers(given)
        else value
    )


def is_numbers(given):
    items = given if isinstance(given, list | tuple) else [given]
    return all(isinstance(each, int | float | np.ndarray) for each in items)


@each_case
def test_an_empty_sample_gives_a_result_or_a_worded_error(case):
    for call in first_calls(case):
        if call.has_inputs and not call.operator.calls_user:
            for index in np.s_[:0], np.s_[:, :0], np.s_[..., :0]:
                refusal(call, lambda x, index=index: x[index])


@each_case
def test_an_extreme_argument_gives_a_result_or_an_error_with_its_value(case):
    for call in first_calls(case):
        for name, given in call.numeric_arguments().items():
            for value in 0, 10**400, -1e300:
                refusal(call, **{name: shaped_like(given, value)})
            refusal(call, **{name: []})
            assert "4.29497e" not in refusal(call, **{name: shaped_like(given, HUGE)})


@each_case
def test_a_checkpoint_notices_any_argument(case):
    for call in first_calls(case):
        for name, given in call.numeric_arguments().items():
            if name in call.operator.free_arguments:
                continue
            try:
                pipes = [call.pipeline(**{name: shaped_like(given, value)}) for value in (1, 2)]
            except (ValueError, TypeError):
                continue
            assert pipes[0].checkpoint() != pipes[1].checkpoint(), (call.operator.kind, name)


@pytest.mark.parametrize("index", [HUGE, -HUGE, 10**30])
def test_an_index_is_reported_as_it_was_written(index):
    with pytest.raises(IndexError, match=f"the index {index} is out of range"):
        run(lambda x: x[index], [np.arange(5)])


def test_an_index_from_a_node_is_reported_as_it_was_given():
    with pytest.raises(IndexError, match=f"the index {HUGE} is out of range"):
        run(lambda x, index: x[index], [np.arange(5)], [np.array(HUGE)])


def test_pasting_a_picture_without_channels():
    (pasted,) = run(lambda x: fn.paste(x, ratio=2, fill_value=0), [np.zeros((4, 5, 0), np.uint8)])
    assert pasted.shape == (8, 10, 0)
