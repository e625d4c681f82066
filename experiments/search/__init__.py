"""Searching for better settings, with keras-tuner's oracles, chief and workers."""

import os

# Otherwise gRPC reports each closed connection on standard error.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
