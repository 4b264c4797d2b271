"""This machine's cores: threads, which hand the tasks of a long run to helper processes.

Threads start at once and share memory, but queue for Python's lock. A process takes a second to
start, and imports the model anew, so it is trusted only once it has reproduced a thread's outcome.
"""

import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import partial
from threading import Lock
from typing import Self

from choicepower.execution.allocator import expect_large_arrays
from choicepower.execution.digests import digest
from choicepower.execution.helpers import Helpers
from choicepower.execution.pools import (
    LARGEST_BUNDLE,
    Outcome,
    Task,
    result_of,
    run_all,
)

WORTH_STARTING = 4.0
WORTH_A_TRIAL = 0.5
"""Seconds that a run must still take: before there are helpers, and once there are."""
SHORTEST_TASK = 0.005
BUNDLE_SECONDS = 0.25
"""Each trip to a helper costs some milliseconds. An interruption waits for one bundle."""
FEWEST_TASKS_A_THREAD = 3


class LocalPool:
    def __init__(self, jobs: int | None) -> None:
        self._count = jobs or _usable_cores()
        self._threads = ThreadPoolExecutor(self._count)
        # One thread always computes here.
        self._helpers = Helpers(self._count - 1)
        expect_large_arrays()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._helpers.stop()
        self._threads.shutdown()

    def width(self) -> int:
        return self._count

    def bundled(self, tasks: Sequence[Task[Outcome]]) -> Iterator[Task[list[Outcome]]]:
        relay, start = Relay(self._helpers, len(tasks), self._count), 0
        while start < len(tasks):
            bundle = tasks[start : start + relay.bundle_size(len(tasks) - start)]
            start += len(bundle)
            yield partial(relay.run, bundle)

    def submit(self, task: Task[Outcome]) -> Future[Outcome]:
        return self._threads.submit(task)

    def result(self, future: Future[Outcome]) -> Outcome:
        return result_of(future)


class Relay:
    """Decides where one run's tasks go. Whatever fails in a helper is done again in a thread."""

    def __init__(self, helpers: Helpers, tasks: int, threads: int) -> None:
        self._helpers, self._left, self._threads = helpers, tasks, threads
        self._trial, self._trusted = Lock(), False
        self._seconds = 0.0
        """Of a task, lately."""

    def bundle_size(self, unbundled: int) -> int:
        """Smaller towards the end, so that the threads finish together."""
        if not self._trusted:
            return 1
        wanted = BUNDLE_SECONDS / max(self._seconds, BUNDLE_SECONDS / LARGEST_BUNDLE)
        return max(min(int(wanted), unbundled // (2 * self._threads)), 1)

    def run(self, bundle: Sequence[Task[Outcome]]) -> list[Outcome]:
        self._left -= len(bundle)
        if self._trusted and (sent := self._sent(bundle)):
            return sent
        started = time.monotonic()
        outcomes = run_all(bundle)
        self._seconds = (time.monotonic() - started) / len(bundle)
        if self._is_long() and self._trial.acquire(blocking=False):
            self._helpers.start()
            sent = self._sent(bundle)
            self._trusted = digest(sent) == digest(outcomes)
            if sent and not self._trusted:
                self._helpers.report("a helper's result differed from this process's")
        return outcomes

    def _is_long(self) -> bool:
        each, seconds = self._left / self._threads, self._seconds
        wanted = WORTH_A_TRIAL if self._helpers.started else WORTH_STARTING
        sendable = self._helpers.most > 0 and seconds >= SHORTEST_TASK
        return sendable and each >= FEWEST_TASKS_A_THREAD and each * seconds >= wanted

    def _sent(self, bundle: Sequence[Task[Outcome]]) -> list[Outcome]:
        try:
            return self._helpers.run(bundle)
        except CancelledError:
            raise
        except Exception as error:  # A model may hold a lock, or come from a module of the user's.
            self._trusted = False
            self._helpers.report(str(error).partition("\n")[0] or type(error).__name__)
            return []


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
