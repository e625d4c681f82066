"""Starting TensorFlow quickly, and without its start-up noise."""

import gc
import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from common.progress import status

_COMPILING = ContextVar("compiling", default=True)


def start_tensorflow() -> None:
    """Import TensorFlow and Keras, and look for devices, with native logging out of sight."""
    if "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with status("starting TensorFlow…"), _without_standard_error(), _without_collection():
        tensorflow = importlib.import_module("tensorflow")
        tensorflow.config.list_physical_devices()
    tensorflow.get_logger().setLevel("ERROR")
    tensorflow.config.run_functions_eagerly(not _COMPILING.get())


@contextmanager
def for_one_question() -> Iterator[None]:
    """A TensorFlow that starts within this compiles nothing, which would take 100 answers' time."""
    was_running = "tensorflow" in sys.modules
    with _COMPILING.set(False):
        try:
            yield
        finally:
            if not was_running and "tensorflow" in sys.modules:
                sys.modules["tensorflow"].config.run_functions_eagerly(False)


@contextmanager
def _without_standard_error() -> Iterator[None]:
    """Some banners ignore the log level and go straight to the file descriptor."""
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


@contextmanager
def _without_collection() -> Iterator[None]:
    """The collector would spend a fifth of the import on objects that all stay."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # this files them as old, without a look at them
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()
