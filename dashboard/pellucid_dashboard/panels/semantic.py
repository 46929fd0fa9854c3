"""Widgets of the `semantic` method: the words' lattice to explore, and a case's words to correct."""

from collections.abc import Callable

import streamlit as st

from pellucid.cases import Value
from pellucid.client import Client
from pellucid.methods.semantic.evidence import Statement, WordEvidence
from pellucid.methods.semantic.view import lattice_display
from pellucid.reports.elements import Heading
from pellucid.store.reading import Explanation, Run
from pellucid_dashboard.blocks import literal, show
from pellucid_dashboard.explaining import explain_again
from pellucid_dashboard.keeping import run_shelf
from pellucid_dashboard.panels.lattice_explorer import lattice_tab

_UNKNOWN = "unknown"
_PER_ROW = 4


def run_tabs(client: Client, run: Run) -> dict[str, Callable[[], None]]:
    shelf, _ = run_shelf(client, run.id)
    return lattice_tab(run, lambda: shelf.get("word lattice", lambda: lattice_display(run)))


def case_panel(client: Client, run: Run, explanation: Explanation) -> None:
    if not client.user.may("member"):
        return
    statements = WordEvidence.read(explanation.evidence).statements
    show(Heading("Correct a word", "Your word replaces the one above, and the case is diagnosed again."))
    changes: dict[str, Value] = {}
    with st.form(f"words {explanation.id}", border=False):
        for place, statement in enumerate(statements):
            if place % _PER_ROW == 0:
                columns = st.columns(_PER_ROW)
            with columns[place % _PER_ROW]:
                changes |= _ask(statement, f"word {explanation.id} {place}")
        submitted = st.form_submit_button("Diagnose with these words")
    if submitted and changes:
        explain_again(client, explanation, values=changes)
    elif submitted:
        st.toast("No word was changed.")


def _ask(statement: Statement, key: str) -> dict[str, Value]:
    """The concept's new value, if it was changed. `unknown` hands an image word back to its annotator."""
    label, hint = literal(statement.concept.capitalize()), literal(statement.meaning) or None
    if statement.numeric:
        number = st.number_input(label, value=statement.number, step=1.0, format="%g", help=hint, key=key)
        return (
            {} if number == statement.number else {statement.concept: _UNKNOWN if number is None else number}
        )
    likeliest = max(statement.confidences, key=statement.confidences.__getitem__, default=None)
    before = _UNKNOWN if statement.source == "annotator" else statement.word or _UNKNOWN
    options = [_UNKNOWN, *statement.choices]
    word = st.selectbox(
        label,
        options,
        options.index(before),
        format_func=lambda option: f"annotator: {likeliest}" if option == _UNKNOWN and likeliest else option,
        help=hint,
        key=key,
    )
    return {} if word == before else {statement.concept: word}
