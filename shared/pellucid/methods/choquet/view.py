"""How a `choquet` run and its cases are shown."""

from collections.abc import Mapping
from typing import cast

from pellucid.methods.choquet.case_view import contribution_blocks, contribution_reason
from pellucid.methods.choquet.comparisons import comparison_sections
from pellucid.methods.choquet.evidence import ChoquetEvidence
from pellucid.methods.choquet.sections import describe_selection, indices_csv, selection_sections
from pellucid.methods.choquet.settings import Settings
from pellucid.methods.lesion_inputs.view import contour_blocks, describe_contours
from pellucid.methods.viewing import StoredExplanation, StoredRun
from pellucid.plots.blocks import Section


def describe(run: StoredRun) -> str:
    settings = cast(Settings, run.settings)
    contours = f"{describe_contours(settings)} " if run.findings.data["lesions"] else ""
    selection = describe_selection(run.findings, settings)
    return f"{contours}{selection} Cases were classified by the Choquet integral of the criteria kept."


def run_sections(run: StoredRun) -> list[Section]:
    return selection_sections(run.findings, cast(Settings, run.settings)) + comparison_sections(run.findings)


def reason(run: StoredRun, explanation: StoredExplanation) -> str:
    evidence = ChoquetEvidence.read(explanation.evidence)
    return contribution_reason(evidence, run.outcome.classes, explanation.diagnosis.predicted)


def case_sections(run: StoredRun, explanation: StoredExplanation) -> list[Section]:
    outcome, evidence = run.outcome, ChoquetEvidence.read(explanation.evidence)
    predicted = explanation.diagnosis.predicted
    sections = [
        Section(
            "Contributions",
            lambda: contribution_blocks(evidence, outcome.classes, outcome.positive, predicted),
        )
    ]
    if "contours" in explanation.evidence.data:
        sections.append(Section("Outline", lambda: contour_blocks(run, explanation)))
    return sections


def export_files(run: StoredRun) -> Mapping[str, str]:
    return {"indices.csv": indices_csv(run.findings)}
