"""Starting TensorFlow without its start-up noise."""

import importlib
import os
import sys
from pathlib import Path


def import_tensorflow_quietly() -> None:
    """Import TensorFlow and Keras, and look for devices, with native logging out of sight."""
    if "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # Some banners ignore the log level and go straight to the file descriptor.
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        tensorflow = importlib.import_module("tensorflow")
        tensorflow.config.list_physical_devices()
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
    tensorflow.get_logger().setLevel("ERROR")
