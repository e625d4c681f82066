"""What the graph is like: counts, histograms, some facts, and a drawing of a few."""

import textwrap
from collections.abc import Iterator

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from common.arrays import Ints, random_stream, turns_within
from common.graph import Graph
from experiments.report.drawing import GREY, bars, colour, panels, short
from experiments.report.items import Item, Plot, Table

ROLES = ("subjects", "predicates", "objects")
MOST_BARS, SAMPLES, NEAR_FACTS, FURTHER_FACTS = 20, 10, 7, 4


def describe(graph: Graph, centre: int) -> Iterator[Item]:
    facts = pd.DataFrame(graph.rows.facts, columns=ROLES).drop_duplicates()
    yield (
        f"{len(graph.entities):,} entities, {len(graph.relations):,} relations and {len(facts):,} "
        f"distinct facts. Rows: {len(graph.train):,} for training, {len(graph.valid):,} for "
        f"validation and {len(graph.test):,} for test."
    )
    counts = {role: facts[role].value_counts() for role in ROLES}
    statistics = pd.DataFrame([_statistics(role, own) for role, own in counts.items()])
    caption = "How many labels each place of a fact has, and how often one occurs, over all splits."
    yield Table("statistics", caption, statistics, ("median", "IQR"))
    for role, own in counts.items():
        yield _histogram(role, own, graph.relations if role == "predicates" else graph.entity_text)
    sample = facts.sample(min(SAMPLES, len(facts)), random_state=0).to_numpy()
    yield Table("samples", "Facts drawn at random.", _labelled(graph, sample))
    yield _subgraph(graph, _around(facts.to_numpy(), centre), centre)


def _statistics(role: str, counts: pd.Series) -> dict[str, object]:
    low, median, high = counts.quantile([0.25, 0.5, 0.75])
    extremes = {"distinct": len(counts), "max": counts.max(), "min": counts.min()}
    return {"place": role, **extremes, "median": median, "IQR": high - low}


def _histogram(role: str, counts: pd.Series, labels: pd.Index) -> Plot:
    shown = counts.iloc[:MOST_BARS]
    figure, (axes,) = panels(1, 0.18 * len(shown) + 0.3)
    (drawn,) = bars(axes, shown.set_axis(labels[shown.index]).to_frame(), [colour(0)]).values()
    axes.bar_label(drawn, fmt="{:,.0f}", padding=3)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="facts", xmargin=0.08)
    which = "All" if len(shown) == len(counts) else f"The {MOST_BARS} commonest"
    return Plot(role, f"{which} {role}.", figure)


def _labelled(graph: Graph, facts: Ints) -> pd.DataFrame:
    table = graph.labelled(facts)
    if graph.names is not None:
        table.insert(1, "head name", graph.names[facts[:, 0]])
        table["tail name"] = graph.names[facts[:, 2]]
    return table


def _around(facts: Ints, centre: int) -> Ints:
    """Facts about the centre, of as many relations as may be, and a few that lead further."""
    facts = random_stream(0, "subgraph").permutation(facts[facts[:, 0] != facts[:, 2]])
    about = (facts[:, [0, 2]] == centre).any(1)
    near = facts[about][np.argsort(turns_within(facts[about, 1]), kind="stable")[:NEAR_FACTS]]
    others, shown = facts[~about], np.unique(near[:, [0, 2]])
    ends, is_shown = others[:, [0, 2]], np.isin(others[:, [0, 2]], shown)
    leading = np.flatnonzero(is_shown.sum(1) == 1)
    _, firsts = np.unique(ends[leading][is_shown[leading]], return_index=True)
    return np.concatenate([near, others[leading[firsts[:FURTHER_FACTS]]]])


def _subgraph(graph: Graph, facts: Ints, centre: int) -> Plot:
    drawn: nx.DiGraph[int] = nx.DiGraph()
    drawn.add_node(centre)
    labels: dict[tuple[int, int], str] = {}
    for head, relation, tail in facts.tolist():
        drawn.add_edge(head, tail)
        own = f"{labels.get((head, tail), '')}\n{short(graph.relations[relation], 26)}"
        labels[head, tail] = own.strip()
    places = nx.kamada_kawai_layout(drawn.to_undirected())
    figure, (axes,) = panels(1, 6.4)
    colours = [colour(int(node == centre)) for node in drawn]
    nx.draw_networkx_nodes(drawn, places, ax=axes, node_size=120, node_color=colours)
    for bend in (0.0, 0.25):  # two edges between the same entities must not cover each other
        edges = {own: labels[own] for own in labels if (own[::-1] in labels) == bool(bend)}
        shared = {"ax": axes, "node_size": 200, "connectionstyle": f"arc3,rad={bend}"}
        nx.draw_networkx_edges(drawn, places, list(edges), edge_color=GREY, arrowsize=14, **shared)
        nx.draw_networkx_edge_labels(drawn, places, edges, font_size=7, font_family=None, **shared)
    for node, place in places.items():
        name = textwrap.fill(short(graph.entity_text[node], 44), 22)
        box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
        # On the side that keeps further from its edges, so that it covers no arrow.
        towards = [places[other] - place for other in nx.all_neighbors(drawn, node)]
        rises = [own[1] / np.hypot(*own) for own in towards] or [0]
        side = 1 if max(rises) < -min(rises) else -1
        label = axes.annotate(name, place, (0, 9 * side), textcoords="offset points", bbox=box)
        label.set(ha="center", va="bottom" if side > 0 else "top", fontweight="bold")
    axes.margins(0.06)
    axes.set_axis_off()
    return Plot("subgraph", f"Some facts around {graph.entity_text[centre]}.", figure)
