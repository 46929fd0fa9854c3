"""Widgets of the `lattice` method: naming attributes, exploring the lattice, and what-if switches."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pellucid.client import Client
from pellucid.methods.lattice.attribute_view import attribute_summary, gallery_photos, overview_blocks
from pellucid.methods.lattice.naming import display_of
from pellucid.methods.lattice.stored import Attribute, Evidence, Findings
from pellucid.methods.lattice.view import ATTRIBUTES
from pellucid.methods.lattice_views.display import LatticeDisplay
from pellucid.plots.blocks import Block, Gallery, Text
from pellucid.results import FINAL
from pellucid.store.reading import Explanation, Run
from pellucid.vision.zoo import VARIANTS
from pellucid_dashboard.blocks import draw, literal, sentences
from pellucid_dashboard.explaining import explain_again
from pellucid_dashboard.keeping import run_shelf
from pellucid_dashboard.layout import choose
from pellucid_dashboard.panels.lattice_explorer import lattice_tab, what_if

_LONGEST_NAME = 80
_AT_ONCE = 4


def run_tabs(client: Client, run: Run) -> dict[str, Callable[[], None]]:
    tabs = lattice_tab(run, lambda: _display(client, run))
    if client.user.may("member"):
        tabs[ATTRIBUTES] = partial(_name_attributes, client, run)
    return tabs


def case_panel(client: Client, run: Run, explanation: Explanation) -> None:
    evidence = Evidence.from_document(explanation.evidence)
    what_if(_display(client, run, explanation.model), evidence.row, str(explanation.id))
    if evidence.image is None or not client.user.may("member"):
        return
    has_exact = Findings.from_document(run.trained.findings).extractor == "patterns"
    kinds = [*([("exact", "exact")] if has_exact else []), *VARIANTS.items()]
    with st.container(horizontal=True):
        for kind, title in kinds:
            if kind != evidence.image.kind and st.button(f"Show {title} maps", type="tertiary"):
                explain_again(client, explanation, options={"variant": kind})


def _display(client: Client, run: Run, model: str = FINAL) -> LatticeDisplay:
    shelf, _ = run_shelf(client, run.id)
    return shelf.get(f"lattice {model}", lambda: display_of(run.trained, model))


def _name_attributes(client: Client, run: Run) -> None:
    shelf, _ = run_shelf(client, run.id)
    findings, display = Findings.from_document(run.trained.findings), _display(client, run)
    invitation = Text(
        "Name what you see and press Enter. The name then shows in every rule and report.", "note"
    )
    draw([*overview_blocks(findings, display), invitation], f"attributes {run.id}")
    for place in _places_shown(len(findings.attributes)):
        attribute = findings.attributes[place]
        left, right = st.columns([2, 5] if attribute.in_images else [1, 1], vertical_alignment="center")
        key, name = f"name {run.id} {attribute.id}", run.names.get(attribute.id, "")
        typed = left.text_input(
            literal(attribute.id.capitalize() if attribute.in_images else attribute.id),
            name,
            max_chars=_LONGEST_NAME,
            key=f"{key} {name}",  # so that a name given by someone else replaces the one shown
            placeholder="Not named yet",
        )
        if " ".join(typed.split()) != name:
            with sentences():
                client.name_attribute(run.id, attribute.id, typed)
                st.rerun()
        with left if attribute.in_images else right:
            draw([Text(attribute_summary(findings, display, place), "caption")], f"{key} summary")
        if attribute.gallery:
            with right:
                shelf.draw(f"{key} gallery", partial(_gallery, run.trained, attribute))


def _places_shown(count: int) -> range:
    """A few at a time, since each row's widgets and pictures are sent again at every click."""
    if count <= _AT_ONCE:
        return range(count)
    pages = [range(start, min(start + _AT_ONCE, count)) for start in range(0, count, _AT_ONCE)]
    titles = {f"{page.start + 1} to {page.stop}" if len(page) > 1 else str(page.stop): page for page in pages}
    return titles[choose(list(titles), "attributes", ["id", "tab", "view"], "pills")]


def _gallery(run: Run, attribute: Attribute) -> list[Block]:
    return [Gallery(gallery_photos(run, attribute))]
