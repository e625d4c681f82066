"""What every model shares: graphs, examples, entity tables, the training step and metrics."""

import os

# TensorFlow reads these once, so they are set before any module here imports it.
# With glibc's allocator every large buffer goes back to the kernel and is faulted in again
# at the next step, which halves the training rate.
os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("KERAS_BACKEND", "tensorflow")
