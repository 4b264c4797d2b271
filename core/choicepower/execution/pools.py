"""What a place that runs tasks must offer, and how any process is made ready for them."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import Protocol, TypeAlias, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

Outcome = TypeVar("Outcome")
Task: TypeAlias = Callable[[], Outcome]


class Pool(Protocol):
    def width(self) -> int:
        """How many tasks can run at once, just now."""

    def bundled(self, tasks: Sequence[Task[Outcome]]) -> Sequence[Task[list[Outcome]]]:
        """One run's tasks, in order, in the parts that are best submitted together."""

    def submit(self, task: Task[Outcome]) -> Future[Outcome]: ...

    def result(self, future: Future[Outcome]) -> Outcome: ...


def one_blas_thread() -> AbstractContextManager[object]:
    """No oversubscription, and sums in the same order wherever they run. It acts at once."""
    limit: AbstractContextManager[object] = threadpool_limits(1, user_api="blas")
    return limit


def keep_freed_memory() -> None:
    # glibc returns every large temporary to the system, and faulting it back in costs more than
    # the arithmetic, until it has seen a larger block freed (M_MMAP_THRESHOLD in mallopt(3)).
    np.empty(30_000_000, np.uint8)
