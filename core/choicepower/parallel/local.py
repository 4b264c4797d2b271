"""This machine's cores: threads, which hand the tasks of a long run to helper processes.

Threads start at once and share memory, but queue for Python's lock. A process has no such queue,
but takes a second to start. One thread always computes here, so there is one helper fewer.
"""

import os
import pickle
import signal
import sys
import sysconfig
import time
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from importlib.metadata import entry_points
from threading import Lock, Semaphore, Thread
from typing import Any, Self

import cloudpickle

from choicepower.limits import free_memory
from choicepower.parallel.allocator import expect_large_arrays, keep_freed_memory
from choicepower.parallel.pools import (
    LARGEST_BUNDLE,
    Task,
    one_blas_thread,
    result_of,
    run_all,
)

WORTH_STARTING = 3.0
"""Seconds that a run must still take for a helper to win back its start."""
BUNDLES_A_THREAD = 8
"""Of the tasks that are left. Bundles thus shrink, and the threads finish together."""
FIRST_SECONDS = 1.0
"""Until then a run's pace says little, since its first tasks also import and prepare."""
HELPER_BYTES = 2**29
IDLE_SECONDS = 30
"""Then a helper exits. On Windows, only this ends one whose study was killed."""
OUR_PACKAGES = ("choicepower", "choicepower_plugins", "choicepower_schemas")

_own_modules: set[str] = set()
"""In a helper: those of the user's that it has imported."""
_pickling = Lock()


class LocalPool:
    def __init__(self, jobs: int | None) -> None:
        self._count = jobs or _usable_cores()
        self._threads, self._lock = ThreadPoolExecutor(self._count), Lock()
        self._helpers: Any = None
        self._idle, self._usable, self._closed = Semaphore(0), self._count > 1, False
        expect_large_arrays()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._usable, self._closed = False, True
            if self._helpers:
                self._helpers.shutdown(kill_workers=True)
        self._threads.shutdown()

    def width(self) -> int:
        return self._count

    def bundled[Outcome](
        self, tasks: Sequence[Task[Outcome]], slow: bool = False
    ) -> Iterator[Task[list[Outcome]]]:
        """Tasks go alone until there are helpers, since each trip to one costs milliseconds."""
        started, first = time.monotonic(), 0

        def run(done: int, bundle: Sequence[Task[Outcome]]) -> list[Outcome]:
            elapsed = time.monotonic() - started
            long = self._helpers or elapsed * (len(tasks) - done) > WORTH_STARTING * done
            if (slow or (elapsed >= FIRST_SECONDS and long)) and self._claim_helper():
                return self._run_in_helper(partial(run_all, bundle))
            return [task() for task in bundle if not self._closed]

        while first < len(tasks):
            share = (len(tasks) - first) // (BUNDLES_A_THREAD * self._count) if self._helpers else 1
            bundle = tasks[first : first + min(max(share, 1), LARGEST_BUNDLE)]
            yield partial(run, first, bundle)
            first += len(bundle)

    def submit[Outcome](self, task: Task[Outcome]) -> Future[Outcome]:
        return self._threads.submit(task)

    def result[Outcome](self, future: Future[Outcome]) -> Outcome:
        return result_of(future)

    def _claim_helper(self) -> bool:
        import loky  # Short jobs do without it.

        with self._lock:
            if self._usable and not self._helpers:
                # Its count of cores respects a container's quota.
                wanted = min(self._count, loky.cpu_count()) - 1
                if count := min(wanted, free_memory() // HELPER_BYTES):
                    self._helpers = loky.ProcessPoolExecutor(
                        count, timeout=IDLE_SECONDS, initializer=_prepare, initargs=(os.getpid(),)
                    )
                    self._idle.release(count)
                elif wanted:
                    self._give_up("too little memory is free")
            return self._usable and self._idle.acquire(blocking=False)

    def _run_in_helper[Outcome](self, task: Task[Outcome]) -> Outcome:
        try:
            outcome: Outcome = self._helpers.submit(_run_sent, _pickled(task)).result()
        except Exception as error:  # A model may hold a lock, or come from a module of the user's.
            if self._closed:
                raise CancelledError from None
            outcome = task()
            self._give_up(str(error).partition("\n")[0] or type(error).__name__)
        self._idle.release()
        return outcome

    def _give_up(self, cause: str) -> None:
        if self._usable:
            self._usable = False
            warnings.warn(
                f"Helper processes cannot be used: {cause.rstrip('.')}. The work goes on in "
                "threads, with the same result, but may take longer.",
                stacklevel=1,
            )


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _prepare(study: int) -> None:
    Thread(target=_exit_with, args=(study,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The study hears Ctrl-C, and stops its helpers.
    one_blas_thread()
    keep_freed_memory()


def _exit_with(parent: int) -> None:
    """An orphan would hold the study's output open."""
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


@cache
def _plugin_packages() -> set[str]:
    packages = {point.module.partition(".")[0] for point in entry_points(group="choicepower")}
    return packages - set(OUR_PACKAGES)


def _pickled(task: Task[Any]) -> bytes:
    """Installed plugins go as they stand, since a helper's own import would miss any change."""
    with _pickling, ExitStack() as registered:
        for name in filter(sys.modules.get, _plugin_packages()):
            cloudpickle.register_pickle_by_value(sys.modules[name])
            registered.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        return bytes(cloudpickle.dumps(task))


def _run_sent(sent: bytes) -> Any:
    known = set(sys.modules)
    # Unpickled by loky, a task that cannot be would break the whole pool.
    outcome = pickle.loads(sent)()
    _own_modules.update(filter(_is_the_users, sys.modules.keys() - known))
    if _own_modules:
        raise ImportError(
            f"the study uses your module {min(_own_modules)}, which may have changed since it was "
            "imported"
        )
    return outcome


def _is_the_users(module: str) -> bool:
    if (package := module.partition(".")[0]) in _plugin_packages():
        return True
    file = getattr(sys.modules[module], "__file__", None)
    installed = not file or "-packages" in file or file.startswith(sysconfig.get_path("stdlib"))
    # On Windows the compiled standard modules lie apart from the others, in DLLs.
    return not (installed or package in {*OUR_PACKAGES, *sys.stdlib_module_names})
