"""A fitted `semantic` model: from cases to words, and from words to a diagnosis."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from pellucid.cases import CaseSet
from pellucid.choquet.model import most_likely
from pellucid.choquet.path import Selection
from pellucid.documents import Document
from pellucid.errors import InputError
from pellucid.fca.lattice import Lattice
from pellucid.fca.scaling import Scaling
from pellucid.methods.choquet.findings import stored_indices
from pellucid.methods.lesion_inputs.reader import Criterion, LesionReader
from pellucid.methods.lesion_inputs.settings import marked_pictures
from pellucid.methods.protocol import LatticeSummary, Parts, Prediction, SavedModel, Validation
from pellucid.methods.semantic.annotation import Annotation
from pellucid.methods.semantic.evidence import LATTICE_PART, Statement, WordEvidence
from pellucid.methods.semantic.records import UNKNOWN, read_entries, unknown_words
from pellucid.methods.semantic.scorecard import Scorecard
from pellucid.methods.semantic.vocabulary import Concept, Vocabulary
from pellucid.methods.semantic.wording import Encoding, Matrix, Wording, word_rows

_NO_WORDS = "None of the words that the run uses is known for this case."


@dataclass(frozen=True)
class Sight:
    """How a model with annotators looks at lesions."""

    annotation: Annotation
    modalities: Sequence[str]
    selection: Selection | None


@dataclass(frozen=True)
class Model:
    reader: LesionReader
    vocabulary: Vocabulary  # of the concepts in use, as they stood at training
    encoding: Encoding
    scorecard: Scorecard
    positive: int
    drawn_share: float
    sight: Sight | None
    lattice: Document | None  # of the training cases' words; None in a rehearsal
    validation: Validation | None = None
    final: bool = False

    def wordings(self, cases: CaseSet) -> list[Wording]:
        """Where an annotator speaks, only a word that the user gave overrules it, never one on record."""
        annotated = self.annotate(cases)
        wordings = []
        for concept in self.vocabulary.concepts:
            entries = read_entries(self.vocabulary, concept, cases, on_record=concept.name not in annotated)
            if concept.name in annotated:
                wordings.append(Wording.annotated(concept, annotated[concept.name]).overruled(entries))
            else:
                wordings.append(Wording.stated(concept, entries))
        return wordings

    def annotate(self, cases: CaseSet) -> dict[str, Matrix]:
        """Each annotator's confidences, by concept."""
        if self.sight is None:
            return {}
        descriptors = self.descriptors(cases)
        return {
            name: each.confidences(descriptors) for name, each in self.sight.annotation.annotators.items()
        }

    def descriptors(self, cases: CaseSet) -> Matrix:
        """Standardised, as annotators take them. Without annotators there are none."""
        return (
            self.sight.annotation.standardise(self.criteria(cases))
            if self.sight
            else np.empty((len(cases), 0))
        )

    def criteria(self, cases: CaseSet) -> list[Criterion]:
        if self.sight is None:
            return []
        for case in cases:
            if not marked_pictures(case):
                raise InputError(
                    f"{case.key} has no mask or box, but this run describes marked lesions. Give it one."
                )
        return self.reader.criteria(cases, self.sight.modalities)

    def attributes(self, wordings: Sequence[Wording]) -> NDArray[np.bool_]:
        """(cases, attributes) in the lattice."""
        return word_rows(Scaling.from_json(self.lattice.data["scaling"] if self.lattice else ()), wordings)

    def predict(self, cases: CaseSet) -> Prediction:
        inputs = self.encoding.inputs(self.wordings(cases))
        # Descriptors tell an unfamiliar image; its words would be familiar whatever it shows.
        words = np.nan_to_num(inputs - self.scorecard.means) / self.scorecard.scales
        embedding = np.hstack([self.descriptors(cases), words])
        if self.sight:
            cautions = self.reader.cautions(cases, self.drawn_share)
        else:
            cautions = [_NO_WORDS if np.isnan(row).all() else "" for row in inputs]
        return replace(prediction(self.scorecard.scores(inputs), self.positive, embedding), cautions=cautions)

    def embed(self, cases: CaseSet) -> NDArray[np.float32]:
        return self.predict(cases).embedding

    def inputs(self, cases: CaseSet) -> Matrix:
        """What the words are made from, so that the reference shows what going through words costs."""
        annotated = self.sight.annotation.annotators if self.sight else {}
        stated = [each for each in self.wordings(cases) if each.concept.name not in annotated]
        columns = [criterion.values for criterion in self.criteria(cases)]
        return np.hstack([*columns, *([self.encoding.inputs(stated)] if stated else [])])

    def explain(self, case: CaseSet, options: Mapping[str, Any]) -> Document:
        wordings, annotated = self.wordings(case), self.annotate(case)
        inputs = self.encoding.inputs(wordings)
        shares = np.zeros((len(wordings), len(self.scorecard.baseline)))
        owners = [place for place, _ in self.encoding.layout(self.vocabulary.concepts)]
        np.add.at(shares, owners, self.scorecard.contributions(inputs)[0])
        evidence = WordEvidence(
            statements=tuple(
                self._statement(wording, annotated.get(wording.concept.name), share, case)
                for wording, share in zip(wordings, shares, strict=True)
            ),
            baseline=self.scorecard.baseline.tolist(),
            scores=self.scorecard.scores(inputs)[0].tolist(),
            row=self.attributes(wordings)[0].tolist(),
            notes=tuple(self._notes(case, wordings, annotated)),
        )
        contours = self.reader.evidence(case) if self.sight else Document()
        return Document({"words": evidence.model_dump(), **contours.data}, contours.arrays)

    def save(self) -> SavedModel:
        data = {
            "vocabulary": self.vocabulary.model_dump(),
            "encoding": asdict(self.encoding),
            "positive": self.positive,
            "drawn_share": self.drawn_share,
            "modalities": self.sight and self.sight.modalities,
        }
        parts = {"words": Document(data, vars(self.scorecard)).to_bytes()}
        summary, indices = None, []
        if self.sight:
            parts["annotators"] = self.sight.annotation.to_document().to_bytes()
        if self.sight and self.sight.selection:
            parts["selection"] = self.sight.selection.to_document().to_bytes()
            indices = stored_indices(self.sight.selection, path=self.final)
        if self.lattice:
            parts[LATTICE_PART] = self.lattice.to_bytes()
            lattice = Lattice.from_document(self.lattice)
            context = lattice.context
            summary = LatticeSummary(
                LATTICE_PART, len(context.objects), len(context.attributes), len(lattice)
            )
        return SavedModel(parts, summary, indices)

    @classmethod
    def load(cls, reader: LesionReader, parts: Parts) -> "Model":
        words = Document.from_bytes(parts["words"])
        data, sight = words.data, None
        if "annotators" in parts:
            chosen = (
                Selection.from_document(Document.from_bytes(parts["selection"]))
                if "selection" in parts
                else None
            )
            sight = Sight(
                Annotation.from_document(Document.from_bytes(parts["annotators"])), data["modalities"], chosen
            )
        return cls(
            reader,
            Vocabulary.model_validate(data["vocabulary"]),
            Encoding(**data["encoding"]),
            Scorecard(**words.arrays),
            data["positive"],
            data["drawn_share"],
            sight,
            Document.from_bytes(parts[LATTICE_PART]) if LATTICE_PART in parts else None,
        )

    def _statement(
        self, wording: Wording, annotated: Matrix | None, shares: Matrix, case: CaseSet
    ) -> Statement:
        concept, word, number = wording.concept, wording.words[0], wording.numbers[0]
        entries = read_entries(self.vocabulary, concept, case)
        given = entries.given[0] and word == entries.words[0]
        stated = "record" if concept.source == "record" else "reader"
        on_record = entries.words[0] if annotated is not None and not entries.given[0] else UNKNOWN
        return Statement(
            concept=concept.name,
            meaning=concept.meaning,
            word=_name(concept, word),
            number=None if np.isnan(number) else number,
            source="you" if given else stated if annotated is None else "annotator",
            confidences={} if annotated is None else dict(zip(concept.words, annotated[0], strict=True)),
            on_record=_name(concept, on_record),
            stand_in=bool(self.sight and concept.name in self.sight.annotation.stand_ins),
            contributions=shares.tolist(),
            choices=tuple(concept.words),
            numeric=bool(concept.cuts),
        )

    def _notes(
        self, case: CaseSet, wordings: Sequence[Wording], annotated: Mapping[str, Matrix]
    ) -> list[str]:
        read = self.vocabulary.only({each.name for each in self.vocabulary.concepts} - annotated.keys())
        notes = [
            f"{column} is “{entry}”, which the vocabulary does not know, so it was not used."
            for column, entry, _ in unknown_words(read, case)
        ]
        layout = self.encoding.layout(self.vocabulary.concepts)
        for (place, word), share in zip(layout, self.scorecard.means, strict=True):
            concept = wordings[place].concept
            if not share and word and word == _name(concept, wordings[place].words[0]):
                notes.append(f"No training case had {concept.name} {word}, so its weight is a guess.")
        if self.sight:
            notes += _gaps(self.criteria(case), self.sight.annotation.means)
        return notes


def prediction(scores: Matrix, positive: int, embedding: Matrix) -> Prediction:
    shares = softmax(scores, axis=1)
    return Prediction(shares, most_likely(shares, positive), embedding.astype(np.float32))


def _name(concept: Concept, word: int) -> str | None:
    return None if word == UNKNOWN else concept.word(word)


def _gaps(criteria: Sequence[Criterion], means: Matrix) -> list[str]:
    """What the annotators learned from but could not see in this case."""
    starts = np.cumsum([0, *(criterion.descriptor.length for criterion in criteria)])
    lacking = [
        criterion
        for criterion, start in zip(criteria, starts, strict=False)
        if np.isnan(criterion.values).all() and not np.isnan(means[start])
    ]
    absent = {criterion.modality for criterion in lacking if criterion.descriptor.symbol}
    notes = [
        f"The case has no {modality} image, so its words rest on the rest." for modality in sorted(absent)
    ]
    names = {criterion.descriptor.name for criterion in lacking if criterion.modality not in absent}
    if "size" in names:
        notes.append("The image has no pixel spacing, so the lesion was taken to be of average size.")
    if "posterior features" in names:
        notes.append("The image ends at the lesion, so nothing behind it could be seen.")
    return notes
