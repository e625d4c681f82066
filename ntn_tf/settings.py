"""The NTN's settings."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from common.settings import Architecture, Settings


class NTNArchitecture(Architecture):
    slices: PositiveInt = 4
    tensor_start: Literal["uniform", "truncated-normal"] = "uniform"
    #: Bound of the uniform start. None: 1 / sqrt(2 * dim).
    tensor_scale: PositiveFloat | None = None
    #: Multiple of the identity added to every slice at the start.
    identity: float = 0.0


class NTNSettings(Settings, NTNArchitecture):
    #: The NTN has no relation vectors to start from words.
    relation_words: Literal[False] = False
