import numpy as np
import pytest

import dalliance
from dalliance import fn, ops, plugin_manager, types
from dalliance.pipeline import Pipeline, pipeline_def
from dalliance.pipeline.execution import runtime
from dalliance.plugin.triton import autoserialize
from tests.pipeline.numbered import numbered, rows
from tests.running import make, pictures, run


@pytest.mark.parametrize("fetch", ["share_outputs", "outputs"])
def test_the_scheduling_calls_give_the_batches_of_run(fetch):
    pipe, batches = numbered(), []
    pipe.start_py_workers()
    pipe.build()
    for _ in range(len(pipe)):
        pipe.schedule_run()
        batches.append(getattr(pipe, fetch)())
        pipe.release_outputs()
    pipe.reset()
    assert rows(batches) == rows(numbered()) and pipe.epoch == 1


class Classic(Pipeline):
    def __init__(self):
        super().__init__(4, 1, 0, seed=3, exec_async=False)
        self.device = "gpu"  # the script's own attribute
        self.items = np.arange(26)

    def define_graph(self):
        item = fn.readers.dataset(self.items, random_shuffle=True, name="Reader")
        return [item, fn.random.normal()]


def test_a_subclass_may_define_the_graph():
    assert Classic().epoch_size("Reader") == 26
    assert rows(Classic()) == rows(numbered())


def test_a_function_keeps_its_own_device_and_shard_arguments():
    @pipeline_def(batch_size=3)
    def own(device, shard_id, num_shards, seed):
        assert (device, seed) == ("mixed", 5)
        offset = shard_id * 12 // num_shards
        return fn.external_source(lambda info: offset + info.idx_in_epoch, batch=False)

    pipe = own(device="mixed", shard_id=1, num_shards=2, seed=5)
    assert pipe.run()[0].as_array().tolist() == [6, 7, 8] and pipe.seed == 5


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: fn.decoders.audio(b""), "does not handle audio"),
        (lambda: ops.MelFilterBank(nfilter=3), "does not handle audio"),
        (lambda: fn.readers.video(filenames=["a.mp4"]), "does not handle video files"),
        (lambda: fn.experimental.decoders.video(b""), "does not handle video files"),
        (lambda: ops.VideoReader(device="gpu"), "does not handle video files"),
        (lambda: autoserialize(numbered), "Triton"),
        (lambda: plugin_manager.load_library("libmine.so"), "libmine.so is compiled for DALI"),
    ],
)
def test_what_is_not_offered_says_so(use, message):
    with pytest.raises(NotImplementedError, match=message):
        use()


def test_the_old_name_of_exec_dynamic_is_a_hint_too():
    pipe = make(lambda: fn.ones(), experimental_exec_dynamic=True)
    assert pipe.run()[0].as_array().tolist() == [1] * 4


def fed_class(base, **settings):
    """Return a pipeline of either library, whose `iter_setup` gives epochs of three batches."""

    class Fed(base.Pipeline):
        given = 0

        def define_graph(self):
            self.node = base.ops.ExternalSource()()
            return self.node * 2, base.ops.ExternalSource()(name="other")

        def iter_setup(self):
            self.given += 1
            if self.given % 4 == 0:
                raise StopIteration
            self.feed_input(self.node, np.full((2, 1, 3), self.given, np.int32), layout="HW")
            self.feed_input("other", [np.int32([self.given]), np.int32([0])])

    return Fed(2, 1, None, **settings)


def fed_epochs(pipe):
    epochs = [[], []]
    for epoch in epochs:
        with pytest.raises(StopIteration):
            while True:
                x, other = pipe.run()
                epoch.append((x.at(1)[0, 0], x.layout(), other.at(0)[0]))
        pipe.reset()
    return epochs


FED = [[(2 * n, "HW", n) for n in numbers] for numbers in ((1, 2, 3), (5, 6, 7))]


