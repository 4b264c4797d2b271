"""The one executor that all parallel work goes through."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from choicepower.execution.progress import ProgressBars

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: int
    bars: ProgressBars
    stopping: Event

    def track(self, label: str, steps: int) -> Iterator[int]:
        """For a long loop within a task, which would otherwise outlast an interruption."""
        for step in self.bars.track(label, steps):
            if self.stopping.is_set():
                raise CancelledError
            yield step

    def run(
        self, label: str, tasks: Sequence[Callable[[], Outcome]]
    ) -> Generator[Outcome, None, None]:
        """Outcomes in the tasks' order. Few run ahead, which bounds memory."""
        running: deque[Future[Outcome]] = deque()
        for done in self.bars.track(label, len(tasks)):
            for task in tasks[done + len(running) : done + 3 * self.count]:
                running.append(self.executor.submit(task))
            yield running.popleft().result()


@contextmanager
def start_workers(jobs: int | None, progress: bool) -> Iterator[Workers]:
    """Threads, since numpy releases the GIL. Leaving the block drops the tasks not yet begun."""
    count = jobs or _usable_cores()
    _keep_freed_memory()
    executor, stopping = ThreadPoolExecutor(count), Event()
    # One BLAS thread each: no oversubscription, and sums in the same order for any `jobs`.
    with threadpool_limits(1, user_api="blas"), ProgressBars(progress) as bars:
        try:
            yield Workers(executor, count, bars, stopping)
        finally:
            stopping.set()
            executor.shutdown(cancel_futures=True)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _keep_freed_memory() -> None:
    # glibc returns every large temporary to the system, and faulting it back in costs more than
    # the arithmetic, until it has seen a larger block freed (M_MMAP_THRESHOLD in mallopt(3)).
    np.empty(30_000_000, np.uint8)
