"""From labels and names to words."""

import re
from collections.abc import Iterable

import numpy as np

from common.arrays import Ints

MOST_WORDS = 12

_WORDNET_SENSE = re.compile(r"^(__.*?)_?\d+$")
_URI_PREFIX = re.compile(r"^<?\w+://.*[/#](?=.)|(?<=.)>$")
_WORD = re.compile(r"[^\s_,/]+")
_LETTERS = re.compile(r"[^\W_]+")


def split_words(name: str) -> list[str]:
    """Lower-case words. A WN11 label (`__bird_genus_1`) loses its sense, and a URI its prefix."""
    name = _URI_PREFIX.sub("", _WORDNET_SENSE.sub(r"\1", name))
    return _WORD.findall(name.lower())


def prose_words(text: str) -> list[str]:
    """Lower-case runs of letters and digits."""
    return _LETTERS.findall(text.lower())


def word_bags(names: Iterable[str], distinct: bool = False) -> tuple[list[str], Ints]:
    """The words in order of first use, and each name's word ids, padded with -1.

    A name without words gets a private one. With `distinct`, so does a name that has the words of
    an earlier one, unless it is a WN11 sense. The widest name sets the cost of every training step,
    so words past MOST_WORDS are joined to the last one kept.
    """
    ids: dict[str, int] = {}
    bags, seen = [], set()
    for position, name in enumerate(names):
        words = split_words(name) or [f" {position}"]
        if distinct and not _WORDNET_SENSE.match(name):
            if frozenset(words) in seen:
                words.append(f" {position}")
            seen.add(frozenset(words))
        if len(words) > MOST_WORDS:
            words[MOST_WORDS - 1 :] = [" ".join(words[MOST_WORDS - 1 :])]
        bags.append([ids.setdefault(word, len(ids)) for word in words])
    longest = max(map(len, bags))
    return list(ids), np.array([bag + [-1] * (longest - len(bag)) for bag in bags])
