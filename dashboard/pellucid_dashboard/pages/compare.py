"""Two runs side by side."""

import streamlit as st

from pellucid.client import Client
from pellucid.client.runs import RunComparison
from pellucid.plots.blocks import Table, Text
from pellucid.reports import figures
from pellucid.reports.elements import Element, Heading, Phrase
from pellucid.reports.record import setting_cell
from pellucid.store.reading import Run
from pellucid.study.describing import METRICS, format_p
from pellucid_dashboard import layout
from pellucid_dashboard.addresses import address, optional_number
from pellucid_dashboard.blocks import show
from pellucid_dashboard.keeping import run_shelf
from pellucid_dashboard.listing import run_link
from pellucid_dashboard.picking import TYPE_A_NUMBER, chosen_run, run_options
from pellucid_dashboard.session import record_view

_SHOWN_CASES = 200
_SHOWN_METRICS = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "f1", "auc")


def page(client: Client) -> None:
    layout.title("Compare two runs", "Runs that held out the same cases are compared patient by patient.")
    options = run_options(client, [optional_number("first"), optional_number("second")], kind=None)
    if len(options) < 2:
        show(Text("Comparing takes two runs. Train another on the same data set.", "note"))
        return
    with st.grid(2):
        ids = [_pick(client, options, side, place) for place, side in enumerate(("first", "second"))]
    if ids[0] == ids[1]:
        show(Text("Choose two different runs.", "note"))
        return
    (first, _), (second, _) = (run_shelf(client, run) for run in ids)
    for run in ids:
        record_view(client, f"run {run}")
    may_explain = client.user.may("member")
    first.draw(
        ("compared with", ids[1], second.stamp, may_explain),
        lambda: _comparison(first.subject, second.subject, client.compare(*ids), may_explain),
    )


def _pick(client: Client, options: list[str], side: str, usual: int) -> int:
    wanted = optional_number(side)
    choice = st.selectbox(
        f"{side.capitalize()} run",
        options,
        list(map(chosen_run, options)).index(wanted) if wanted else usual,
        key=f"{side} {wanted}",
        accept_new_options=True,
        help=TYPE_A_NUMBER,
    )
    run = chosen_run(choice)
    if run != wanted:
        client.run(run)  # a mistyped number must not reach the address
        st.query_params[side] = str(run)
        st.rerun()
    return run


def _comparison(first: Run, second: Run, found: RunComparison, may_explain: bool) -> list[Element]:
    both, paired = [run_link(first.id), run_link(second.id)], found.figures
    rows = []
    for metric in _SHOWN_METRICS:
        cells = [figures.estimate_cell(metric, run.outcome.metrics.get(metric)) for run in (first, second)]
        gap = paired.differences.get(metric)
        test = [
            figures.estimate_cell(metric, gap),
            None if gap is None or gap.p_value is None else format_p(gap.p_value),
        ]
        rows.append([METRICS[metric].title, *cells, *(test if paired.paired else [])])
    shared = {"method", *first.summary.settings.keys() & second.summary.settings.keys()}
    settings = [[name, *map(setting_cell, pair)] for name, pair in found.settings.items() if name in shared]
    if first.summary.dataset_name != second.summary.dataset_name:
        settings.insert(0, ["data set", first.summary.dataset_name, second.summary.dataset_name])
    elements: list[Element] = [
        *dict.fromkeys(figures.cautions(first) + figures.cautions(second)),
        Text(" ".join(paired.summary), "finding"),
        Table(["Metric", *both, *(["First minus second", "Paired test"] if paired.paired else [])], rows),
        Text("Brackets give the 95% interval. A small p means that chance is a poor explanation.", "caption"),
        Heading(
            "Settings that differ",
            "" if first.method == second.method else "Of those that both methods have.",
        ),
        Table(["Setting", *both], settings) if settings else Text("The settings are the same."),
    ]
    if paired.disagreements:
        labels, runs = figures.class_labels(first.outcome), f"{first.id},{second.id}"
        cases = [
            [
                Phrase(each.case, href=address("explain", run=runs, case=each.case) if may_explain else ""),
                each.patient,
                *(labels.get(name, name) for name in (each.label, each.first, each.second)),
            ]
            for each in paired.disagreements[:_SHOWN_CASES]
        ]
        shown = f"The first {len(cases):,}." if len(paired.disagreements) > len(cases) else ""
        elements += [
            Heading("Cases on which they disagree", shown),
            Table(["Case", "Patient", "True class", *both], cases),
        ]
    return elements
