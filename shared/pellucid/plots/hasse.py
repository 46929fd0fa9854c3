"""A Hasse diagram, laid out once in pixels and then drawn by Plotly here, or as files in `hasse_files`."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from plotly.colors import hex_to_rgb

from pellucid.fca.bitsets import Indices
from pellucid.fca.excerpts import Excerpt
from pellucid.plots import hasse_layout
from pellucid.plots.style import NEUTRAL, new_figure, plain
from pellucid.wording import counted

WIDTH = 900
INK, LINE = "#1F2933", "#B4BAC4"
LABEL_SIZE, LABEL_LINE = 11, 14
_LABEL_LETTERS, _LETTER_WIDTH = 14, 6.4


@dataclass(frozen=True)
class Colouring:
    """The classes of a lattice's concepts."""

    colours: Mapping[str, str]  # by class name, in the order of the counts
    counts: NDArray[np.integer]  # (concepts, classes)
    verdicts: Indices  # -1 for a concept without a class


@dataclass(frozen=True)
class Node:
    concept: int
    x: float
    y: float  # downwards
    diameter: float
    fill: str
    outline: str
    label: Sequence[str]  # lines naming the attributes that no drawn concept above it has
    badge: str
    tooltip: Sequence[str]
    is_marked: bool


@dataclass(frozen=True)
class Edge:
    lower: Node
    upper: Node
    is_cover: bool
    is_marked: bool  # on a path upwards from the marked concept


@dataclass(frozen=True)
class Diagram:
    nodes: Sequence[Node]
    edges: Sequence[Edge]
    height: int
    summary: str
    colours: Mapping[str, str] = field(default_factory=dict)


def lay_out(
    part: Excerpt,
    names: Sequence[str] | None = None,
    colouring: Colouring | None = None,
    marked: int | None = None,
    badges: Mapping[int, str] | None = None,
) -> Diagram:
    """`badges` are a few letters to write inside concepts, such as the numbers of their rules."""
    names = part.lattice.context.attributes if names is None else names
    supports = part.lattice.supports[part.concepts]
    inherited = np.zeros_like(part.intents)
    np.logical_or.at(inherited, part.edges[:, 0], part.intents[part.edges[:, 1]])
    labels = [_label(list(compress(names, own))) for own in part.intents & ~inherited]

    layers = hasse_layout.layers_of(len(supports), part.edges)
    leaning = np.zeros(len(supports))
    if colouring:
        leaning = (
            colouring.counts[part.concepts] @ np.arange(len(colouring.colours)) / np.maximum(supports, 1)
        )
    x = WIDTH * hasse_layout.across(layers, part.edges, leaning)
    largest = float(np.clip(1.5 * WIDTH / np.bincount(layers).max(), 24, 42))
    diameters = np.maximum(largest * np.sqrt(supports / max(supports[0], 1)), 7)
    texts = [(badges or {}).get(concept, "") for concept in part.concepts.tolist()]
    diameters = np.maximum(diameters, [(11 + 4.5 * len(text)) * bool(text) for text in texts])
    y, height = _heights(layers, x, diameters, labels)

    nodes = []
    for at, concept in enumerate(part.concepts.tolist()):
        fill, outline, cases = _appearance(concept, int(supports[at]), colouring)
        intent = list(compress(names, part.intents[at]))
        tooltip = [f"Concept {concept}", *cases, *(_listed(intent, 12) or ["No attribute is required"])]
        place = (float(x[at]), float(y[at]), float(diameters[at]))
        nodes.append(Node(concept, *place, fill, outline, labels[at], texts[at], tooltip, concept == marked))
    leads_up = np.zeros(len(nodes), bool)
    if marked in part.concepts:
        leads_up = ~(part.intents & ~part.intents[part.concepts == marked]).any(axis=1)
    edges = [
        Edge(nodes[lower], nodes[upper], is_cover, bool(leads_up[lower]))
        for (lower, upper), is_cover in zip(part.edges.tolist(), part.is_cover.tolist(), strict=True)
    ]
    return Diagram(nodes, edges, height, part.summary, colouring.colours if colouring else {})


def hasse_figure(diagram: Diagram) -> go.Figure:
    """Each node's `customdata` is a list that holds its concept's number."""
    nodes = diagram.nodes
    rings = [node for node in nodes if node.is_marked]
    traces = [
        *(_lines(diagram, is_cover, is_marked) for is_marked in (False, True) for is_cover in (True, False)),
        _points(rings, "white", INK, growth=12, hoverinfo="skip"),
        _points(
            nodes,
            [node.fill for node in nodes],
            [node.outline for node in nodes],
            customdata=[[node.concept] for node in nodes],
            hovertext=["<br>".join(map(plain, node.tooltip)) for node in nodes],
            hoverinfo="text",
        ),
        *(
            go.Scatter(
                x=[None], y=[None], mode="markers", name=plain(name), marker={"color": hue, "size": 12}
            )
            for name, hue in diagram.colours.items()
        ),
    ]
    annotations = [
        {
            "x": node.x,
            "y": node.y,
            "yshift": label_lift(node) - 2,
            "yanchor": "bottom",
            "text": "<br>".join(map(plain, node.label)),
            "showarrow": False,
            "font": {"size": LABEL_SIZE, "color": INK},
            "bgcolor": "rgba(255,255,255,0.85)",
            "borderpad": 0,
        }
        for node in nodes
        if node.label
    ]
    annotations += [
        {
            "x": node.x,
            "y": node.y,
            "text": plain(node.badge),
            "showarrow": False,
            "font": {"size": 10, "weight": 700, "color": badge_colour(node)},
        }
        for node in nodes
        if node.badge
    ]
    return new_figure(
        *traces,
        height=diagram.height + 30,
        margin={"l": 0, "r": 0, "t": 30, "b": 0},
        xaxis={"visible": False, "range": [-40, WIDTH + 40]},
        yaxis={"visible": False, "range": [diagram.height, 0]},
        annotations=annotations,
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False},
        hoverlabel={"bgcolor": "white", "font": {"color": INK}, "align": "left"},
        hovermode="closest",
    )


