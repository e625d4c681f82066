"""Rows of a user's file that have an unknown label, and so get a problem for an answer."""

import pandas as pd

from common.arrays import Ints
from common.console import say
from kgkeras.labels import Vocabularies


def encode_rows(labels: Vocabularies, rows: pd.DataFrame, source: str) -> tuple[Ints, pd.Series]:
    """`Vocabularies.encode`, with a message if some rows have a problem."""
    ids, problems = labels.encode(rows)
    if len(found := problems[problems != ""]):
        first = f"{source}, line {found.index[0]}: {found.iloc[0]}"
        say(f"{len(found):,} of {len(rows):,} rows get no answer. The first: {first}")
    return ids, problems


def with_problems(answers: pd.DataFrame, failed: pd.DataFrame, why: pd.Series) -> pd.DataFrame:
    """One table in the order of the lines, in which a row that failed has only its problem."""
    if failed.empty:
        return answers
    flags = dict.fromkeys(answers.columns.intersection(["known", "untrained"]), False)
    failed = failed.assign(**flags, problem=why)
    if "reasons" in answers:
        failed["reasons"] = [[] for _ in why]
    parts = [answers.assign(problem=""), failed]
    return pd.concat(parts).sort_index(kind="stable")
