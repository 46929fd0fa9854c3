"""The `semantic` method: annotate lesions with words, and diagnose from the words."""

from collections.abc import Mapping, Sequence

import numpy as np

from pellucid.cases import CaseSet
from pellucid.documents import Document
from pellucid.errors import InputError
from pellucid.fca import Lattice
from pellucid.fca.context import Context
from pellucid.fca.decision_fitting import fit_decider
from pellucid.methods.lattice_views.display import lattice_document
from pellucid.methods.lesion_inputs.reader import LesionReader, modalities_of
from pellucid.methods.protocol import Fitted, Parts, Rows, Task, Validation, Workspace
from pellucid.methods.semantic.annotation import teach
from pellucid.methods.semantic.model import Model, Sight, prediction
from pellucid.methods.semantic.records import UNKNOWN, read_entries, unknown_words
from pellucid.methods.semantic.scorecard import Scorecard
from pellucid.methods.semantic.settings import Settings
from pellucid.methods.semantic.summarising import summarise
from pellucid.methods.semantic.wording import Encoding, Wording, word_rows, word_scaling
from pellucid.progress import Progress
from pellucid.results import FINAL

_LOGGED = 20
_RAREST_CONCEPT = 0.005  # share of the cases, below which the lattice of a large table is not drawn out


class Method:
    def __init__(self, settings: Settings, workspace: Workspace) -> None:
        self._settings = settings
        self._vocabulary = settings.chosen_vocabulary()
        self._encoding = Encoding(settings.confidence, numbers=settings.concepts == "all")
        self._reader = LesionReader(settings, workspace)

    def left_out(self, cases: CaseSet) -> Mapping[str, str]:
        judge = self._reader if self._settings.words == "annotator" else self._settings
        return judge.left_out(cases)

    def prepare(self, cases: CaseSet, parent: Parts | None, progress: Progress) -> None:
        for column, entry, count in unknown_words(self._vocabulary, cases)[:_LOGGED]:
            progress.log(f"The vocabulary does not know {entry!r} in the column {column} ({count} times).")
        if self._settings.words == "annotator":
            self._reader.prepare(cases, progress)

    def fit(self, task: Task) -> Model:
        sight, annotated = None, dict[str, np.ndarray]()
        if self._settings.words == "annotator":
            modalities = modalities_of(task.cases)
            taught = teach(self._settings, task, self._reader.criteria(task.cases, modalities))
            sight, annotated = (
                Sight(taught.annotation, modalities, taught.selection),
                dict(taught.confidences),
            )
        heard, lessons = self._training_words(task, annotated, sight)
        scorecard = self._scorecard(task, lessons, np.arange(len(task.labels)))
        return Model(
            self._reader,
            self._vocabulary.only({wording.concept.name for wording in heard}),
            self._encoding,
            scorecard,
            task.positive,
            self._reader.drawn_share(task.cases),
            sight,
            lattice=None if task.rehearsal else _lattice(task, heard),
            # A selection saw every training label, so only a refit gives scores fit to calibrate on.
            validation=None
            if task.rehearsal or self._settings.selects
            else self._validate(task, heard, lessons),
            final=task.name == FINAL,
        )

    def load(self, parts: Parts) -> Model:
        return Model.load(self._reader, parts)

    def summarise(self, folds: Sequence[Fitted], final: Fitted, progress: Progress) -> Document:
        return summarise(self._settings, folds, final, progress)

    def _training_words(
        self, task: Task, annotated: Mapping[str, np.ndarray], sight: Sight | None
    ) -> tuple[list[Wording], list[Wording]]:
        """The words as they will come for new cases, and those that the diagnosis learns from.

        It learns from readers' words where it can. A weight then says what the word itself means, and not
        what an annotator's doubt about it means, so that a corrected word moves the diagnosis as it should.
        """
        heard, lessons = [], []
        for concept in self._vocabulary.concepts:
            entries = read_entries(self._vocabulary, concept, task.cases)
            if sight and concept.name in annotated:
                heard.append(Wording.annotated(concept, annotated[concept.name]))
                own = concept.name in sight.annotation.stand_ins or not self._settings.confidence
                lessons.append(heard[-1] if own else heard[-1].overruled(entries))
            elif (sight is None or concept.source == "record") and (entries.words != UNKNOWN).any():
                heard.append(Wording.stated(concept, entries))
                lessons.append(heard[-1])
        if not heard:
            unknown = [
                f"{entry!r} in {name}" for name, entry, _ in unknown_words(self._vocabulary, task.cases)
            ]
            raise InputError(
                f"No training case has a word that the vocabulary knows. It does not know: "
                f"{', '.join(unknown[:5]) or 'the columns are empty'}. Add them in a `vocabulary` file."
            )
        return heard, lessons

    def _scorecard(self, task: Task, lessons: Sequence[Wording], rows: Rows) -> Scorecard:
        concepts = [wording.concept for wording in lessons]
        layout = self._encoding.layout(concepts)
        ladders = [
            [column for column, (owner, _) in enumerate(layout) if owner == place]
            for place, concept in enumerate(concepts)
            if concept.ordered
        ]
        return Scorecard.fit(
            self._encoding.inputs(lessons)[rows],
            np.array([word is None for _, word in layout]),
            task.labels[rows],
            len(task.classes),
            self._settings.classifier,
            ladders,
        )

    def _validate(
        self, task: Task, heard: Sequence[Wording], lessons: Sequence[Wording]
    ) -> Validation | None:
        """The annotators' words are cross-fitted on the same splits, so only the scorecard needs a refit."""
        if not task.inner:
            return None
        inputs = self._encoding.inputs(heard)
        scores = [self._scorecard(task, lessons, train).scores(inputs[held]) for train, held in task.inner]
        rows = np.concatenate([held for _, held in task.inner])
        return Validation(rows, prediction(np.vstack(scores), task.positive, np.nan_to_num(inputs[rows])))


def _lattice(task: Task, wordings: Sequence[Wording]) -> Document:
    scaling = word_scaling(wordings)
    context = Context.of(word_rows(scaling, wordings), attributes=scaling.names)
    lattice = Lattice.from_context(context, min_support=int(_RAREST_CONCEPT * len(task.labels)))
    decider = fit_decider(lattice, task.labels, len(task.classes), task.groups, positive=task.positive)
    return lattice_document(decider, task, scaling)
