"""The files of TensorBoard's embedding projector."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import scipy.sparse

from common.graph import Graph
from common.model import GraphModel
from common.storage import replacing

# TensorBoard parses the vectors of every run before it shows any.
MOST_ENTITIES = 5000
CONFIG = """embeddings {
  tensor_name: "entities"
  tensor_path: "vectors.tsv"
  metadata_path: "labels.tsv"
}
"""


def write_projector(folder: Path, model: GraphModel[Any], graph: Graph) -> None:
    """The best-connected entities. TensorBoard looks only in a folder that has event files."""
    if not model.table.has_vectors:
        return
    subjects, relations, _ = graph.both_directions(graph.train.facts).T
    roles = scipy.sparse.csr_array((np.ones(len(subjects), int), (subjects, relations)))
    degrees = roles.sum(1)
    shown = np.argsort(-degrees, kind="stable")[:MOST_ENTITIES]
    role_names = pd.Index([f"{side} of {r}" for side in ("head", "tail") for r in graph.relations])
    labels = pd.DataFrame(
        {
            "name": graph.entity_text[shown],
            "id": graph.entities[shown],
            "mostly": role_names[roles[shown].argmax(1)],
            "facts": degrees[shown].astype(str),
        }
    ).replace(r"\s+", " ", regex=True)  # the projector knows no quoting
    vectors = model.table(shown).numpy()[:, : model.architecture.dim].round(4)

    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / "labels.tsv") as draft:
        lines = [list(labels), *labels.to_numpy().tolist()]
        draft.write_text("".join("\t".join(line) + "\n" for line in lines), "utf-8", newline="")
    with replacing(folder / "vectors.tsv") as draft, draft.open("wb") as file:
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t")
        pyarrow.csv.write_csv(pa.table({str(i): x for i, x in enumerate(vectors.T)}), file, options)
    with replacing(folder / "projector_config.pbtxt") as draft:
        draft.write_text(CONFIG, "ascii")
