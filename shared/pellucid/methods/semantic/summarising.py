"""A run's findings: how well annotators agree with readers, what each word weighs, and what was not read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np
from sklearn.metrics import roc_auc_score

from pellucid.choquet.path import Selection
from pellucid.documents import Document
from pellucid.fca.decision import Decider
from pellucid.fca.rules import RuleFigures
from pellucid.lesions.annotators import Matrix, Rows
from pellucid.methods.choquet.comparing import FoldInputs, compare
from pellucid.methods.choquet.findings import selection_findings
from pellucid.methods.choquet.inputs import side_by_side
from pellucid.methods.protocol import Fitted
from pellucid.methods.semantic.annotation import diagnosis_as_words
from pellucid.methods.semantic.findings import Agreement, AnnotatorFindings, WordFindings, WordWeight
from pellucid.methods.semantic.model import Model, Sight
from pellucid.methods.semantic.records import UNKNOWN, read_entries, unknown_words
from pellucid.methods.semantic.settings import Settings
from pellucid.methods.semantic.vocabulary import Concept
from pellucid.progress import Progress

_MOST_UNKNOWN = 200
_CHOSEN = ""


def summarise(settings: Settings, folds: Sequence[Fitted], final: Fitted, progress: Progress) -> Document:
    model, cases, vocabulary = _model(final), final.task.cases, settings.chosen_vocabulary()
    used = {concept.name: concept.meaning for concept in model.vocabulary.concepts}
    read = {name for concept in model.vocabulary.concepts for name in concept.columns_in(cases)}
    words = WordFindings(
        annotators=tuple(_annotators(folds, model)),
        weights=tuple(_weights(final)),
        meanings=used,
        unknown=tuple(unknown_words(vocabulary, cases)[:_MOST_UNKNOWN]),
        untaught=tuple(
            concept.name
            for concept in vocabulary.concepts
            if concept.name not in used and (read_entries(vocabulary, concept, cases).words != UNKNOWN).any()
        ),
        unread_columns=tuple(column.name for column in cases.features if column.name not in read),
    )
    data: dict[str, Any] = {
        "words": words.model_dump(),
        "correctable": list(used),
        "rules": RuleFigures.pooled(map(_rule_figures, folds)).to_json(),
    }
    if not settings.selects:
        return Document(data)
    selections = selection_findings([_selection(fold) for fold in folds], _selection(final))
    if settings.compare:
        data |= compare(folds, final, _compared_inputs, progress, settings.keep).data
    return Document(data | dict(selections.data), selections.arrays)


def agreement(confidences: Matrix, words: Rows) -> Agreement | None:
    """Over the cases whose word is known, if there are any."""
    confidences, words = confidences[words != UNKNOWN], words[words != UNKNOWN]
    if not len(words):
        return None
    said = confidences.argmax(axis=1)
    theirs, ours = (np.bincount(each, minlength=confidences.shape[1]) / len(words) for each in (words, said))
    share, chance, present = (said == words).mean(), theirs @ ours, np.flatnonzero(theirs)
    varied = len(present) > 1
    return Agreement(
        cases=len(words),
        share=share,
        kappa=(share - chance) / (1 - chance) if varied else None,
        auc=sum(theirs[w] * roc_auc_score(words == w, confidences[:, w]) for w in present)
        if varied
        else None,
        commonest=theirs.max(),
    )


def _annotators(folds: Sequence[Fitted], final: Model) -> Iterator[AnnotatorFindings]:
    if final.sight is None:
        return
    annotation = final.sight.annotation
    descriptors = [_model(fold).descriptors(fold.held_out) for fold in folds]
    repeats = len({fold.repeat for fold in folds})
    for concept in (each for each in final.vocabulary.concepts if each.name in annotation.annotators):
        stand_in = concept.name in annotation.stand_ins
        said: dict[str, list[Matrix]] = defaultdict(list)
        truth = []
        for fold, inputs in zip(folds, descriptors, strict=True):
            own = cast(Sight, _model(fold).sight).annotation
            if concept.name in own.annotators:
                truth.append(_true_words(fold, concept, stand_in))
                said[_CHOSEN].append(own.annotators[concept.name].confidences(inputs))
                for annotator in (own.annotators[concept.name], *own.runners_up[concept.name]):
                    said[annotator.kind].append(annotator.confidences(inputs))
        found = {kind: agreement(np.vstack(each), np.concatenate(truth)) for kind, each in said.items()}
        found = {
            k: each and each.model_copy(update={"cases": each.cases // repeats}) for k, each in found.items()
        }
        yield AnnotatorFindings(
            concept=concept.name,
            kind=annotation.annotators[concept.name].kind,
            stand_in=stand_in,
            chosen=found.pop(_CHOSEN, None),
            by_kind=found,
        )


def _true_words(fold: Fitted, concept: Concept, stand_in: bool) -> Rows:
    if stand_in:
        return diagnosis_as_words(concept, fold.held_out_labels, fold.task.positive)
    return read_entries(_model(fold).vocabulary, concept, fold.held_out).words


def _weights(final: Fitted) -> Iterator[WordWeight]:
    model, task = _model(final), final.task
    concepts, card = model.vocabulary.concepts, model.scorecard
    layout = model.encoding.layout(concepts)
    stand_ins = model.sight.annotation.stand_ins if model.sight else ()
    for place, wording in enumerate(model.wordings(task.cases)):
        concept = wording.concept
        words = wording.words
        if concept.name not in stand_ins:
            words = read_entries(model.vocabulary, concept, task.cases).words
        columns = {word: column for column, (owner, word) in enumerate(layout) if owner == place}
        named = [column for word, column in columns.items() if word]
        average = card.means[named] @ card.weights[named]
        for word, column in columns.items():
            members = words == list(concept.words).index(word) if word else words != UNKNOWN
            if members.any():
                yield WordWeight(
                    concept=concept.name,
                    word=word,
                    effects=(card.weights[column] - (average if word else 0)).tolist(),
                    cases=np.bincount(task.labels[members], minlength=len(task.classes)).tolist(),
                )


def _rule_figures(fold: Fitted) -> RuleFigures:
    model = _model(fold)
    rules = Decider.from_document(cast(Document, model.lattice)).rules
    rows = model.attributes(model.wordings(fold.held_out))
    return RuleFigures.measure(rules, rows, fold.held_out_labels, len(fold.task.classes))


def _compared_inputs(fold: Fitted) -> FoldInputs:
    model, sets = _model(fold), (fold.task.cases, fold.held_out)
    (train, criteria), (held_out, _) = (side_by_side(model.criteria(cases)) for cases in sets)
    train_words, held_out_words = (model.encoding.inputs(model.wordings(cases)) for cases in sets)
    return FoldInputs(train, held_out, criteria, _selection(fold), {"Words": (train_words, held_out_words)})


def _model(fitted: Fitted) -> Model:
    return cast(Model, fitted.model)


def _selection(fitted: Fitted) -> Selection:
    return cast(Selection, cast(Sight, _model(fitted).sight).selection)
