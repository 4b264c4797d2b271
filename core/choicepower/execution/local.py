"""This machine's cores: threads, which hand the tasks of a long run to helper processes.

Threads start at once and share memory, but queue for Python's lock. A process takes a second to
start, and imports the model anew, so it is trusted only once it has reproduced a thread's outcome.
"""

import os
import pickle
import signal
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Lock, Semaphore
from typing import Any, Self

from choicepower.execution.digests import digest
from choicepower.execution.memory import free_memory
from choicepower.execution.pools import Outcome, Task, keep_freed_memory, one_blas_thread

WORTH_STARTING = 4.0
WORTH_A_TRIAL = 0.5
"""Seconds that a run must still take: before there are helpers, and once there are."""
SHORTEST_TASK = 0.005
"""Seconds. Sending one takes about a millisecond."""
FEWEST_TASKS_A_THREAD = 3
HELPER_BYTES = 2**29
IDLE_SECONDS = 30
"""Then a helper exits, so that none long outlives a study that was killed."""


class Local:
    def __init__(self, jobs: int | None) -> None:
        self._count = jobs or _usable_cores()
        self._threads = ThreadPoolExecutor(self._count)
        # One thread always computes here.
        self._helpers = Helpers(min(self._count, _usable_cores()) - 1)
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


class Helpers:
    def __init__(self, most: int) -> None:
        self.most, self._idle, self._lock = most, Semaphore(0), Lock()
        self._processes: Any = None
        self._stopped = False

    @property
    def started(self) -> bool:
        return self._processes is not None

    def start(self) -> None:
        from loky import ProcessPoolExecutor  # Short jobs do without it.

        with self._lock:
            count = min(self.most, free_memory() // HELPER_BYTES)
            if count and not (self.started or self._stopped):
                self._processes = ProcessPoolExecutor(
                    count, timeout=IDLE_SECONDS, initializer=_prepare_helper
                )
                self._idle.release(count)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self.started:
                self._processes.shutdown(kill_workers=True)

    def run(self, task: Task[Outcome]) -> list[Outcome]:
        """Empty if every helper is busy."""
        import cloudpickle

        with self._lease() as leased:
            if not leased:
                return []
            try:
                return [self._processes.submit(_run_sent, cloudpickle.dumps(task)).result()]
            except Exception:
                if self._stopped:
                    raise CancelledError from None
                raise

    @contextmanager
    def _lease(self) -> Iterator[bool]:
        leased = self._idle.acquire(blocking=False)
        try:
            yield leased
        finally:
            if leased:
                self._idle.release()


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
        except Exception:  # A model may hold a lock, or its module may not import elsewhere.
            self._trusted = False
            return []


def _prepare_helper() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The study hears Ctrl-C, and stops its helpers.
    one_blas_thread()
    keep_freed_memory()


def _run_sent(sent: bytes) -> Any:
    # Unpickled by loky, a task that cannot be would break the whole pool.
    return pickle.loads(sent)()


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
