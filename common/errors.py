"""The error for mistakes that a user can mend."""

import importlib
from collections.abc import Collection
from numbers import Integral
from types import ModuleType

from rapidfuzz import fuzz, process, utils

LISTED_CHOICES, MOST_QUOTED_LETTERS = 16, 300


class UserError(ValueError):
    """A wrong name, setting or file. The message names the cause and the way out."""


class Diverged(UserError):
    def __init__(self) -> None:
        super().__init__(
            "Training diverged: the loss, weights or scores are not finite. "
            "Lower learning_rate and table_rate."
        )


class WorkerLost(UserError):
    pass


class CannotWrite(UserError):
    pass


def require_finite(finite: object) -> None:
    if not finite:
        raise Diverged


def require_count(**counts: object) -> None:
    for name, count in counts.items():
        if not (isinstance(count, Integral) and int(count) >= 1):
            raise UserError(f"{name} must be a whole number, at least 1, not {count!r}.")


def require_positive(**counts: int | None) -> None:
    """The same, where None stands for all or for a default."""
    require_count(**{name: count for name, count in counts.items() if count is not None})


def require_seed(seed: int) -> None:
    if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**31):
        raise UserError(f"The seed must be between 0 and {2**31 - 1}, not {seed!r}.")


def require_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(f'This needs an extra: pip install "kgkeras[{extra}]"') from error


def shortened(text: str) -> str:
    """For a message, which may otherwise quote a whole file."""
    return text if len(text) <= MOST_QUOTED_LETTERS else text[:MOST_QUOTED_LETTERS] + "…"


def unknown(kind: str, name: str, choices: Collection[str]) -> UserError:
    """The error for a name that is not among `choices`, with the nearest ones."""
    name = shortened(name)
    message = f"Unknown {kind} {name!r}."
    if len(choices) <= LISTED_CHOICES:
        return UserError(f"{message} Choose from: {', '.join(choices)}.")
    nearest = process.extract(
        name, list(choices), scorer=fuzz.ratio, processor=utils.default_process, limit=3
    )
    return UserError(f"{message} Nearest: {', '.join(repr(match[0]) for match in nearest)}.")
