import pytest

from dalliance.pipeline.execution.chunking import Chunking


@pytest.mark.parametrize(
    ("cpu", "waiting", "least", "most"),
    [
        pytest.param(3e-6, 0, 512, 2048, id="cheap samples are not cut up for the threads' sake"),
        pytest.param(1e-3, 0, 32, 40, id="ordinary ones are shared among all threads"),
        pytest.param(3e-6, 0.01, 32, 32, id="so are those that wait for storage"),
        pytest.param(1.0, 0, 1, 1, id="slow ones go one by one"),
    ],
)
def test_chunk_sizes_settle_at_what_the_samples_cost(cpu, waiting, least, most):
    chunking = Chunking(in_flight=1024, threads=32, steps=5)
    for _ in range(3):
        size = chunking.size
        chunking.note(size, 1e-3 + size * cpu, 1e-3 + size * (cpu + waiting))
    assert least <= chunking.size <= most
