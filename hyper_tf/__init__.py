"""HypER, HypER+ and the 1-vs-all objectives."""

from common.lazy import lazy_exports

__getattr__ = lazy_exports(
    __name__,
    {
        "HypER": "hyper_tf.model",
        "ExactOneVsAll": "hyper_tf.objectives",
        "SampledSoftmax": "hyper_tf.objectives",
    },
)
