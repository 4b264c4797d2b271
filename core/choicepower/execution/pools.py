"""What a place that runs tasks must offer, and how any process is made ready for them."""

import ctypes
import platform
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module
from typing import Protocol, TypeAlias, TypeVar

from threadpoolctl import threadpool_limits

Outcome = TypeVar("Outcome")
Task: TypeAlias = Callable[[], Outcome]

LARGEST_BUNDLE = 32
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
KEPT_BYTES = 30_000_000


class Pool(Protocol):
    def width(self) -> int:
        """How many tasks can run at once, just now."""

    def bundled(self, tasks: Sequence[Task[Outcome]]) -> Iterable[Task[list[Outcome]]]:
        """One run's tasks, in order, in the parts that are best submitted together."""

    def submit(self, task: Task[Outcome]) -> Future[Outcome]: ...

    def result(self, future: Future[Outcome]) -> Outcome: ...


def run_all(tasks: Sequence[Task[Outcome]]) -> list[Outcome]:
    return [task() for task in tasks]


def one_blas_thread() -> AbstractContextManager[object]:
    """No oversubscription, and sums in the same order wherever they run. It acts at once."""
    import_module("numpy")  # Only a BLAS that is loaded can be limited.
    limit: AbstractContextManager[object] = threadpool_limits(1, user_api="blas")
    return limit


@cache
def keep_freed_memory() -> None:
    """glibc returns large temporaries to the system, and faulting them back in costs more than the
    arithmetic. These are the thresholds to which it would rise itself, unless, as under Dask, one
    has been set."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, KEPT_BYTES)
        libc.mallopt(M_TRIM_THRESHOLD, 2 * KEPT_BYTES)
