"""The peers' side of the benchmark. It runs in their environment, which has no kgkeras."""
