"""A model's annotators: one for each image concept that its training cases can teach."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from pellucid.choquet.path import Selection
from pellucid.choquet.selection import select
from pellucid.documents import Document
from pellucid.lesions.annotators import KINDS, Annotator, Kind, Matrix, Rows, choose, train_annotator
from pellucid.methods.choquet.inputs import side_by_side, training_sample
from pellucid.methods.lesion_inputs.reader import Criterion
from pellucid.methods.protocol import Task
from pellucid.methods.semantic.records import UNKNOWN, read_entries
from pellucid.methods.semantic.settings import Settings
from pellucid.methods.semantic.vocabulary import Concept

LEAST_EXAMPLES = 4  # of a word, for an annotator to learn it
_BACKGROUND = 0.7  # the weight, for the SVM, of descriptors that the concept does not name
_FARTHEST = 4.0  # standard deviations


@dataclass(frozen=True)
class Annotation:
    means: Matrix  # of each descriptor column; NaN where training never had it
    spreads: Matrix
    annotators: Mapping[str, Annotator]  # by concept
    stand_ins: Sequence[str]  # concepts whose annotators learned the diagnosis, for want of readers' words
    runners_up: Mapping[str, Sequence[Annotator]] = field(default_factory=dict)

    def standardise(self, criteria: Sequence[Criterion]) -> Matrix:
        """A missing value counts as the training mean."""
        table = np.hstack([criterion.values for criterion in criteria])
        return np.nan_to_num((table - self.means) / self.spreads).clip(-_FARTHEST, _FARTHEST)

    def to_document(self) -> Document:
        listed = [
            (name, annotator)
            for name, chosen in self.annotators.items()
            for annotator in (chosen, *self.runners_up.get(name, ()))
        ]
        arrays = {
            f"{n} {key}": array for n, (_, each) in enumerate(listed) for key, array in each.arrays.items()
        }
        data = {
            "annotators": [[name, each.kind, list(each.arrays)] for name, each in listed],
            "stand_ins": self.stand_ins,
        }
        return Document(data, {"means": self.means, "spreads": self.spreads, **arrays})

    @classmethod
    def from_document(cls, document: Document) -> "Annotation":
        arrays = document.arrays
        tried: dict[str, list[Annotator]] = {}
        for number, (name, kind, keys) in enumerate(document.data["annotators"]):
            tried.setdefault(name, []).append(
                Annotator(kind, {key: arrays[f"{number} {key}"] for key in keys})
            )
        chosen = {name: each[0] for name, each in tried.items()}
        others = {name: each[1:] for name, each in tried.items()}
        return cls(arrays["means"], arrays["spreads"], chosen, document.data["stand_ins"], others)


@dataclass(frozen=True)
class Taught:
    annotation: Annotation
    confidences: Mapping[str, Matrix]  # of the training cases, cross-fitted, by concept
    selection: Selection | None


def teach(settings: Settings, task: Task, criteria: Sequence[Criterion]) -> Taught:
    table, columns = side_by_side(criteria)
    selection, kept = None, np.ones(len(criteria), bool)
    if settings.selects:
        selection = select(training_sample(task, table), columns, settings.plan())[1]
        kept = np.isin(np.arange(len(criteria)), selection.kept)
    known = np.ma.masked_invalid(table)
    means, spreads = known.mean(axis=0).filled(np.nan), known.std(axis=0).filled(0)
    spreads = np.where(spreads > 1e-9, spreads, np.inf)
    inputs = Annotation(means, spreads, {}, ()).standardise(criteria)

    vocabulary = settings.chosen_vocabulary()
    kinds = KINDS if settings.annotator == "best" else (cast(Kind, settings.annotator),)
    annotators, runners_up, confidences, stand_ins = {}, {}, {}, []
    for concept in (each for each in vocabulary.concepts if each.source == "image"):
        words = _common(read_entries(vocabulary, concept, task.cases).words)
        if stands_in := len(np.setdiff1d(words, UNKNOWN)) < 2:
            if not concept.paper:
                continue
            words = diagnosis_as_words(concept, task.labels, task.positive)
            stand_ins.append(concept.name)
        trials = [
            train_annotator(
                kind,
                inputs,
                # Stand-ins all learn the same thing, so only their descriptors tell them apart.
                _emphasis(concept, criteria, kept, _BACKGROUND if kind == "svm" and not stands_in else 0),
                words,
                len(concept.words),
                task.inner,
            )
            for kind in kinds
        ]
        best = choose(trials)
        annotators[concept.name], confidences[concept.name] = best.annotator, best.confidences
        runners_up[concept.name] = [trial.annotator for trial in trials if trial is not best]
    return Taught(Annotation(means, spreads, annotators, stand_ins, runners_up), confidences, selection)


def diagnosis_as_words(concept: Concept, labels: Rows, positive: int) -> Rows:
    """The most suspicious word for the positive class, and the least for all others."""
    return np.where(labels == positive, len(concept.words) - 1, 0)


def _common(words: Rows) -> Rows:
    counts = np.bincount(words - UNKNOWN)
    return np.where(counts[words - UNKNOWN] >= LEAST_EXAMPLES, words, UNKNOWN)


def _emphasis(concept: Concept, criteria: Sequence[Criterion], kept: np.ndarray, background: float) -> Matrix:
    """A weight for each column. After a selection, a concept sees only what it names of what was kept."""
    named = np.array(
        [not {each.descriptor.name, each.family}.isdisjoint(concept.descriptors) for each in criteria]
    )
    focus = named & kept if (named & kept).any() else kept
    weights = np.where(focus, 1.0, background if kept.all() else 0)
    lengths = np.array([each.descriptor.length for each in criteria])
    # Each descriptor counts the same, be it one number or a histogram.
    return np.repeat(weights / np.sqrt(lengths), lengths)
