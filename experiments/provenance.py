"""What a run's figures used, in words."""

from collections.abc import Mapping
from typing import Any


def recipe_used(config: Mapping[str, Any]) -> str:
    changes = ", ".join(f"{name}={value}" for name, value in config["changes"].items())
    return config["recipe"] + (f" with {changes}" if changes else "")


def text_used(config: Mapping[str, Any]) -> str:
    if config["words"] == "none":
        by_words = config["settings"]["table"] == "words"
        return "the words of entity names, without pretrained vectors" if by_words else "none"
    source = "builtin GloVe 6B 100-d" if config["words"] == "builtin" else config["words"]
    parts = []
    for kind, counts in (config["word_coverage"] or {}).items():
        if kind == "entities" or config["settings"]["relation_words"]:
            total = sum(counts.values())
            parts.append(f"names of {total - counts['none']:,} of {total:,} {kind}")
    if config["described_entities"]:
        parts.append(f"descriptions of {config['described_entities']:,} entities")
    return f"{' and '.join(parts)}, through {source}"
