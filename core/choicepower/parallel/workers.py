"""The one executor that all parallel work goes through."""

import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cache
from threading import Event
from typing import Any

from rich.console import Console
from rich.progress import Progress

from choicepower.parallel.checkpoint import Checkpoint
from choicepower.parallel.cluster import Cluster, Scheduler, connected
from choicepower.parallel.local import LocalPool
from choicepower.parallel.pools import Task, one_blas_thread

AHEAD = 3
"""Bundles in flight for each thread."""
QUIET_SECONDS = 0.7
"""A shorter run shows no progress bar."""


class ProgressBars:
    def __init__(self, wanted: bool) -> None:
        console = Console(stderr=True)
        self._wanted = wanted and (console.is_terminal or console.is_jupyter)
        self._bars = Progress(console=console, transient=True, redirect_stdout=False)
        self._show_from = time.monotonic() + QUIET_SECONDS

    def close(self) -> None:
        if self._bars.live.is_started:
            self._bars.stop()

    def track(self, label: str, total: int) -> Iterator[int]:
        bar = self._bars.add_task(label, total=total)
        try:
            for done in range(total):
                if self._wanted and time.monotonic() > self._show_from:
                    self._bars.start()
                yield done
                self._bars.advance(bar)
        finally:
            self._bars.remove_task(bar)


@dataclass(frozen=True)
class Workers:
    pool: LocalPool | Cluster
    bars: ProgressBars
    checkpoint: Checkpoint | None = None
    stopping: Event = field(default_factory=Event)

    def track(self, label: str, steps: int) -> Iterator[int]:
        """For a long loop within a task, which would otherwise outlast an interruption."""
        for step in self.bars.track(label, steps):
            if self.stopping.is_set():
                raise CancelledError
            yield step

    def run[Outcome](
        self, label: str, tasks: Sequence[Task[Outcome]], slow: bool = False
    ) -> Generator[Outcome]:
        """Outcomes in the tasks' order. Few run ahead, which bounds memory. Tasks that are known
        to be `slow` get helper processes from the start."""
        if self.checkpoint:
            outcomes = self.checkpoint.resumed(lambda done: self._outcomes(tasks[done:], slow))
        else:
            outcomes = self._outcomes(tasks, slow)
        for _ in self.bars.track(label, len(tasks)):
            yield next(outcomes)

    def _outcomes[Outcome](self, tasks: Sequence[Task[Outcome]], slow: bool) -> Iterator[Outcome]:
        running: deque[Future[list[Outcome]]] = deque()
        for bundle in self.pool.bundled(tasks, slow):
            running.append(self.pool.submit(bundle))
            while len(running) >= AHEAD * self.pool.width():
                yield from self.pool.result(running.popleft())
        while running:
            yield from self.pool.result(running.popleft())

    def __reduce__(self) -> tuple[Any, ...]:
        """A task that is sent elsewhere leaves this process's threads and bars behind."""
        return quiet_workers, ()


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
        bars = stack.enter_context(closing(ProgressBars(progress)))
        enter = stack.enter_context
        pool = enter(LocalPool(jobs)) if scheduler is None else enter(connected(scheduler))
        workers = Workers(pool, bars, checkpoint and stack.enter_context(checkpoint))
        stack.callback(workers.stopping.set)
        yield workers


@cache
def quiet_workers() -> Workers:
    return Workers(LocalPool(1), ProgressBars(wanted=False))
