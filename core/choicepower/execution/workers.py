"""The one executor that all parallel work goes through."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from threading import Event
from typing import Any

from choicepower.execution.checkpoint import Checkpoint
from choicepower.execution.cluster import Scheduler, connected
from choicepower.execution.local import LocalPool
from choicepower.execution.pools import Outcome, Pool, Task, one_blas_thread
from choicepower.execution.progress import ProgressBars

AHEAD = 3
"""Bundles in flight for each thread."""


@dataclass(frozen=True)
class Workers:
    pool: Pool
    bars: ProgressBars
    checkpoint: Checkpoint | None = None
    stopping: Event = field(default_factory=Event)

    def track(self, label: str, steps: int) -> Iterator[int]:
        """For a long loop within a task, which would otherwise outlast an interruption."""
        for step in self.bars.track(label, steps):
            if self.stopping.is_set():
                raise CancelledError
            yield step

    def run(self, label: str, tasks: Sequence[Task[Outcome]]) -> Generator[Outcome, None, None]:
        """Outcomes in the tasks' order. Few run ahead, which bounds memory."""
        if self.checkpoint:
            outcomes = self.checkpoint.resumed(lambda done: self._outcomes(tasks[done:]))
        else:
            outcomes = self._outcomes(tasks)
        for _ in self.bars.track(label, len(tasks)):
            yield next(outcomes)

    def _outcomes(self, tasks: Sequence[Task[Outcome]]) -> Iterator[Outcome]:
        def bundles() -> Iterator[list[Outcome]]:
            running: deque[Future[list[Outcome]]] = deque()
            for bundle in self.pool.bundled(tasks):
                running.append(self.pool.submit(bundle))
                while len(running) >= AHEAD * self.pool.width():
                    yield self.pool.result(running.popleft())
            while running:
                yield self.pool.result(running.popleft())

        return chain.from_iterable(bundles())

    def __reduce__(self) -> tuple[Any, ...]:
        """A task that is sent elsewhere leaves this process's threads and bars behind."""
        return _quiet_workers, ()


@contextmanager
def start_workers(
    jobs: int | None,
    progress: bool,
    scheduler: Scheduler = None,
    checkpoint: Checkpoint | None = None,
) -> Iterator[Workers]:
    """Leaving the block drops the tasks not yet begun."""
    with ExitStack() as stack:
        stack.enter_context(one_blas_thread())
        bars = stack.enter_context(ProgressBars(progress))
        pool = stack.enter_context(LocalPool(jobs) if scheduler is None else connected(scheduler))
        workers = Workers(pool, bars, checkpoint and stack.enter_context(checkpoint))
        stack.callback(workers.stopping.set)
        yield workers


@cache
def _quiet_workers() -> Workers:
    return Workers(LocalPool(1), ProgressBars(wanted=False))
