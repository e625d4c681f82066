"""Find the facts that a knowledge graph is missing.

>>> run = kgkeras.train("umls")
>>> run.predict(head="virus", relation="causes")
"""

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kgkeras.api import Run, UserError, load, train
    from kgkeras.inspection import inspect
    from kgkeras.reporting import report
    from kgkeras.reproducing import reproduce
    from kgkeras.serving import serve
    from kgkeras.split_folder import split
    from kgkeras.tuning import Search, join, tune

__all__ = [
    "Run",
    "Search",
    "UserError",
    "inspect",
    "join",
    "load",
    "report",
    "reproduce",
    "serve",
    "split",
    "train",
    "tune",
]
_HOME = Path(__file__).resolve().parents[1]
_MODULES = {
    "inspect": "inspection",
    "report": "reporting",
    "reproduce": "reproducing",
    "serve": "serving",
    "split": "split_folder",
    **dict.fromkeys(["Search", "join", "tune"], "tuning"),
}


def __getattr__(name: str) -> Any:
    # Importing on first use keeps `kgkeras --help` instant.
    if name not in __all__:
        raise AttributeError(f"module 'kgkeras' has no attribute {name!r}")
    _require_our_packages()
    return getattr(importlib.import_module(f"kgkeras.{_MODULES.get(name, 'api')}"), name)


def _require_our_packages() -> None:
    """Their names are common ones, and a script's own folder is searched first."""
    for name in ("common", "experiments"):
        found = importlib.util.find_spec(name)
        place = found and (found.origin or next(iter(found.submodule_search_locations or ())))
        if place and not Path(place).resolve().is_relative_to(_HOME / name):
            raise ImportError(f"{place} hides kgkeras's package {name}. Rename it.")
