"""Find the facts that a knowledge graph is missing.

>>> run = kgkeras.train("umls")
>>> run.predict(head="virus", relation="causes")
"""

import importlib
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
    return getattr(importlib.import_module(f"kgkeras.{_MODULES.get(name, 'api')}"), name)
