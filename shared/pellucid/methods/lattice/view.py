"""How a lattice run and its explanations are shown."""

from collections.abc import Mapping
from typing import cast

from pellucid.methods.lattice.attribute_view import attribute_blocks, input_blocks, map_blocks
from pellucid.methods.lattice.naming import display_of
from pellucid.methods.lattice.settings import Settings
from pellucid.methods.lattice.stored import Evidence, Findings
from pellucid.methods.lattice_views import case, sections
from pellucid.methods.viewing import StoredExplanation, StoredRun
from pellucid.plots.blocks import Section
from pellucid.spreadsheets import csv_text

ATTRIBUTES = "Attributes"

_FEATURES = {
    "dense": "the last of three dense layers (128, 32 and {count} units) trained on the pooled features",
    "pca": "the first {count} principal components of the pooled features",
    "lda": "the linear discriminants of the pooled features",
}
_DECISIONS = {
    "holding": "Concepts were ordered into a decision list on the training cases, and a case took the class "
    "of the first whose attributes it had, or of the nearest if there was none.",
    "nearest": "A case took the class of the concept whose attributes were nearest in Hamming distance, "
    "the larger concept winning ties.",
}


def describe(run: StoredRun) -> str:
    settings, findings = cast(Settings, run.settings), Findings.from_document(run.findings)
    count = sum(attribute.in_images for attribute in findings.attributes)
    sentences = []
    if findings.network:
        sentences.append(f"Images were read by a frozen network ({findings.network}).")
    if findings.kept:
        sentences.append("The attributes and their thresholds were kept from an earlier run.")
    elif findings.extractor == "patterns":
        sentences.append(
            "A ridge probe's evidence at each position of the feature map was divided among clustered tissue "
            f"patterns. Up to {settings.attributes} patterns and their thresholds were chosen on evidence "
            f"cross-fitted by patient, with no two correlated above {settings.max_correlation:g}."
        )
    elif findings.extractor in _FEATURES:
        sentences.append(
            f"The attributes were {_FEATURES[findings.extractor].format(count=count)}, each present above "
            f"{settings.feature_threshold:g} of its training range."
        )
    if count < len(findings.attributes):
        sentences.append("Table columns were scaled into yes/no attributes at cuts chosen on training cases.")
    least = f" with at least {settings.min_support} cases" * (settings.min_support > 1)
    sentences.append(
        f"Each formal concept{least} was labelled with the majority class of its training cases."
    )
    return " ".join([*sentences, _DECISIONS[settings.decision]])


def run_sections(run: StoredRun) -> list[Section]:
    findings, display = Findings.from_document(run.findings), display_of(run)
    attributes = Section(ATTRIBUTES, lambda: attribute_blocks(run, findings, display))
    shared = sections.run_sections(display, findings.rules)
    return [attributes, *shared] if findings.network else [*shared, attributes]


def reason(run: StoredRun, explanation: StoredExplanation) -> str:
    return case.reason(display_of(run, explanation.model), Evidence.from_document(explanation.evidence).row)


def case_sections(run: StoredRun, explanation: StoredExplanation) -> list[Section]:
    evidence, display = Evidence.from_document(explanation.evidence), display_of(run, explanation.model)
    shared = sections.case_sections(run, display, evidence.row)
    if evidence.image is None:
        return shared
    maps = Section("Where in the image", lambda: map_blocks(run, display, evidence, explanation.model))
    return [maps, *shared, Section("What the network saw", lambda: input_blocks(run, evidence))]


def export_files(run: StoredRun) -> Mapping[str, str]:
    findings, display = Findings.from_document(run.findings), display_of(run)
    present = display.lattice.context.table.sum(axis=0).tolist()
    rows = [
        [attribute.id, name, attribute.favours, count, attribute.recurs, len(findings.matches)]
        for attribute, name, count in zip(findings.attributes, display.names, present, strict=True)
    ]
    header = ["attribute", "name", "commonest_in", "training_cases", "folds_found_in", "folds"]
    return {**sections.export_files(display), "attributes.csv": csv_text(header, rows)}