def test_iter_setup_feeds_every_input_once_for_each_batch_and_ends_epochs():
    assert fed_epochs(fed_class(dalliance)) == FED


@pytest.mark.peers
def test_dali_gives_those_epochs_too():
    assert fed_epochs(fed_class(pytest.importorskip("nvidia.dali"))) == FED


def test_iter_setup_may_be_assigned_and_must_feed():
    pipe = make(lambda: fn.external_source(name="x"), batch_size=1)
    pipe.iter_setup = lambda: pipe.feed_input("x", np.array([7]))
    assert pipe.run()[0].at(0) == 7
    idle = make(lambda: fn.external_source(name="x"))
    idle.iter_setup = lambda: None
    with pytest.raises(ValueError, match="iter_setup must give this input a batch"):
        idle.run()


def test_outputs_are_held_to_what_was_declared():
    def declared(**settings):
        return make(lambda: (fn.random.coin_flip(), fn.random.normal(shape=2)), **settings)

    pipe = declared(output_dtype=[types.INT32, None], output_ndim=[0, 1], output_layout=[None, "X"])
    assert pipe.run()[1].layout() == "X"
    assert (pipe.output_dtype(), pipe.output_ndim()) == ([types.INT32, None], [0, 1])
    for settings, message in [
        ({"output_dtype": types.INT32}, "output 1 has the dtype float32"),
        ({"output_ndim": 1}, "output 0 has the ndim 0"),
        ({"output_ndim": [0, 1, 2]}, "3 values for 2 outputs"),
    ]:
        with pytest.raises(ValueError, match=message):
            declared(**settings).run()


def test_a_node_made_before_its_pipeline_draws_as_one_made_inside():
    early = fn.random.uniform(range=(0, 9)) + 1
    wanted = run(lambda: (fn.random.uniform(range=(0, 9)) + 1, fn.random.uniform()))
    for _ in range(2):
        np.testing.assert_equal(run(lambda: (early, fn.random.uniform())), wanted)


def test_one_switch_runs_a_graph_for_the_gpu_on_the_cpu(monkeypatch):
    def no_device(_):
        raise RuntimeError("there is no GPU")

    def graph(x, gpu=True):
        place = {"device": "gpu"} if gpu else {}
        return fn.flip(x.gpu() if gpu else x, **place), fn.random.normal(**place)

    monkeypatch.setattr(runtime, "open_device", no_device)
    monkeypatch.delenv("DALLIANCE_CPU_ONLY", raising=False)
    wanted = run(lambda x: graph(x, gpu=False), pictures())
    with pytest.raises(RuntimeError, match=r"no GPU.*DALLIANCE_CPU_ONLY=1.*cpu_only=True"):
        run(graph, pictures())
    np.testing.assert_equal(run(graph, pictures(), cpu_only=True, device="gpu"), wanted)
    monkeypatch.setenv("DALLIANCE_CPU_ONLY", "1")
    np.testing.assert_equal(run(graph, pictures()), wanted)
    with pytest.raises(RuntimeError, match="no GPU"):
        run(graph, pictures(), cpu_only=False)


def test_none_means_the_default_unless_the_argument_gives_it_a_meaning():
    def given(x):
        return fn.flip(x, horizontal=None, vertical=None, name=None, unknown=None)

    np.testing.assert_equal(run(given, pictures()), [x[:, ::-1] for x in pictures()])
    assert fn.crop_mirror_normalize.operator(output_layout=None).output_layout == "CHW"
    assert fn.rand_augment.operator(fill_value=None).fill_value is None
    assert fn.random_crop.operator(size=3, ignore_index=None).ignore_index is None


def test_an_integer_range_of_one_value_runs_with_one_warning():
    with pytest.warns(UserWarning, match=r"DALI also draws the upper end.*\(1, 3\)") as caught:
        draws = run(lambda: fn.random.uniform(range=(1, 2), dtype=types.INT32, shape=50))
    assert len(caught) == 1 and (np.array(draws) == 1).all()
