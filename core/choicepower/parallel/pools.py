"""Tasks, and how any process is made ready for them and waits for them."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from importlib import import_module

from threadpoolctl import threadpool_limits

type Task[Outcome] = Callable[[], Outcome]
WAIT_SECONDS = 0.1
LARGEST_BUNDLE = 32
"""Tasks in a bundle. Larger ones would leave workers idle for longer at the end of a run."""


def one_blas_thread() -> AbstractContextManager[object]:
    """No oversubscription, and sums in the same order wherever they run. It acts at once.

    Apple's Accelerate, which numpy uses on recent Macs, cannot be limited in this way.
    """
    import_module("numpy")  # Only a BLAS that is loaded can be limited.
    limit: AbstractContextManager[object] = threadpool_limits(1, user_api="blas")
    return limit


def result_of[Outcome](future: Future[Outcome]) -> Outcome:
    """On Windows, a wait without a time limit does not hear Ctrl-C."""
    while True:
        try:
            future.exception(WAIT_SECONDS)
        except TimeoutError:
            continue
        return future.result()


def run_all[Outcome](tasks: Sequence[Task[Outcome]]) -> list[Outcome]:
    return [task() for task in tasks]
