"""The commands about data alone, which need no TensorFlow."""

import json

import kgkeras
from kgkeras.cli.parser import DATA_OPTIONS, Commands, Flags, picked


def inspect(flags: Flags) -> None:
    """Count what the data holds, and say what would hurt a model or its figures."""
    from kgkeras.cli.summary import print_inspection

    report = kgkeras.inspect(flags.data, **picked(flags, *DATA_OPTIONS))
    if flags.json:
        print(json.dumps(report, indent=2))
    else:
        print_inspection(report)


def split(flags: Flags) -> None:
    """Write train, valid and test files, as train would cut them."""
    rows = kgkeras.split(flags.data, **picked(flags, "out", "seed", *DATA_OPTIONS))
    counts = ", ".join(f"{count:,} {name}" for name, count in rows.items())
    print(json.dumps(rows) if flags.json else f"Wrote {counts} rows to {flags.out}")


def register(commands: Commands) -> None:
    commands.add(inspect).add_data()
    own = commands.add(split)
    own.add_data()
    own.add_argument("--out", metavar="DIR", required=True, help="a new or empty folder")
    own.add_argument("--seed", type=int, default=0, help="default: 0")
