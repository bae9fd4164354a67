"""Opens the feeds of a graph's sources, as the pipeline's settings ask."""

from __future__ import annotations

import multiprocessing
from dataclasses import dataclass

from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.sources.base import Feed, Source
from dalliance.pipeline.sources.external import ExternalSource
from dalliance.pipeline.sources.external_feeds import takes_info
from dalliance.pipeline.sources.iter_setup import IterSetup, SetUp


@dataclass(frozen=True)
class Feeding:
    num_workers: int
    start_method: str
    setup: IterSetup

    def open(self, graph: Graph, batch_size: int, seed: int) -> dict[Step, Feed]:
        feeds = {}
        for step in graph.steps:
            operator, feed = step.operator, None
            if isinstance(operator, ExternalSource):
                feed = self._external(operator, graph.labels[step.identity], batch_size, seed)
            if isinstance(operator, Source):
                feeds[step] = feed or operator.open(batch_size)
        return feeds

    def _external(
        self, operator: ExternalSource, name: str, batch_size: int, seed: int
    ) -> Feed | None:
        if operator.source is None:
            return SetUp(operator, self.setup) if self.setup.is_defined else None
        # A daemon, such as a DataLoader's worker, may not start processes.
        if not (operator.parallel and self.num_workers) or multiprocessing.current_process().daemon:
            return None
        from dalliance.pipeline.sources import processes

        can_fork = "fork" in multiprocessing.get_all_start_methods()
        method = self.start_method if can_fork else "spawn"
        if operator.is_iterated:
            return processes.IteratedInProcess(operator, batch_size, method)
        if takes_info(operator.source):  # any other callable has a state, which cannot be divided
            return processes.CalledInProcesses(operator, name, seed, self.num_workers, method)
        return None
