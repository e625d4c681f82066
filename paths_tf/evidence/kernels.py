"""Compiling loops with numba, and running them on every core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, cast

import numba

POOL = ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS, "evidence")  # type: ignore[attr-defined]


def kernel[F: Callable[..., Any]](function: F) -> F:
    """numba keeps the machine code, and sees a change only in the function's own file."""
    # Counting references to arrays would take half the time. Without it, none can be allocated.
    options: dict[str, Any] = {"_nrt": False, "nogil": True, "fastmath": True}
    loop = numba.njit(function, error_model="numpy", **options)
    with suppress(RuntimeError):  # where no folder is writable, each process compiles for itself
        loop.enable_caching()
    return cast(F, loop)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """For a few lines within a hot loop, where a call would count references to every array."""
    return cast(F, numba.njit(function, inline="always"))
