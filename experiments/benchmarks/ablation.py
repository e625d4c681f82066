"""`make ablation`: a ranking run's test MRR, with each group of evidence features left out in turn.

python -m experiments.benchmarks.ablation RUN [--without GROUP[,GROUP]...]...

The shortlists stay as they are, and the network is fitted again.
"""

import argparse
from dataclasses import dataclass, field
from pathlib import Path

import tensorflow as tf

from common.arrays import Ints
from common.scoring import ModelScorer
from experiments.evaluation import Judge
from experiments.evidence import Evidence
from experiments.run_folder import RunFolder
from paths_tf.evidence.reranker import CrossFitted, Reranker
from paths_tf.evidence.shortlists import Shortlister, Shortlists

GROUPS = ("link", "path", "peer,trait", "count", "vector", "reverse", "words,name,description")


@dataclass(frozen=True)
class Blinded(Shortlister):
    """Gathers each block's evidence once, for all ablations."""

    blind: set[str] = field(default_factory=set)
    gathered: dict[bytes, Shortlists] = field(default_factory=dict)

    def __call__(self, questions: Ints, scores: tf.Tensor) -> Shortlists:
        if (key := questions.tobytes()) not in self.gathered:
            self.gathered[key] = super().__call__(questions, scores)
        features = self.gathered[key].features.copy()
        features[..., [name.split("_")[0] in self.blind for name in self.feature_names]] = 0
        return self.gathered[key]._replace(features=features)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path)
    parser.add_argument("--without", nargs="+", default=GROUPS, metavar="GROUPS")
    flags = parser.parse_args()
    folder = RunFolder.open(flags.run)
    graph, model = folder.read_graph(), folder.read_model()
    seed = folder.read_config()["seed"]
    whole = Evidence.read(folder, graph).scorer(ModelScorer(model), folder.read_calibration())
    assert isinstance(whole, Reranker)
    own, settings = whole.shortlister, folder.read_settings()
    blinded = Blinded(own.scorer, own.grounds, own.temperature, own.size)
    present = {name.split("_")[0] for name in own.feature_names}
    print("| without | test MRR |\n|---|--:|")
    for groups in flags.without:
        blinded.blind.clear()
        blinded.blind.update(present.intersection(groups.split(",")))
        if blinded.blind:
            weigher = CrossFitted.fit(blinded, graph.index(graph.missing), seed).weigher
            judge = Judge.for_test(Reranker(blinded, weigher), graph, settings)
            print(
                f"| {groups} | {judge.measure(graph.aimed(graph.test), None)['mrr']:.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
