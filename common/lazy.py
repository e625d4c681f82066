"""Names that are imported when first used, so that TensorFlow loads only when needed."""

import pkgutil
from collections.abc import Callable, Mapping
from typing import Any

from common.runtime import start_tensorflow


def resolve(address: str) -> Any:
    """The object at `module:name`, for a registry of things that need TensorFlow."""
    start_tensorflow()
    return pkgutil.resolve_name(address)


def lazy_exports(package: str, modules: Mapping[str, str]) -> Callable[[str], Any]:
    """A `__getattr__` for a package, given the module that defines each public name."""

    def get(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return resolve(f"{modules[name]}:{name}")

    return get
