"""Timing the compiled training step on a machine that has JAX and PyTorch, but no TensorFlow."""
