"""A compiled training step as a small file: StableHLO, its inputs, and the CPU's results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from common.arrays import Floats, random_stream

Array = NDArray[Any]


@dataclass(frozen=True)
class Program:
    #: Its arguments are a batch's arrays, then the variables. Its first result is the loss.
    text: str
    batches: list[list[Array]]
    variables: list[Array]
    #: Which variable is the entity table. It starts as `starting_table`, and so is not stored.
    table: int
    #: Rows of (result, variable): the new values that a step gives.
    updates: Array
    examples_per_step: float
    #: TensorFlow's loss on the CPU for each batch in turn, and the `sketch` after the first.
    losses: Floats
    first_change: Floats

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {f"variable{i}": own for i, own in enumerate(self.variables)}
        arrays[f"variable{self.table}"] = self.variables[self.table].shape
        arrays |= {f"field{i}": own for i, own in enumerate(zip(*self.batches, strict=True))}
        arrays |= {"batches": len(self.batches[0]), "variables": len(self.variables)}
        arrays["text"] = np.bytes_(self.text)
        np.savez_compressed(path, **vars(self) | arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            fields = [stored[f"field{i}"] for i in range(stored["batches"])]
            variables = [stored[f"variable{i}"] for i in range(stored["variables"])]
            table = int(stored["table"])
            variables[table] = starting_table(*variables[table])
            return cls(
                stored["text"].item().decode(),
                [list(batch) for batch in zip(*fields, strict=True)],
                variables,
                table,
                stored["updates"],
                float(stored["examples_per_step"]),
                stored["losses"],
                stored["first_change"],
            )


def starting_table(rows: int, width: int) -> Floats:
    return 0.02 * random_stream(0, "table").standard_normal((rows, width), np.float32)


def sketch(table: Floats) -> Floats:
    """A few random sums of the rows' changes. Distances between sketches are about the tables'."""
    weights = random_stream(0, "sketch").standard_normal((16, len(table)), np.float32)
    return weights @ (table - starting_table(*table.shape))
