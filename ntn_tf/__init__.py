"""The neural tensor network and its contrastive max-margin objective."""

from common.lazy import lazy_exports

__getattr__ = lazy_exports(__name__, {"NTN": "ntn_tf.model", "MaxMargin": "ntn_tf.margin"})
