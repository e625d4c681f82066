"""Messages and progress go to standard error, which leaves standard output to results."""

from collections.abc import Iterable

from rich.console import Console
from rich.progress import track

FEWEST_TRACKED = 20

# Labels and paths are users' text, never markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def say(message: str) -> None:
    console.print(message, soft_wrap=True)


def tracked[T](steps: Iterable[T], total: int, description: str) -> Iterable[T]:
    """A passing progress bar for long work on a terminal."""
    if total < FEWEST_TRACKED or not console.is_interactive:
        return steps
    return track(steps, description, total, console=console, transient=True)
