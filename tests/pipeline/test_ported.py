import numpy as np
import pytest

import dalliance.ops as ops
from dalliance import fn
from dalliance.pipeline import Pipeline, pipeline_def
from tests.pipeline.numbered import numbered, rows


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


def test_what_is_not_offered_says_what_to_do():
    class Fed(Classic):
        def iter_setup(self):
            pass

    with pytest.raises(TypeError, match=r"run\(name=batch\)"):
        Fed().build()
    with pytest.raises(AttributeError, match=r"ops\.Resize.*dalliance\.fn"):
        ops.Resize(size=3)
    with pytest.raises(NotImplementedError, match="pipeline_def"):
        numbered().serialize(filename="model.dali")


def test_a_function_keeps_its_own_device_and_shard_arguments():
    @pipeline_def(batch_size=3)
    def own(device, shard_id, num_shards, seed):
        assert (device, seed) == ("mixed", 5)
        offset = shard_id * 12 // num_shards
        return fn.external_source(lambda info: offset + info.idx_in_epoch, batch=False)

    pipe = own(device="mixed", shard_id=1, num_shards=2, seed=5)
    assert pipe.run()[0].as_array().tolist() == [6, 7, 8] and pipe.seed == 5
