"""Where the nodes of a Hasse diagram go: layers, then barycentre sweeps (Sugiyama, Tagawa and Toda 1981)."""

import numpy as np
from numpy.typing import NDArray

from pellucid.fca.bitsets import Indices

Coordinates = NDArray[np.float64]

_SWEEPS = 8
_ROOM = 0.14  # of the width, for a node and its label, in a layer that is not full


def layers_of(nodes: int, edges: Indices) -> Indices:
    """Each node's longest distance from the top. Edges are (lower, upper), sorted, with lower > upper."""
    layers = np.zeros(nodes, np.intp)
    for lower, upper in edges.tolist():
        layers[lower] = max(layers[lower], layers[upper] + 1)
    return layers


def across(layers: Indices, edges: Indices, leaning: Coordinates) -> Coordinates:
    """Positions from 0 to 1, with few crossings. `leaning` gives the first order, from left to right."""
    rows = [np.flatnonzero(layers == layer) for layer in range(layers.max() + 1)]
    spans = [min(1, _ROOM * len(row)) for row in rows]
    uppers = np.zeros((len(layers), len(layers)))
    uppers[edges[:, 0], edges[:, 1]] = 1
    x = np.zeros(len(layers))

    def place(layer: int, keys: Coordinates) -> None:
        row = rows[layer]
        slots = (np.arange(len(row)) + 0.5) / len(row) - 0.5
        x[row[np.lexsort((x[row], keys))]] = 0.5 + slots * spans[layer]

    for layer, row in enumerate(rows):
        place(layer, leaning[row])
    best, fewest = x.copy(), crossings(x, layers, edges)
    downwards = range(1, len(rows))
    passes = [(uppers, downwards), (uppers.T, downwards[::-1]), (uppers + uppers.T, downwards)]
    for sweep in range(_SWEEPS * len(passes)):
        neighbours, order = passes[sweep % len(passes)]
        for layer in order:
            links = neighbours[rows[layer]]
            # A little weight on its own place holds a node that has no neighbour on this side.
            place(layer, (links @ x + 0.01 * x[rows[layer]]) / (links.sum(axis=1) + 0.01))
        if sweep % len(passes) == len(passes) - 1 and (count := crossings(x, layers, edges)) < fewest:
            best, fewest = x.copy(), count
    # Below the widest layer, nodes keep their order but move under their upper neighbours.
    for row in rows[int(np.bincount(layers).argmax()) + 1 :]:
        row = row[np.argsort(best[row])]
        best[row] = _spaced(uppers[row] @ best / uppers[row].sum(axis=1), min(_ROOM, 0.8 / len(row)))
    return best


def _spaced(wanted: Coordinates, gap: float) -> Coordinates:
    """Positions near those wanted that ascend by at least `gap` and stay between 0 and 1."""
    offsets = gap * np.arange(len(wanted))
    slack = wanted - offsets
    level = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return np.clip(level, 0, 1 - offsets[-1]) + offsets


def crossings(x: Coordinates, layers: Indices, edges: Indices) -> int:
    """How many pairs of straight edges cross between layers."""
    total = 0
    for layer in range(layers.max()):
        lower, upper = edges[(layers[edges[:, 1]] <= layer) & (layers[edges[:, 0]] > layer)].T
        slope = (x[lower] - x[upper]) / (layers[lower] - layers[upper])
        start = x[upper] + slope * (layer - layers[upper])
        end = start + slope
        total += int(np.count_nonzero((start[:, None] < start - 1e-9) & (end[:, None] > end + 1e-9)))
    return total
