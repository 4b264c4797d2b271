"""Processes that take tasks off this one, started only when a run has proved long."""

import pickle
import signal
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from threading import Lock, Semaphore
from typing import Any

from choicepower.execution.memory import free_memory
from choicepower.execution.pools import Outcome, Task, keep_freed_memory, one_blas_thread

HELPER_BYTES = 2**29
IDLE_SECONDS = 30
"""Then a helper exits, so that none long outlives a study that was killed."""


class Helpers:
    def __init__(self, most: int) -> None:
        self.most, self._idle, self._lock = most, Semaphore(0), Lock()
        self._processes: Any = None
        self._stopped = False

    @property
    def started(self) -> bool:
        return self._processes is not None

    def start(self) -> None:
        import loky  # Short jobs do without it.

        with self._lock:
            # Its count of cores respects a container's quota.
            count = min(self.most, loky.cpu_count() - 1, free_memory() // HELPER_BYTES)
            if count and not (self.started or self._stopped):
                self._processes = loky.ProcessPoolExecutor(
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


def _prepare_helper() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The study hears Ctrl-C, and stops its helpers.
    one_blas_thread()
    keep_freed_memory()


def _run_sent(sent: bytes) -> Any:
    # Unpickled by loky, a task that cannot be would break the whole pool.
    return pickle.loads(sent)()
