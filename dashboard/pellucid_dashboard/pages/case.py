"""One explained case: the diagnosis, the reason, similar cases, and what clinicians say."""

from functools import partial

import streamlit as st

from pellucid.client import Client
from pellucid.errors import InputError
from pellucid.methods import method_view
from pellucid.reports import diagnosis
from pellucid.reports.elements import Heading, Phrase
from pellucid.store.reading import Explanation, Run
from pellucid_dashboard import layout, panels
from pellucid_dashboard.addresses import address, go, number
from pellucid_dashboard.blocks import sentences, show
from pellucid_dashboard.keeping import forget_all, run_shelf
from pellucid_dashboard.layout import Action
from pellucid_dashboard.pages.run import explain_href
from pellucid_dashboard.picking import method_title
from pellucid_dashboard.session import confirm, record_view


def page(client: Client) -> None:
    explanation = client.explanation(number())
    record = explanation.record
    shelf, summary = run_shelf(client, record.run_id)
    run, is_member = shelf.subject, client.user.may("member")
    record_view(client, f"explanation {explanation.id}")
    actions = [Action("Printable report", f"/files/case-{explanation.id}.html", new_tab=True)]
    if is_member:
        actions.append(Action("Explain another", address("explain", run=run.id)))
    layout.title(
        explanation.case.key,
        Phrase(
            f"Run {run.id}: {method_title(run.method)} on {summary.dataset_name}",
            href=address("run", id=run.id),
        ),
        f"explained by {record.owner}, {layout.when(record.created)}",
        actions=actions,
    )
    this = (explanation.id, record.created)
    explanation = shelf.get((this, "explanation"), lambda: explanation)  # with its evidence already read
    shelf.draw((this, "finding"), lambda: diagnosis.finding(run, explanation))
    sections = shelf.get((this, "sections"), lambda: method_view(run.method).case_sections(run, explanation))
    if sections:
        layout.tabs(
            {each.title: partial(shelf.draw, (this, "section", each.title), each.blocks) for each in sections}
        )
    with sentences():
        panels.case_panel(client, run, explanation)
    shelf.draw(
        (this, "similar", is_member),
        lambda: [
            Heading("Similar cases"),
            *diagnosis.similar_cases(run, explanation, explain_href(client, run)),
            *diagnosis.about_the_model(run, explanation),
        ],
    )
    reviews = diagnosis.reviews(explanation)
    if reviews or is_member:
        show(Heading("Review"), *reviews)
    if is_member:
        _review(client, run, explanation)
    if client.may_change(record.owner):
        _delete(client, explanation)


def _review(client: Client, run: Run, explanation: Explanation) -> None:
    found = explanation.diagnosis
    others = [name for name in run.outcome.classes if found.refer or name != found.predicted]
    with st.form(f"review {explanation.id} {len(explanation.feedback)}", enter_to_submit=False):
        note = st.text_input("Note (optional)")
        with st.container(horizontal=True):
            agrees = not found.refer and st.form_submit_button("I agree", type="primary")
            label = st.selectbox(
                "Your diagnosis",
                others,
                None,
                placeholder="Your diagnosis",
                label_visibility="collapsed",
                width=260,
            )
            corrects = st.form_submit_button("Record it" if found.refer else "Correct it")
        with sentences():
            if corrects and label is None:
                raise InputError("Choose your diagnosis first.")
            if agrees or corrects:
                client.give_feedback(explanation, label if corrects else None, note)
                confirm("Your review is recorded.")
                st.rerun()


def _delete(client: Client, explanation: Explanation) -> None:
    with st.popover("Delete…", type="tertiary"):
        st.write("This deletes the explanation, its reviews, and its image if that was uploaded.")
        if st.button("Delete the explanation", type="primary"):
            client.delete_explanation(explanation.id)
            forget_all()
            confirm("Deleted the explanation.")
            go("cases")
