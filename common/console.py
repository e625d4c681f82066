"""Messages and progress go to standard error, which leaves standard output to results."""

from rich.console import Console

# Labels and paths are users' text, never markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def say(message: str) -> None:
    console.print(message, soft_wrap=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
