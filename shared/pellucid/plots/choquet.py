"""Figures of capacities, of selection, and of one case's contributions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from pellucid.choquet.capacity import Floats
from pellucid.choquet.degrees import NEUTRAL as NO_EVIDENCE
from pellucid.choquet.path import Stage
from pellucid.plots.style import ACCENT, NEUTRAL, new_figure, plain

_LONGEST = 48
_GUIDE = {"color": "#555555", "dash": "dash", "width": 1.5}


def shapley_bars(names: Sequence[str], shapley: Floats) -> go.Figure:
    order, even = np.argsort(-shapley, kind="stable"), 1 / len(names)
    ranked, values = [names[index] for index in order], shapley[order]
    bars = go.Bar(
        x=values,
        orientation="h",
        marker_color=[ACCENT if value >= even else NEUTRAL for value in values],
        customdata=[plain(name) for name in ranked],
        hovertemplate="%{customdata}: %{x:.1%}<extra></extra>",
    )
    figure = _rows_figure(
        ranked, bars, xaxis={"title": "Shapley value (share of the decision)", "tickformat": ".0%"}
    )
    return figure.add_vline(even, line=_GUIDE, annotation_text=f"1/n = {even:.1%}", annotation_position="top")


def interaction_heatmap(names: Sequence[str], interactions: Floats) -> go.Figure:
    reach = float(np.abs(interactions).max()) or 0.1
    heatmap = go.Heatmap(
        z=np.where(np.eye(len(names), dtype=bool), np.nan, interactions),
        zmin=-reach,
        zmax=reach,
        # Purple and green, so that it is not read as the classes' blue and vermilion.
        colorscale="PRGn",
        xgap=1,
        ygap=1,
        colorbar={
            "title": {"text": "Interaction", "side": "right"},
            "tickvals": [-reach, 0, reach],
            "ticktext": [f"{-reach:.2g} redundant", "0", f"{reach:+.2g} complementary"],
        },
        text=[[f"{plain(row)} and {plain(column)}" for column in names] for row in names],
        hovertemplate="%{text}: %{z:+.3g}<extra></extra>",
        hoverongaps=False,
    )
    axis = _named_axis(names) | {"constrain": "domain"}
    return new_figure(
        heatmap,
        height=min(900, 320 + 26 * len(names)),
        xaxis=axis | {"tickangle": -40},
        yaxis=axis | {"autorange": "reversed", "scaleanchor": "x"},
    )


def elimination_path(stage: Stage, discards: Sequence[str], rate: str, with_loss: bool) -> go.Figure:
    sizes = [len(step.criteria) for step in stage.steps]
    notes = [f"after discarding {plain(names)}" if names else "at the start" for names in discards]
    shared = {"x": sizes, "mode": "lines+markers", "text": notes}
    figure = new_figure(
        go.Scatter(
            y=[step.rate for step in stage.steps],
            name=rate,
            line_color=ACCENT,
            hovertemplate="%{y:.1%} with %{x}, %{text}<extra></extra>",
            **shared,
        ),
        height=300,
        xaxis={
            "title": "Criteria left",
            "autorange": "reversed",
            "dtick": 1 + sizes[0] // 20,
            "showgrid": False,
        },
        yaxis={"title": {"text": rate, "standoff": 12}, "tickformat": ".1~%", "automargin": True},
        yaxis2={
            "title": "Loss",
            "overlaying": "y",
            "tickmode": "auto",
            "side": "right",
            "showgrid": False,
            "automargin": True,
        },
        legend={"orientation": "h", "y": 1.08, "yanchor": "bottom"},
    )
    if with_loss:
        figure.add_scatter(
            y=[step.loss for step in stage.steps],
            name="Loss (right axis)",
            yaxis="y2",
            line={"color": NEUTRAL, "dash": "dot"},
            hovertemplate="loss %{y:.4f} with %{x}, %{text}<extra></extra>",
            **shared,
        )
    return figure.add_vline(len(stage.kept), line=_GUIDE, annotation_text="kept", annotation_position="top")


def kept_bars(names: Sequence[str], counts: Sequence[int], folds: int, in_final: Sequence[bool]) -> go.Figure:
    bars = []
    for title, colour, wanted in (("In the final model", ACCENT, True), ("Only in folds", NEUTRAL, False)):
        rows = [row for row, kept in enumerate(in_final) if kept == wanted]
        bars.append(
            go.Bar(
                x=[counts[row] for row in rows],
                y=rows,
                width=0.8,
                orientation="h",
                name=title,
                marker_color=colour,
                customdata=[plain(names[row]) for row in rows],
                hovertemplate=f"%{{customdata}}: %{{x}} of {folds}<extra></extra>",
            )
        )
    xaxis = {"title": f"Folds that kept it, of {folds}", "range": [0, folds], "dtick": 1 + folds // 12}
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom"}
    return _rows_figure(names, *bars, xaxis=xaxis, barmode="overlay", legend=legend)


def contribution_waterfall(
    names: Sequence[str],
    pushes: Sequence[float],
    subject: str,
    colours: tuple[str, str],
    cut_off: float | None,
    start: float = NO_EVIDENCE,
) -> go.Figure:
    """`colours` are those of a push for `subject` and of one against it."""
    ends = start + np.cumsum([0, *pushes])
    bars = go.Bar(
        x=pushes,
        base=ends[:-1],
        orientation="h",
        marker_color=[colours[push < 0] for push in pushes],
        text=[f"{push:+.3f}" for push in pushes],
        textposition="outside",
        cliponaxis=False,
        customdata=[plain(name) for name in names],
        hovertemplate="%{customdata}<br>%{text}<extra></extra>",
    )
    score = go.Scatter(
        x=ends[-1:],
        y=[len(names)],
        mode="markers+text",
        marker={"color": "#555555", "size": 13, "symbol": "diamond"},
        text=[f" {ends[-1]:.3f}"],
        textposition="middle right",
        hoverinfo="skip",
    )
    marks = [*ends, start if cut_off is None else cut_off]
    room = 0.15 * max(float(np.ptp(marks)), 0.1)
    xaxis = {"title": f"Score for {plain(subject)}", "range": [min(marks) - room, max(marks) + room]}
    figure = _rows_figure([*names, "Score"], bars, score, xaxis=xaxis, showlegend=False)
    if cut_off is not None:
        figure.add_vline(cut_off, line=_GUIDE, annotation_text="cut-off", annotation_position="top")
    return figure


def _rows_figure(names: Sequence[str], *traces: Any, **layout: Any) -> go.Figure:
    yaxis = _named_axis(names) | {"range": [len(names) - 0.5, -0.5]}
    return new_figure(*traces, height=120 + 28 * len(names), yaxis=yaxis, **layout)


def _named_axis(names: Sequence[str]) -> dict[str, Any]:
    """Rows go by position, since shortened names may be equal and numeric ones would be read as numbers."""
    half = _LONGEST // 2
    short = [name if len(name) <= _LONGEST else f"{name[: half - 1]}…{name[-half:]}" for name in names]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [plain(name) for name in short],
        "ticklabelstandoff": 6,
        "automargin": True,
        "showgrid": False,
        "zeroline": False,
    }
