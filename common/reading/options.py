"""What a user can say about their data, where the data itself leaves a doubt."""

import codecs
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, ValidationError, field_validator

from common.errors import UserError, unknown
from common.settings import Strict

SEPARATOR_NAMES = {
    "tab": "\t",
    "\\t": "\t",
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
    "space": " ",
}


class Format(Strict):
    """How one file of triples is laid out. None leaves it to be found out."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    #: The head's, relation's, tail's and perhaps truth's heading or number, or the file's order.
    columns: tuple[str, ...] | None = None
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        for name in options.keys() - cls.model_fields.keys():
            raise unknown("option", name, cls.model_fields)
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            message = problem["msg"].removeprefix("Value error, ")
            raise UserError(f"Bad --{problem['loc'][0]}: {message}.") from error

    @field_validator("columns", mode="before")
    @classmethod
    def _split_at_commas(cls, given: Any) -> Any:
        return [part.strip() for part in given.split(",")] if isinstance(given, str) else given

    @field_validator("separator")
    @classmethod
    def _one_character(cls, given: str) -> str:
        separator = SEPARATOR_NAMES.get(given.lower(), given)
        if len(separator) != 1 or separator in '"\r\n':
            raise ValueError("give one character, or tab, comma, semicolon, pipe or space")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, given: str) -> str:
        try:
            "a".encode(given)
        except LookupError:
            raise ValueError(f"{given!r} is none, unlike utf-8, cp1251 or shift_jis") from None
        return codecs.lookup(given).name


class DataOptions(Format):
    """The format of a whole graph's files, its texts, and what its figures are aimed at."""

    entity_names: str | None = None
    entity_descriptions: str | None = None
    target_relation: tuple[str, ...] = ()
    merge_variants: bool = False

    @field_validator("entity_names", "entity_descriptions", mode="before")
    @classmethod
    def _path_as_text(cls, given: Any) -> Any:
        return str(given) if isinstance(given, Path) else given

    @field_validator("target_relation", mode="before")
    @classmethod
    def _one_or_more(cls, given: Any) -> Any:
        return [given] if isinstance(given, str | int) else given

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True, mode="json")

    def flags(self) -> list[str]:
        flags = []
        for name, value in self.given().items():
            if isinstance(value, bool):
                flags.append(f"--{name}" if value else f"--no{name}")
            elif name == "target_relation":
                flags += [f"--{name}={relation}" for relation in value]
            else:
                text = ",".join(value) if name == "columns" else value.replace("\t", "tab")
                flags.append(f"--{name}={text}")
        return flags


FOUND_OUT = DataOptions()
