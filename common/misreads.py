"""Signs that triples which parsed without error are not what their author meant."""

import pandas as pd

from common.errors import UserError
from common.graph import COLUMNS

ADD_HEADER = "Start the file with a header that names its columns head, relation and tail."


def refuse_other_layouts(rows: pd.DataFrame, source: str) -> None:
    """For a whole graph that was read by position, since it has no known header."""
    heads, relations, tails = (set(rows[role].unique().tolist()) for role in COLUMNS)
    like_an_end = heads.isdisjoint(tails) and 2 * len(relations & (heads | tails)) > len(relations)
    if like_an_end or min(len(heads), len(relations)) > 2 * len(tails):
        raise UserError(f"{source}: the second column seems to hold entities. {ADD_HEADER}")
    first = rows.iloc[0].tolist()
    new = [not (rows.iloc[1:] == label).to_numpy().any() for label in first]
    if len(rows) >= 2 * len(relations) and new[1] and (new[0] or new[2]):
        where = f"{source}, line {rows.index[0]}"
        raise UserError(f"{where}: is {first} a header or a fact? {ADD_HEADER}")
    if rows["head"].str.startswith(("(", "[")).all() and not any(t[0] in "([" for t in tails):
        raise UserError(f"{source}: every row starts with a bracket. Remove the brackets.")


def refuse_split_ids(rows: pd.DataFrame, source: str) -> None:
    """One column of ids saved as floats would make two entities of each."""
    for floats, others in (("head", "tail"), ("tail", "head")):
        if rows[floats].str.fullmatch(r"\d+\.0").all():
            twins = rows[floats][rows[floats].str[:-2].isin(rows[others])]
            if len(twins):
                label = twins.iloc[0]
                raise UserError(
                    f"{source}: the {floats} {label} and the {others} {label[:-2]} would be two "
                    "entities. Save both columns as whole numbers."
                )


def refuse_foreign_split(rows: pd.DataFrame, train: pd.DataFrame) -> None:
    """A held-out file whose columns are not in the training file's order."""
    unseen = ~rows["relation"].isin(train["relation"].unique())
    if unseen.mean() > 0.5:
        raise UserError(
            f"{rows.attrs['source']}: most of its relations, such as "
            f"{rows['relation'][unseen].iloc[0]!r}, are not in the training file. {ADD_HEADER}"
        )
