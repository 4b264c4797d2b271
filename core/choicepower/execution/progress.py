"""Progress bars on standard error, shown only once work has proved to be long."""

import time
from collections.abc import Iterator
from typing import Self

from rich.console import Console
from rich.progress import Progress

QUIET_SECONDS = 0.7


class ProgressBars:
    def __init__(self, wanted: bool) -> None:
        console = Console(stderr=True)
        self._wanted = wanted and (console.is_terminal or console.is_jupyter)
        self._bars = Progress(console=console, transient=True, redirect_stdout=False)
        self._show_from = time.monotonic() + QUIET_SECONDS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars.live.is_started:
            self._bars.stop()

    def track(self, label: str, total: int) -> Iterator[int]:
        bar = self._bars.add_task(label, total=total)
        try:
            for done in range(total):
                if self._wanted and time.monotonic() > self._show_from:
                    self._bars.start()
                yield done
                self._bars.advance(bar)
        finally:
            self._bars.remove_task(bar)
