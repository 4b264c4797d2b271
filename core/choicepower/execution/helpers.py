"""Processes that take tasks off this one, started only when a run has proved long."""

import os
import pickle
import signal
import sys
import sysconfig
import time
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from threading import Lock, Semaphore, Thread
from typing import Any

from choicepower.execution.allocator import keep_freed_memory
from choicepower.execution.memory import free_memory
from choicepower.execution.pools import Outcome, Task, one_blas_thread, run_all

HELPER_BYTES = 2**29
IDLE_SECONDS = 30
"""Then a helper exits. On Windows, only this ends one whose study was killed."""
OUR_PACKAGES = ("choicepower", "choicepower_plugins", "choicepower_schemas")

_own_modules: set[str] = set()
"""In a helper: those of the user's that it has imported."""


class Helpers:
    def __init__(self, most: int) -> None:
        self.most, self._idle, self._lock = most, Semaphore(0), Lock()
        self._processes: Any = None
        self._stopped = self._reported = False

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
                    count,
                    timeout=IDLE_SECONDS,
                    initializer=_prepare_helper,
                    initargs=(os.getpid(),),
                )
                self._idle.release(count)
        if not count and loky.cpu_count() > 1:
            self.report("too little memory is free")

    def report(self, cause: str) -> None:
        """Once for a study: why it stays on threads."""
        if not self._reported:
            self._reported = True
            warnings.warn(
                f"Helper processes cannot be used: {cause.rstrip('.')}. The work goes on in "
                "threads, with the same result, but may take longer.",
                stacklevel=1,
            )

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self.started:
                self._processes.shutdown(kill_workers=True)

    def run(self, bundle: Sequence[Task[Outcome]]) -> list[Outcome]:
        """Empty if every helper is busy."""
        import cloudpickle

        with self._lease() as leased:
            if not leased:
                return []
            try:
                return list(self._processes.submit(_run_sent, cloudpickle.dumps(bundle)).result())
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


def _prepare_helper(study: int) -> None:
    Thread(target=_exit_with, args=(study,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The study hears Ctrl-C, and stops its helpers.
    one_blas_thread()
    keep_freed_memory()


def _exit_with(parent: int) -> None:
    """An orphan would hold the study's output open."""
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _run_sent(sent: bytes) -> Any:
    known = set(sys.modules)
    # Unpickled by loky, a task that cannot be would break the whole pool.
    outcomes = run_all(pickle.loads(sent))
    _own_modules.update(filter(_is_the_users, sys.modules.keys() - known))
    if _own_modules:
        raise ImportError(
            f"the study uses your module {min(_own_modules)}, which may have changed since it was "
            "imported"
        )
    return outcomes


def _is_the_users(module: str) -> bool:
    file = getattr(sys.modules[module], "__file__", None)
    installed = not file or "-packages" in file or file.startswith(sysconfig.get_path("stdlib"))
    # On Windows the compiled standard modules lie apart from the others, in DLLs.
    return not (installed or module.partition(".")[0] in {*OUR_PACKAGES, *sys.stdlib_module_names})
