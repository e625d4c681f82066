"""Signs that triples which parsed without error are not what their author meant.

The columns of `rows` share one categorical type.
"""

import numpy as np
import pandas as pd

from common.arrays import Ints
from common.errors import UserError
from common.graph import COLUMNS
from common.reading.layout import GIVE_COLUMNS


def refuse_other_layouts(rows: pd.DataFrame, source: str) -> None:
    heads, relations, tails = _uses(rows) > 0
    shared = np.sum(relations & (heads | tails))
    like_an_end = not np.any(heads & tails) and 2 * shared > relations.sum()
    if like_an_end or min(heads.sum(), relations.sum()) > 2 * tails.sum():
        raise UserError(f"{source}: the second column seems to hold entities. {GIVE_COLUMNS}")
    bracketed = rows["head"].cat.categories.str.startswith(("(", "["))
    if bracketed[heads].all() and not bracketed[tails].any():
        raise UserError(f"{source}: every row starts with a bracket. Remove the brackets.")


def refuse_unknown_header(rows: pd.DataFrame, source: str) -> None:
    uses = _uses(rows[1:])
    new = [not uses[:, rows[role].cat.codes.iloc[0]].any() for role in COLUMNS]
    if len(rows) >= 2 * (np.count_nonzero(uses[1]) + 1) and new[1] and (new[0] or new[2]):
        raise UserError(
            f"{source}, line {rows.index[0]}: is {rows.iloc[0].tolist()} a header or a fact? "
            "Give --header or --noheader."
        )


def refuse_split_ids(rows: pd.DataFrame, source: str) -> None:
    """One column of ids saved as floats would make two entities of each."""
    labels, used = rows["head"].cat.categories, dict(zip(COLUMNS, _uses(rows) > 0, strict=True))
    is_float = labels.str.fullmatch(r"\d+\.0")
    for floats, others in (("head", "tail"), ("tail", "head")):
        if is_float[used[floats]].all():
            own = labels[used[floats]]
            for label in own[own.str[:-2].isin(labels[used[others]])]:
                raise UserError(
                    f"{source}: the {floats} {label} and the {others} {label[:-2]} would be two "
                    "entities. Save both columns as whole numbers."
                )


def refuse_foreign_split(
    rows: pd.DataFrame, source: str, train: pd.DataFrame, may_have_header: bool
) -> None:
    """A held-out file with another order of columns than the training file, or a header."""
    unseen = ~rows["relation"].isin(train["relation"].unique().tolist())
    if unseen.mean() > 0.5:
        raise UserError(
            f"{source}: most of its relations, such as {rows['relation'][unseen].iloc[0]!r}, are "
            "not in the training file. Give it that file's order of columns, or a header."
        )
    first = rows[COLUMNS].iloc[0].tolist()
    if may_have_header and unseen.iloc[0] and not train[COLUMNS].isin(first).any(axis=None):
        raise UserError(
            f"{source}, line {rows.index[0]}: the training file has none of {first}. "
            "Remove it if it is a header, or else give --noheader."
        )


def _uses(rows: pd.DataFrame) -> Ints:
    """[role, label]: how often."""
    labels = len(rows["head"].cat.categories)
    return np.array([np.bincount(rows[role].cat.codes, minlength=labels) for role in COLUMNS])
