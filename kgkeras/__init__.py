"""Find the facts that a knowledge graph is missing.

>>> run = kgkeras.train("umls")
>>> run.predict(head="virus", relation="causes")
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kgkeras.api import Run, UserError, load, train

__all__ = ["Run", "UserError", "load", "train"]


def __getattr__(name: str) -> Any:
    # Importing on first use keeps `kgkeras --help` instant.
    if name not in __all__:
        raise AttributeError(f"module 'kgkeras' has no attribute {name!r}")
    return getattr(importlib.import_module("kgkeras.api"), name)
