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
# Searched over these intervals, where the model has them.
INTERVALS = {
    **dict.fromkeys(["entity_dropout", "input_dropout", "hidden_dropout"], Interval(0.0, 0.3)),
    "hub_power": Interval(0.0, 1.0),
}


def near_recipe(recipe: Settings) -> Space:
    values = dict(recipe)
    space: dict[str, Range] = {
        name: Interval.around(values[name], factor)
        for name, factor in FACTORS.items()
        if values.get(name)
    }
    return space | {name: interval for name, interval in INTERVALS.items() if name in values}


SPACES = {"default": near_recipe}
