"""The models by name. Naming one of the package's does not import TensorFlow."""

from pathlib import Path

from common.errors import UserError, unknown
from common.settings import Architecture, ComposableArchitecture
from experiments.baselines import settings as own
from experiments.baselines.recipes import recipes
from experiments.baselines.spaces import SPACES
from experiments.model_entry import ModelEntry, settings_for
from experiments.own_models import class_name, is_address, own_entry
from hyper_tf.recipes import PLUS_RECIPES, RECIPES
from hyper_tf.settings import HYPER_SPACES, HypERSettings
from ntn_tf import recipes as ntn_recipes
from ntn_tf.settings import NTN_SPACES, NTNSettings

#: A name, the address `module:Class` of a user's own model, or that class.
Model = str | type

DEFAULT_MODEL, DEFAULT_PATH_MODEL = "hyper-plus", "rescal"
BASELINES = "experiments.baselines."
#: The tables that read the graph.
GRAPH_TABLES = {
    "r-gcn": BASELINES + "rgcn:RGCNTable",
    "rtn": BASELINES + "rtn:RTNTable",
    "facts": BASELINES + "operators:Operators",
}


def _baseline(name: str, address: str, architecture: type[Architecture]) -> ModelEntry:
    return ModelEntry(name, BASELINES + address, settings_for(architecture), recipes(name), SPACES)


_ENTRIES = [
    ModelEntry("hyper-plus", "hyper_tf:HypER", HypERSettings, PLUS_RECIPES, HYPER_SPACES),
    ModelEntry("hyper", "hyper_tf:HypER", HypERSettings, RECIPES, HYPER_SPACES),
    ModelEntry("ntn", "ntn_tf:NTN", NTNSettings, ntn_recipes.RECIPES, NTN_SPACES),
    _baseline("rescal", "rescal:RESCAL", ComposableArchitecture),
    _baseline("lfm", "lfm:LFM", own.LFMArchitecture),
    _baseline("transe", "transe:TransE", own.TransEArchitecture),
    _baseline("distmult", "distmult:DistMult", ComposableArchitecture),
    _baseline("complex", "complex:ComplEx", own.ComplExArchitecture),
    _baseline("hole", "hole:HolE", ComposableArchitecture),
    _baseline("toruse", "toruse:TorusE", own.TorusEArchitecture),
    _baseline("er-mlp", "er_mlp:ERMLP", own.ERMLPArchitecture),
    _baseline("conve", "conve:ConvE", own.ConvEArchitecture),
    ModelEntry("rtn", "ntn_tf:NTN", own.RTNSettings, recipes("rtn"), SPACES),
    ModelEntry(
        "r-gcn", BASELINES + "distmult:DistMult", own.RGCNSettings, recipes("r-gcn"), SPACES
    ),
    ModelEntry(
        "neural-lp",
        BASELINES + "neural_lp:NeuralLP",
        own.NeuralLPSettings,
        recipes("neural-lp"),
        SPACES,
        learns_rules=True,
    ),
]
MODELS = {entry.name: entry for entry in _ENTRIES}


def find_model(model: Model) -> ModelEntry:
    """This imports a user's module, so pass it only what the user gave, never what a file holds."""
    if not isinstance(model, str) or is_address(model):
        return own_entry(model)
    return _built_in(model)


def stored_entry(path: Path, stored: str, named: ModelEntry | None) -> ModelEntry:
    """The model that the folder `path` records. A user's own is the `named` one, wherever it is."""
    if named and class_name(named.name) != class_name(stored):
        raise UserError(f"{path} holds the model {stored!r}, not {named.name}.")
    if not named and is_address(stored):
        raise UserError(
            f"{path} holds {stored!r}, a model from outside kgkeras, and a run never imports code "
            "by itself. If you trust that code, name it with --model, or in Python with model=."
        )
    return named or _built_in(stored)


def _built_in(name: str) -> ModelEntry:
    """Papers spell the names with other cases and hyphens: ComplEx, RGCN, Neural LP, HypER+."""
    for known, entry in MODELS.items():
        if _letters(known) == _letters(name):
            return entry
    raise unknown("model", name, MODELS)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower().replace("+", "plus")))
