"""What stands between a result and the terminal."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment

from choicepower.errors import printable


@dataclass(frozen=True)
class Printable:
    """The content with its own styles, but without any control code that its text holds."""

    content: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        for text, style, control in console.render(self.content, options):
            yield Segment(text if control else printable(text), style, control)
