"""Tasks on Dask. Each carries its own data, so a worker that dies takes nothing with it."""

from __future__ import annotations

import pickle
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from choicepower.arrays import even_chunks
from choicepower.errors import ChoicePowerError, InputError, PluginError, cause_of
from choicepower.parallel.allocator import keeping_freed_memory
from choicepower.parallel.pools import (
    LARGEST_BUNDLE,
    Task,
    one_blas_thread,
    result_of,
    run_all,
)

if TYPE_CHECKING:
    from distributed import Client

type Scheduler = Client | str | None

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 2
FEWEST_BUNDLES = 256
"""Sending one costs milliseconds, as much as the shortest tasks take."""


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._width, self._counted = 1, -float("inf")
        self._version = version("choicepower")

    def width(self) -> int:
        """Workers come and go, and a queue may not have granted any yet."""
        if time.monotonic() > self._counted + RECOUNT_SECONDS:
            with _reporting_failures():
                self._width = max(sum(self._client.nthreads().values()), 1)
            self._counted = time.monotonic()
        return self._width

    def bundled[Outcome](
        self, tasks: Sequence[Task[Outcome]], slow: bool = False
    ) -> list[Task[list[Outcome]]]:
        """One run's tasks, in order, in the parts that are best submitted together."""
        size = (
            1 if slow else min(len(tasks) // max(FEWEST_BUNDLES, 8 * self.width()), LARGEST_BUNDLE)
        )
        return [partial(run_all, tasks[part]) for part in even_chunks(len(tasks), size)]

    def submit[Outcome](self, task: Task[Outcome]) -> Future[Outcome]:
        import cloudpickle  # Slow to import.

        try:
            sent = cloudpickle.dumps(task)
        except (pickle.PickleError, TypeError) as error:
            raise PluginError(
                f"The model, prior or estimator cannot be sent to a worker: {error}. Let it hold "
                "no open file, lock or connection."
            ) from error
        with _reporting_failures():
            future: Future[Outcome] = self._executor.submit(_run_sent, sent, self._version)
        return future

    def result[Outcome](self, future: Future[Outcome]) -> Outcome:
        with _reporting_failures():
            return result_of(future)

    def cancel(self) -> None:
        if self._client.status == "running":
            self._executor.shutdown(wait=False)


@contextmanager
def connected(scheduler: Scheduler) -> Iterator[Cluster]:
    """A client of the user's stays open."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. In your clone, run: python -m pip install ".[dask]"'
        ) from None
    with ExitStack() as stack:
        client: Any = scheduler
        if isinstance(client, str) and client.strip():
            try:
                client = distributed.Client(client, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError, AssertionError, TypeError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {scheduler}: {error}. Give the address that "
                    "`dask scheduler` printed."
                ) from None
            stack.callback(client.close)
        if not isinstance(client, distributed.Client) or client.status != "running":
            raise InputError(f"scheduler is an open Dask client or an address, not {scheduler!r}.")
        cluster = Cluster(client)
        stack.callback(cluster.cancel)
        yield cluster


@contextmanager
def _reporting_failures() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    resume = "With --checkpoint, the same command goes on from there."
    try:
        yield
    except KilledWorker:
        raise ChoicePowerError(
            f"Several workers died on one task. Give them more memory or time. {resume}"
        ) from None
    except (OSError, CancelledError, ClosedClientError) as error:
        raise ChoicePowerError(f"The scheduler was lost ({cause_of(error)}). {resume}") from None


def _run_sent(sent: bytes, wanted: str) -> Any:
    if (own := _prepared_version()) != wanted:
        raise InputError(f"A worker has choicepower {own}, not {wanted}. Install the same on all.")
    try:
        task = pickle.loads(sent)
    except ImportError as error:
        raise PluginError(f"A worker cannot import {error.name}. Install it on all.") from None
    with keeping_freed_memory():
        return task()


@cache
def _prepared_version() -> str:
    # For good: a worker's threads would otherwise lift each other's limit.
    one_blas_thread()
    return version("choicepower")
