"""What each word of a vocabulary weighs."""

from collections.abc import Sequence

import plotly.graph_objects as go

from pellucid.plots.style import new_figure, plain


def weight_bars(
    names: Sequence[str],
    weights: Sequence[float],
    notes: Sequence[str],
    subject: str,
    colours: tuple[str, str],
) -> go.Figure:
    """`colours` are those of a weight for `subject` and of one against it. `notes` stand at the right."""
    rows = list(range(len(names)))
    bars = go.Bar(
        x=weights,
        y=rows,
        orientation="h",
        marker_color=[colours[int(weight < 0)] for weight in weights],
        customdata=[plain(name) for name in names],
        hovertemplate="%{customdata}<br>%{x:+.2f}<extra></extra>",
    )
    axis = {"tickvals": rows, "range": [len(rows) - 0.5, -0.5], "automargin": True, "zeroline": False}
    return new_figure(
        bars,
        go.Scatter(
            yaxis="y2", x=[0], y=[0], marker_opacity=0, hoverinfo="skip"
        ),  # Plotly draws no empty axis
        height=110 + 22 * len(rows),
        showlegend=False,
        xaxis={"title": f"Added to the score for {plain(subject)}"},
        yaxis=axis | {"ticktext": [plain(name) for name in names]},
        yaxis2=axis | {"ticktext": [plain(note) for note in notes], "overlaying": "y", "side": "right"},
    )
