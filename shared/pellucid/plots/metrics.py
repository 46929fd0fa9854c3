"""Curves of a run's held-out predictions, pooled over its repeats, and of a job's training.

With two classes a curve is the positive class's. With more, each class has one against the rest.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from plotly.colors import qualitative

from pellucid.evaluation.curves import reliability, sweep
from pellucid.plots.style import NEUTRAL, class_colours, new_figure, plain
from pellucid.results import HeldOut, Outcome

_MOST_POINTS = 600
_SHARE = {"range": [-0.02, 1.02], "tickformat": ".0%", "zeroline": False, "automargin": True}
_LEGEND = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "tracegroupgap": 0}
_GUIDE = {"color": NEUTRAL, "dash": "dot", "width": 1}


@dataclass(frozen=True)
class _OneClass:
    name: str
    colour: str
    scores: NDArray[np.float64]
    inside: NDArray[np.bool_]
    called: NDArray[np.bool_]


def roc_figure(outcome: Outcome, predictions: Sequence[HeldOut]) -> go.Figure:
    """A dot marks where the run's own decisions fall."""
    traces = [_guide([0, 1], [0, 1], "Chance")]
    hover = "Finds %{y:.0%}, with %{x:.0%} false alarms"
    for each in _drawable(outcome, predictions):
        curve = sweep(each.scores, each.inside)
        area = outcome.class_metrics[each.name]["auc"].value
        name = each.name if area is None else f"{each.name}, AUC {area:.3f}"
        x, y = np.append(0, curve.false_alarms), np.append(0, curve.sensitivity)
        traces += [
            _curve(each, name, x, y, np.append(1, curve.thresholds), hover, "linear"),
            _decision(each, each.called[~each.inside].mean(), each.called[each.inside].mean(), hover),
        ]
    return _figure(traces, "False alarms (1 − specificity)", "Sensitivity")


def precision_recall_figure(outcome: Outcome, predictions: Sequence[HeldOut]) -> go.Figure:
    traces = []
    hover = "Finds %{x:.0%}, and %{y:.0%} of its calls are right"
    classes = list(_drawable(outcome, predictions))
    if len(classes) == 1:
        traces.append(_guide([0, 1], [classes[0].inside.mean()] * 2, "Chance"))
    for each in classes:
        curve = sweep(each.scores, each.inside)
        x, y = np.append(0, curve.sensitivity), np.append(curve.precision[0], curve.precision)
        traces.append(_curve(each, each.name, x, y, np.append(1, curve.thresholds), hover, "vh"))
        if each.called.any():
            traces.append(
                _decision(each, each.called[each.inside].mean(), each.inside[each.called].mean(), hover)
            )
    return _figure(traces, "Recall (sensitivity)", "Precision (PPV)")


def calibration_figure(outcome: Outcome, predictions: Sequence[HeldOut]) -> go.Figure:
    """A dot's area shows how many predictions it stands for."""
    traces = [_guide([0, 1], [0, 1], "Perfect")]
    for each in _drawable(outcome, predictions):
        stated, observed, counts = reliability(each.scores, each.inside, 5 if outcome.cases < 500 else 10)
        traces.append(
            go.Scatter(
                x=stated,
                y=observed,
                customdata=counts,
                cliponaxis=False,
                name=plain(each.name),
                mode="lines+markers",
                line={"color": each.colour, "width": 1},
                marker={"size": np.maximum(5, 22 * np.sqrt(counts / counts.max())), "opacity": 0.9},
                hovertemplate="Stated %{x:.0%}, true in %{y:.0%} of %{customdata} predictions",
            )
        )
    return _figure(traces, "Stated probability", "How often it was true")


def training_figure(curves: Mapping[str, Sequence[tuple[int, float]]]) -> go.Figure:
    """A job's live (epoch, loss) points by name. Those named `model: kind` share a colour by model."""
    parts = {name: name.partition(":")[::2] for name in curves}
    colours = dict(
        zip(dict.fromkeys(model for model, _ in parts.values()), cycle(qualitative.Safe), strict=False)
    )
    kinds = dict(
        zip(dict.fromkeys(kind for _, kind in parts.values()), cycle(("dot", "solid")), strict=False)
    )
    traces = [
        go.Scatter(
            x=[step for step, _ in points],
            y=[value for _, value in points],
            name=plain(name),
            mode="lines+markers",
            marker={"size": 4},
            line={"color": colours[parts[name][0]], "dash": kinds[parts[name][1]]},
        )
        for name, points in curves.items()
    ]
    return new_figure(
        *traces,
        height=300,
        showlegend=True,
        xaxis={"title": "Epoch", "zeroline": False},
        yaxis={"title": "Loss", "rangemode": "tozero"},
        uirevision="training",  # keeps the user's zoom while points arrive
    )


def _drawable(outcome: Outcome, predictions: Sequence[HeldOut]) -> Iterator[_OneClass]:
    colours = class_colours(outcome.classes, outcome.positive)
    for index, name in enumerate(outcome.classes):
        inside = np.array([each.label == name for each in predictions], bool)
        if (name == outcome.positive or len(outcome.classes) > 2) and 0 < inside.sum() < len(inside):
            scores = np.array([each.probabilities[index] for each in predictions])
            called = np.array([each.predicted == name for each in predictions])
            yield _OneClass(name, colours[name], scores, inside, called)


def _curve(
    each: _OneClass,
    name: str,
    x: NDArray[Any],
    y: NDArray[Any],
    thresholds: NDArray[Any],
    hover: str,
    shape: str,
) -> go.Scatter:
    shown = np.linspace(0, len(x) - 1, min(len(x), _MOST_POINTS)).round().astype(int)
    return go.Scatter(
        x=x[shown],
        y=y[shown],
        customdata=thresholds[shown],
        name=plain(name),
        legendgroup=plain(each.name),
        mode="lines",
        line={"color": each.colour, "shape": shape},
        hovertemplate=f"From a probability of %{{customdata:.0%}} up:<br>{hover}",
    )


def _decision(each: _OneClass, x: float, y: float, hover: str) -> go.Scatter:
    return go.Scatter(
        x=[x],
        y=[y],
        name=plain(each.name),
        legendgroup=plain(each.name),
        showlegend=False,
        mode="markers",
        marker={"color": each.colour, "size": 11, "line": {"color": "white", "width": 1.5}},
        hovertemplate=f"The run's own decisions:<br>{hover}",
    )


def _guide(x: Sequence[float], y: Sequence[float], name: str) -> go.Scatter:
    return go.Scatter(x=x, y=y, name=name, mode="lines", line=_GUIDE, hoverinfo="skip", legendrank=2000)


def _figure(traces: Sequence[go.Scatter], across: str, up: str) -> go.Figure:
    figure = new_figure(
        *traces,
        showlegend=True,
        legend=_LEGEND,
        xaxis={"title": across, **_SHARE},
        yaxis={"title": up, **_SHARE},
    )
    if all(trace.hoverinfo == "skip" for trace in traces):
        text = "Undefined: this needs cases of two classes."
        figure.add_annotation(text=text, x=0.5, y=0.5, xref="paper", yref="paper", showarrow=False)
    return figure
