"""Between our spaces and settings, and keras-tuner's hyperparameters."""

import math
from collections.abc import Mapping
from typing import Any

import keras_tuner

from common.space import Options, Space, short
from experiments.search.plan import SearchPlan

#: Hyperband's value for a trial's length, which counts in these parts of a whole run.
LENGTH, PARTS_OF_A_RUN = "tuner/epochs", 9


def hyperparameters(space: Space) -> keras_tuner.HyperParameters:
    declared = keras_tuner.HyperParameters()
    for name, values in space.items():
        if isinstance(values, Options):
            # By position, since a Choice holds no None, and turns truth values into numbers.
            declared.Choice(name, list(range(len(values.values))))
        else:
            add = declared.Int if isinstance(values.low, int) else declared.Float
            add(name, values.low, values.high, sampling="log" if values.log else "linear")
    return declared


def nearest_to_recipe(plan: SearchPlan) -> dict[str, Any]:
    """What the oracle is told of the first trial, which may lie outside the space."""
    point: dict[str, Any] = {}
    for name, values in plan.space.items():
        own = getattr(plan.job.settings, name)
        if isinstance(values, Options):
            inside = own in values.values
            point[name] = values.values.index(own) if inside else 0
        else:
            point[name] = min(values.high, max(values.low, own or 0))
            inside = point[name] == own
        if not inside:
            point["recipe/outside"] = True  # so the nearest point does not count as tried
    return point


def trial_settings(plan: SearchPlan, number: int, point: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that the search varies, as this trial has them."""
    settings = {}
    for name, values in plan.space.items():
        if number == 1:
            settings[name] = getattr(plan.job.settings, name)
        elif isinstance(values, Options):
            settings[name] = values.values[point[name]]
        else:
            value = point[name] if isinstance(values.low, int) else short(point[name])
            settings[name] = min(values.high, max(values.low, value))
    if plan.tuner == "hyperband":
        share = point.get(LENGTH, PARTS_OF_A_RUN) / PARTS_OF_A_RUN
        settings["epochs"] = math.ceil(settings.get("epochs", plan.job.settings.epochs) * share)
    return settings
