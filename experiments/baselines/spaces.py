"""The search space of a comparison model, or of a user's own."""

from common.settings import Settings
from common.space import Interval, Range, Space

# Searched within this factor of the recipe's value, where it has one above zero.
FACTORS = {
    "learning_rate": 2.5,
    "table_rate": 2.5,
    "logit_scale": 1.5,
    "n3": 3,
    "dura": 3,
    "relation_prediction": 3,
    "sparsity": 10,
}
DROPOUTS = ("input_dropout", "hidden_dropout")


def near_recipe(recipe: Settings) -> Space:
    values = dict(recipe)
    space: dict[str, Range] = {
        name: Interval.around(values[name], factor)
        for name, factor in FACTORS.items()
        if values.get(name)
    }
    if "hub_power" in values:
        return space | {"hub_power": Interval(0.0, 1.0)}
    dropouts = [name for name in DROPOUTS if name in values] or ["entity_dropout"]
    return space | dict.fromkeys(dropouts, Interval(0.0, 0.4))


SPACES = {"default": near_recipe}
