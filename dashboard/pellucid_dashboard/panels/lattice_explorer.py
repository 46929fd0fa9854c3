"""The widgets that both lattice methods use: a clickable diagram, and a case's attributes as switches."""

from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from pellucid.fca.bitsets import Flags
from pellucid.fca.excerpts import MOST_DRAWN
from pellucid.methods.lattice_views.case import flip_sentence, reason
from pellucid.methods.lattice_views.concepts import HOW_TO_READ, OVERVIEW, concept_blocks, diagram_of
from pellucid.methods.lattice_views.display import LatticeDisplay
from pellucid.methods.lattice_views.sections import LATTICE
from pellucid.plots.blocks import Text
from pellucid.plots.hasse import Diagram, hasse_figure
from pellucid.plots.hasse_files import hasse_dot, hasse_svg
from pellucid.reports.elements import Heading
from pellucid.store.reading import Run
from pellucid_dashboard.blocks import CHART_CONFIG, draw, literal
from pellucid_dashboard.keeping import run_shelf
from pellucid_dashboard.session import signed_in_client


def lattice_tab(run: Run, display: Callable[[], LatticeDisplay]) -> dict[str, Callable[[], None]]:
    """For a panel's `run_tabs`."""
    return {LATTICE: lambda: explore(run, display())}


@st.fragment
def explore(run: Run, display: LatticeDisplay) -> None:
    key = f"lattice {run.id}"
    chosen: int | None = st.session_state.get(f"{key} concept")
    size, support, rule, near = st.columns([3, 2, 4, 2], vertical_alignment="bottom")
    most = size.slider("Concepts to draw", 10, MOST_DRAWN, OVERVIEW, 10, key=f"{key} most")
    least = support.number_input(
        "Fewest cases", 0, len(display.keys), 0, key=f"{key} least", help="Hides concepts with fewer cases."
    )
    with rule:
        _concept_picker(display, chosen, key)
    is_focused = near.toggle(
        "Focus on it",
        key=f"{key} focus",
        disabled=chosen is None,
        help="Draws only what lies above and below the chosen concept.",
    )
    shelf, _ = run_shelf(signed_in_client(), run.id)
    view = (most, least, chosen if is_focused else None, chosen)
    diagram = shelf.get(("diagram", view), lambda: diagram_of(display, *view))
    st.plotly_chart(
        shelf.get(("figure", view), lambda: hasse_figure(diagram)),
        key=f"{key} chart",
        theme=None,
        config=CHART_CONFIG,
        on_select=partial(_take_click, key),
        selection_mode="points",
    )
    draw([Text(f"{diagram.summary} Click a concept to see its cases.", "caption")], f"{key} summary")
    if chosen is not None:
        shelf.draw(("concept", chosen), lambda: concept_blocks(run.trained, display, chosen))
    draw([HOW_TO_READ], f"{key} guide")
    _downloads(diagram, key)


@st.fragment
def what_if(display: LatticeDisplay, row: Flags, key: str) -> None:
    """`key` is the explanation's own, so that switches do not carry over to another case."""
    state = f"what if {key}"
    current: Flags = st.session_state.setdefault(state, row)
    st.session_state[f"{state} pills"] = np.flatnonzero(current).tolist()
    draw([Heading("What if?")], f"{state} heading")
    st.pills(
        "Switch an attribute on or off",
        range(len(row)),
        selection_mode="multi",
        format_func=_pill_labels(display).__getitem__,
        key=f"{state} pills",
        on_change=partial(_take_switch, display, state),
    )
    if np.array_equal(current, row):
        draw([Text("Those that the case has are on. Switching stores nothing.", "caption")], state)
        return
    before, after = (display.classes[label] for label in display.decider.decide([row, current]).predicted)
    change = f"The diagnosis would change from {before} to {after}."
    blocks = [
        Text(f"The diagnosis would stay {before}." if before == after else change, "finding"),
        Text(reason(display, current)),
        *([Text(flip_sentence(display, current))] if before == after else []),
    ]
    draw(blocks, state)
    st.button("Back to the case as it is", key=f"{state} reset", on_click=st.session_state.pop, args=(state,))


def _concept_picker(display: LatticeDisplay, chosen: int | None, key: str) -> None:
    """It also serves those who cannot click on the diagram."""
    rules = {rule.concept: f"Rule {number}" for number, rule in enumerate(display.decider.rules, 1)}
    largest = np.argsort(-display.lattice.supports, kind="stable")[:OVERVIEW].tolist()
    labels = {
        concept: rules.get(concept, f"Concept {concept}")
        + ": "
        + display.listed(display.lattice.intent(concept))
        for concept in [*rules, *largest, *([] if chosen is None else [chosen])]
    }
    st.selectbox(
        "Chosen concept",
        labels,
        index=None,
        format_func=labels.__getitem__,
        key=f"{key} concept",
        placeholder="Click one in the diagram",
    )


def _downloads(diagram: Diagram, key: str) -> None:
    with st.container(horizontal=True):
        for form, text, mime in (
            ("SVG", hasse_svg, "image/svg+xml"),
            ("DOT", hasse_dot, "text/vnd.graphviz"),
        ):
            st.download_button(
                f"Download as {form}",
                partial(text, diagram),
                f"lattice.{form.lower()}",
                mime,
                key=f"{key} {form}",
                on_click="ignore",
            )


def _pill_labels(display: LatticeDisplay) -> list[str]:
    """Streamlit tells pills apart by their labels, so namesakes get their numbers."""
    names = list(display.names)
    return [
        literal(name if names.count(name) == 1 else f"{name} ({at + 1})") for at, name in enumerate(names)
    ]


def _take_click(key: str) -> None:
    for point in st.session_state[f"{key} chart"].selection.points:
        if "customdata" in point:
            st.session_state[f"{key} concept"] = int(point["customdata"][0])


def _take_switch(display: LatticeDisplay, state: str) -> None:
    row = st.session_state[state]
    wanted = np.isin(range(len(row)), st.session_state[f"{state} pills"])
    for attribute in np.flatnonzero(wanted != row).tolist():
        if row[attribute] != wanted[attribute]:
            row = display.switched(row, attribute)
    st.session_state[state] = row
