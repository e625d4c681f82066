"""What the comparison models' constructors take."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from common.settings import (
    Architecture,
    ComposableArchitecture,
    DotArchitecture,
    DropoutRate,
    Settings,
    Share,
)
from ntn_tf.settings import NTNSettings

KERNEL = 3


class LFMArchitecture(ComposableArchitecture):
    factors: PositiveInt = 100
    sparsity: Annotated[float, Field(ge=0)] = 0.0


class TransEArchitecture(ComposableArchitecture):
    distance: Literal["squared", "l2", "l1"] = "squared"


class ComplExArchitecture(ComposableArchitecture):
    @model_validator(mode="after")
    def _halves(self) -> Self:
        if self.dim % 2:
            raise ValueError("dim counts real and imaginary parts, so it must be even")
        return self


class TorusEArchitecture(ComposableArchitecture):
    distance: Literal["el2", "l2", "l1"] = "el2"


class ERMLPArchitecture(Architecture):
    hidden: PositiveInt = 100
    logit_scale: PositiveFloat = 1.0


class ConvEArchitecture(DotArchitecture):
    """The defaults are ConvE as its authors built it."""

    dim: PositiveInt = 200
    filters: PositiveInt = 32
    input_dropout: DropoutRate = 0.2
    map_dropout: DropoutRate = 0.2
    hidden_dropout: DropoutRate = 0.3
    norm_momentum: Share = 0.9
    relation_scale: PositiveFloat | None = None
    query_gain: PositiveFloat = 1.0

    @property
    def height(self) -> int:
        """Of a vector as half of an image that is as square as can be: 10 for 200."""
        return max(
            n for n in range(1, self.dim + 1) if self.dim % n == 0 and n * n <= self.dim / 2 + 1
        )

    @model_validator(mode="after")
    def _is_an_image(self) -> Self:
        if self.height < KERNEL:
            raise ValueError(f"dim must fold into {KERNEL} rows or more, as 32, 100 and 200 do")
        return self


class RGCNSettings(Settings, ComposableArchitecture):
    table: Literal["r-gcn"] = "r-gcn"


class RTNSettings(NTNSettings):
    table: Literal["rtn"] = "rtn"


class NeuralLPArchitecture(Architecture):
    rule_length: Annotated[int, Field(ge=1, le=6)] = 3


class NeuralLPSettings(Settings, NeuralLPArchitecture):
    table: Literal["facts"] = "facts"  # type: ignore[assignment]
    hub_power: Share = 0.0

    @property
    def has_entity_vectors(self) -> bool:
        return False