def label_lift(node: Node) -> float:
    """How far above the node's centre its label ends."""
    return node.diameter / 2 + (9 if node.is_marked else 3)


def label_width(label: Sequence[str]) -> float:
    return _LETTER_WIDTH * max(map(len, label), default=0)


def badge_colour(node: Node) -> str:
    return "#FFFFFF" if np.dot(hex_to_rgb(node.fill), [0.3, 0.59, 0.11]) < 150 else INK


def _listed(names: Sequence[str], most: int) -> list[str]:
    return list(names) if len(names) <= most else [*names[: most - 1], f"and {len(names) - most + 1} more"]


def _label(names: Sequence[str]) -> list[str]:
    listed = _listed(names, 3)
    wrapper = textwrap.TextWrapper(_LABEL_LETTERS, max_lines=3, placeholder="…")
    return [
        line for name in [*(f"{name}," for name in listed[:-1]), *listed[-1:]] for line in wrapper.wrap(name)
    ]


def _heights(
    layers: Indices, x: NDArray[np.float64], diameters: NDArray[np.float64], labels: Sequence[Sequence[str]]
) -> tuple[NDArray[np.float64], int]:
    """A layer whose nodes or labels would touch is staggered over several rows."""
    widths = np.maximum(diameters + 2, [label_width(label) + 8 for label in labels])
    y, bottom = np.zeros(len(x)), 0.0
    gap = float(np.clip(330 / (layers.max() + 1), 28, 60))
    for layer in range(layers.max() + 1):
        row = np.flatnonzero(layers == layer)
        row = row[np.argsort(x[row])]
        ends: list[float] = []
        tiers = []
        for node in row:
            tier = next((at for at, end in enumerate(ends) if end <= x[node] - widths[node] / 2), len(ends))
            ends[tier : tier + 1] = [x[node] + widths[node] / 2]
            tiers.append(tier)
        for tier in range(len(ends)):
            members = row[np.equal(tiers, tier)]
            top = max(diameters[node] / 2 + LABEL_LINE * len(labels[node]) for node in members)
            y[members] = bottom + top + (gap if layer and not tier else 2) + (12 if not layer else 0)
            bottom = y[members[0]] + diameters[members].max() / 2
    return y, math.ceil(bottom + 14)


def _appearance(concept: int, support: int, colouring: Colouring | None) -> tuple[str, str, list[str]]:
    """Fill, outline and a line on the cases. The less the cases agree, the paler the fill."""
    cases = counted(support, "case")
    if colouring is None or colouring.verdicts[concept] < 0 or not support:
        return NEUTRAL if support else "#FFFFFF", NEUTRAL, [cases]
    counts, verdict = colouring.counts[concept], colouring.verdicts[concept]
    name, colour = list(colouring.colours.items())[verdict]
    chance = 1 / max(len(counts), 2)
    strength = 0.08 + 0.92 * np.clip((counts[verdict] / support - chance) / (1 - chance), 0, 1) ** 1.5
    fill = "#" + "".join(f"{round(255 + strength * (channel - 255)):02X}" for channel in hex_to_rgb(colour))
    return fill, colour, [f"{name}: {counts[verdict]:,} of {cases}"]


def _lines(diagram: Diagram, is_cover: bool, is_marked: bool) -> go.Scatter:
    edges = [edge for edge in diagram.edges if (edge.is_cover, edge.is_marked) == (is_cover, is_marked)]
    return go.Scatter(
        x=np.array([(edge.lower.x, edge.upper.x, np.nan) for edge in edges], np.float32).ravel(),
        y=np.array([(edge.lower.y, edge.upper.y, np.nan) for edge in edges], np.float32).ravel(),
        mode="lines",
        line={
            "color": INK if is_marked else LINE,
            "width": line_width(diagram, is_marked),
            "dash": "solid" if is_cover else "dot",
        },
        hoverinfo="skip",
        showlegend=False,
    )


def line_width(diagram: Diagram, is_marked: bool) -> float:
    """Thinner in a crowd, so that the lines do not bury the nodes."""
    width = float(np.clip(12 / math.sqrt(len(diagram.edges) + 1), 0.35, 1.2))
    return round(width * 1.3 if is_marked else width, 2)


def _points(
    nodes: Sequence[Node], fill: object, outline: object, growth: int = 0, **more: object
) -> go.Scatter:
    sizes = [node.diameter + growth for node in nodes]
    return go.Scatter(
        x=[node.x for node in nodes],
        y=[node.y for node in nodes],
        mode="markers",
        unselected={"marker": {"opacity": 1}},  # or a click would dim all the others
        marker={"size": sizes, "color": fill, "opacity": 1, "line": {"color": outline, "width": 1.5}},
        showlegend=False,
        **more,
    )
