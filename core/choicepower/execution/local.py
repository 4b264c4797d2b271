"""This machine's cores: threads, which hand the tasks of a long run to helper processes.

Threads start at once and share memory, but queue for Python's lock. A process takes a second to
start, and imports the model anew, so it is trusted only once it has reproduced a thread's outcome.
"""

import os
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import partial
from threading import Lock
from typing import Self

from choicepower.execution.digests import digest
from choicepower.execution.helpers import Helpers
from choicepower.execution.pools import Outcome, Task, keep_freed_memory

WORTH_STARTING = 4.0
WORTH_A_TRIAL = 0.5
"""Seconds that a run must still take: before there are helpers, and once there are."""
SHORTEST_TASK = 0.005
"""Seconds. Sending one takes about a millisecond."""
FEWEST_TASKS_A_THREAD = 3


class LocalPool:
    def __init__(self, jobs: int | None) -> None:
        self._count = jobs or _usable_cores()
        self._threads = ThreadPoolExecutor(self._count)
        # One thread always computes here.
        self._helpers = Helpers(self._count - 1)
        keep_freed_memory()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._helpers.stop()
        self._threads.shutdown()

    def width(self) -> int:
        return self._count

    def bundled(self, tasks: Sequence[Task[Outcome]]) -> list[Task[list[Outcome]]]:
        relay = Relay(self._helpers, len(tasks), self._count)
        return [partial(relay.run, task) for task in tasks]

    def submit(self, task: Task[Outcome]) -> Future[Outcome]:
        return self._threads.submit(task)

    def result(self, future: Future[Outcome]) -> Outcome:
        return future.result()


class Relay:
    """Decides where one run's tasks go. Whatever fails in a helper is done again in a thread."""

    def __init__(self, helpers: Helpers, tasks: int, threads: int) -> None:
        self._helpers, self._left, self._threads = helpers, tasks, threads
        self._trial, self._trusted = Lock(), False

    def run(self, task: Task[Outcome]) -> list[Outcome]:
        self._left -= 1
        if self._trusted and (sent := self._sent(task)):
            return sent
        started = time.monotonic()
        outcomes = [task()]
        if self._is_long(time.monotonic() - started) and self._trial.acquire(blocking=False):
            self._helpers.start()
            self._trusted = digest(self._sent(task)) == digest(outcomes)
        return outcomes

    def _is_long(self, seconds: float) -> bool:
        each = self._left / self._threads
        wanted = WORTH_A_TRIAL if self._helpers.started else WORTH_STARTING
        sendable = self._helpers.most > 0 and seconds >= SHORTEST_TASK
        return sendable and each >= FEWEST_TASKS_A_THREAD and each * seconds >= wanted

    def _sent(self, task: Task[Outcome]) -> list[Outcome]:
        try:
            return self._helpers.run(task)
        except CancelledError:
            raise
        except Exception:  # A model may hold a lock, or come from a module of the user's.
            self._trusted = False
            return []


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
