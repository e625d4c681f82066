"""Making models: the registry, the training run and its folder."""
