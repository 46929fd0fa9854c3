"""How a `semantic` run and its cases are shown."""

from collections.abc import Mapping
from typing import cast

import numpy as np

from pellucid.documents import Document
from pellucid.fca.rules import RuleFigures
from pellucid.methods.choquet.comparisons import comparison_sections
from pellucid.methods.choquet.sections import describe_selection, indices_csv, selection_sections
from pellucid.methods.lattice_views import sections as lattice_sections
from pellucid.methods.lattice_views.display import LatticeDisplay, joined
from pellucid.methods.lesion_inputs.view import contour_blocks, describe_contours
from pellucid.methods.semantic import case_view, run_view
from pellucid.methods.semantic.evidence import LATTICE_PART, WordEvidence
from pellucid.methods.semantic.findings import WordFindings
from pellucid.methods.semantic.settings import Settings
from pellucid.methods.viewing import StoredExplanation, StoredRun
from pellucid.plots.blocks import Block, Section, Text
from pellucid.results import FINAL

_ANNOTATORS = {
    "best": "a linear SVM, unless a decision tree, nearest neighbours or naive Bayes had a log loss lower by "
    "two standard errors on inner folds",
    "svm": "a linear SVM",
    "tree": "a decision tree",
    "knn": "nearest neighbours",
    "bayes": "naive Bayes",
}
_RULES_SUM_UP = (
    "These rules come from a concept lattice over the words: every combination of words that training cases "
    "share. They spell out what the weights imply, but the diagnosis itself is made by the weights."
)


def lattice_display(run: StoredRun, model: str = FINAL) -> LatticeDisplay:
    return LatticeDisplay.load(Document.from_bytes(run.parts(model)[LATTICE_PART]))


def describe(run: StoredRun) -> str:
    settings, findings = cast(Settings, run.settings), WordFindings.read(run.findings)
    annotated = [each.concept for each in findings.annotators]
    stated = [name for name in findings.meanings if name not in annotated]
    sentences = []
    if settings.words == "annotator":
        sentences.append(describe_contours(settings))
        if settings.selects:
            sentences.append(describe_selection(run.findings, settings))
        sentences.append(
            f"Within each training fold, annotators learned to give the words for {joined(annotated)} from "
            f"the lesion's descriptors, each by {_ANNOTATORS[settings.annotator]}."
        )
        sentences.append(run_view.stand_in_warning(findings))
    if stated:
        source = "the record" if annotated else "the readers' descriptions and the record"
        sentences.append(f"The words for {joined(stated)} were taken from {source}.")
    classifier = "logistic regression" if settings.classifier == "logistic" else "linear SVM"
    sentences.append(f"A {classifier} diagnosed from the words; an unknown word counted for nothing.")
    return " ".join(filter(None, sentences))


def run_sections(run: StoredRun) -> list[Section]:
    settings, findings, outcome = cast(Settings, run.settings), WordFindings.read(run.findings), run.outcome
    sections = [Section("Words", lambda: run_view.weight_blocks(findings, outcome.classes, outcome.positive))]
    if findings.annotators:
        sections.append(Section("Annotators", lambda: run_view.annotator_blocks(findings)))
    held_out = RuleFigures.from_json(run.findings.data["rules"])
    rules, *others = lattice_sections.run_sections(lattice_display(run), held_out)
    sections += [Section(rules.title, lambda: [Text(_RULES_SUM_UP), *rules.blocks()]), *others]
    if settings.selects:
        sections += selection_sections(run.findings, settings) + comparison_sections(run.findings)
    return [*sections, Section("Vocabulary", lambda: run_view.vocabulary_blocks(findings, settings))]


def reason(run: StoredRun, explanation: StoredExplanation) -> str:
    evidence = WordEvidence.read(explanation.evidence)
    return case_view.reason(evidence, run.outcome, explanation.diagnosis.predicted)


def case_sections(run: StoredRun, explanation: StoredExplanation) -> list[Section]:
    evidence, predicted = WordEvidence.read(explanation.evidence), explanation.diagnosis.predicted

    def words() -> list[Block]:
        return [*contour_blocks(run, explanation), *case_view.word_blocks(evidence)]

    def rule() -> list[Block]:
        display = lattice_display(run, explanation.model)
        return case_view.rule_blocks(run, display, np.array(evidence.row, bool), predicted)

    return [
        Section("Words", words),
        Section("Contributions", lambda: case_view.contribution_blocks(evidence, run.outcome, predicted)),
        Section("Rule", rule),
    ]


def export_files(run: StoredRun) -> Mapping[str, str]:
    files = lattice_sections.export_files(lattice_display(run))
    files["words.csv"] = run_view.weights_csv(WordFindings.read(run.findings), run.outcome.classes)
    if cast(Settings, run.settings).selects:
        files["indices.csv"] = indices_csv(run.findings)
    return files
