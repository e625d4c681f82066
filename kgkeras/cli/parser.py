"""The parser, and the flags that several commands share."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from absl.flags import argparse_flags

USER_MISTAKE = 2
FORMAT = ("columns", "header", "separator", "encoding", "sheet")
DATA_OPTIONS = (*FORMAT, "entity_names", "target_relation", "merge_variants")

Flags = argparse.Namespace


class Parser(argparse_flags.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USER_MISTAKE, f"{self.prog}: {message}. See {self.prog} --help.\n")

    def add_switch(self, name: str, default: bool | None, help: str) -> None:
        """A boolean in absl's style, --name and --noname. `help` is for the one that matters."""
        helps = (argparse.SUPPRESS, help) if default else (help, argparse.SUPPRESS)
        self.add_argument(f"--{name}", action="store_true", default=default, help=helps[0])
        self.add_argument(f"--no{name}", action="store_false", dest=name, help=helps[1])

    def add_own_model(self) -> None:
        self.add_argument("--model", metavar="MODULE:CLASS", help="needed if it is your own")

    def add_recipe(self) -> None:
        self.add_argument(
            "--recipe", default="fast", help="fast (default); for some models paper or best"
        )
        self.add_argument(
            "--set",
            action="append",
            default=[],
            type=key_and_value,
            metavar="KEY=VALUE",
            help="fix one setting of the recipe, such as epochs=10; may be repeated",
        )

    def add_format(self) -> None:
        self.add_argument(
            "--columns",
            metavar="H,R,T",
            help="the head's, relation's, tail's and perhaps truth's heading or number",
        )
        self.add_switch("header", None, "the first row is a header, or with --noheader a fact")
        self.add_argument("--separator", help="a character, or tab, comma, semicolon, pipe, space")
        self.add_argument("--encoding", help="if not UTF-8, UTF-16 or Windows-1252")
        self.add_argument("--sheet", help="of a workbook that has several")

    def add_data(self) -> None:
        self.add_argument(
            "data", metavar="DATA", help="a benchmark, a folder of splits or one file"
        )
        self.add_format()
        self.add_argument("--entity_names", metavar="FILE", help="rows of a label and its name")
        self.add_switch("merge_variants", False, "labels that differ in case or spaces are one")
        self.add_argument(
            "--target_relation",
            action="append",
            metavar="R",
            help="hold out, stop, calibrate and measure by this relation; may be repeated",
        )


class Commands:
    def __init__(self, parser: Parser) -> None:
        self._parsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(self, command: Callable[[Flags], None], has_result: bool = True) -> Parser:
        about = command.__doc__
        own = self._parsers.add_parser(command.__name__, help=about, description=about)
        own.set_defaults(command=command)
        if has_result:
            own.add_switch("json", False, "print the result as JSON")
        return own


def picked(flags: Flags, *names: str) -> dict[str, Any]:
    return {name: getattr(flags, name) for name in names}


def settings_of(flags: Flags) -> dict[str, str | None]:
    return {name: None if value in ("none", "null") else value for name, value in flags.set}


def key_and_value(text: str) -> tuple[str, str]:
    name, equals, value = (part.strip().lower() for part in text.partition("="))
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    return name.replace("-", "_"), value
