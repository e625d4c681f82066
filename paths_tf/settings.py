"""The settings of a model that can be trained on paths."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from common.settings import Settings

TableUpdate = Literal["dense", "rows", "rows-adam", "clipped"]
MOST_STEPS = 10
#: The kinds of held-out examples, and what is measured on each.
KINDS = DEDUCTION, INDUCTION, EDGE = "deduction", "induction", "length_1"
FIGURES = ("mean_quantile", "hits@10")
#: These are read only with --paths.
OF_PATHS_ALONE = ("single_epochs", "single_learning_rate", "single_table_rate", "walks")
NOT_WITH_PATHS = (
    "mask_known",
    "neighbour_weight",
    "thinning",
    "train_limit",
    "relation_prediction",
)


class PathSettings(Settings):
    objective: Literal["margin", "sampled", "exact", "two-sided"]  # type: ignore[assignment]
    table_update: TableUpdate = "dense"  # type: ignore[assignment]
    hinge: Literal["mean", "max"] = "mean"
    touched_l2: NonNegativeFloat = 0.0
    tie_inverses: bool = False

    single_epochs: PositiveInt = 1
    single_learning_rate: PositiveFloat | None = None
    single_table_rate: PositiveFloat | None = None
    walks: PositiveFloat = 20.0

    def of_single_stage(self) -> Self:
        stage = {
            "epochs": self.single_epochs,
            "learning_rate": self.single_learning_rate or self.learning_rate,
            "table_rate": self.single_table_rate or self.table_rate,
        }
        return self.model_copy(update=stage)

    @model_validator(mode="after")
    def _clipping_fits(self) -> Self:
        if self.touched_l2 and self.table_update != "clipped":
            raise ValueError("touched_l2 needs table_update=clipped")
        return self
