"""The CNN method."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from pellucid.cases import CaseSet
from pellucid.documents import Document
from pellucid.methods.cnn import findings
from pellucid.methods.cnn.evidence import Curves
from pellucid.methods.cnn.fitting import Fitting, feeds
from pellucid.methods.cnn.model import CnnModel, Training
from pellucid.methods.cnn.settings import Settings
from pellucid.methods.imaging.encoder import Encoder, left_out
from pellucid.methods.protocol import Fitted, Parts, Task, Workspace
from pellucid.progress import Progress


class Method:
    def __init__(self, settings: Settings, workspace: Workspace) -> None:
        self.settings = settings
        self.workspace = workspace

    def left_out(self, cases: CaseSet) -> Mapping[str, str]:
        return left_out(self.settings, cases)

    def prepare(self, cases: CaseSet, parent: Parts | None, progress: Progress) -> None:
        """Augmented copies are made of every case here, but a model reads only its training cases'."""
        settings, encoder = self.settings, self._encoder(parent)
        if settings.training == "frozen":
            encoder.prepare(cases, progress.part(0, 0.4), settings.test_views)
        phases = feeds(settings, encoder, cases, parent is not None)
        for index, feed in enumerate(phases):
            feed.prepare(progress.part(0.4, 1).part(index / len(phases), (index + 1) / len(phases)))

    def fit(self, task: Task) -> CnnModel:
        start = self._encoder(task.parent)
        fitting = Fitting(self.settings, start, task)
        fitting.run()
        curves = [
            Curves(
                model=task.name,
                phase=phase,
                training=past.training,
                validation=past.validation,
                kept=past.kept,
            )
            for phase, past in fitting.histories.items()
        ]
        probe = self._probe if task.parent is None else start.at_last_layer()
        training = Training(task.cases, fitting.lessons.validates, probe, curves)
        scales = start.framing.scales(task.cases)
        return CnnModel(
            fitting.encoder, fitting.head, task.classes, self.settings.test_views, scales, training
        )

    def load(self, parts: Parts) -> CnnModel:
        return CnnModel.load(parts, self.workspace)

    def summarise(self, folds: Sequence[Fitted], final: Fitted, progress: Progress) -> Document:
        return findings.summarise(folds, final, progress)

    def _encoder(self, parent: Parts | None) -> Encoder:
        return self._published if parent is None else Encoder.create(self.settings, self.workspace, parent)

    @cached_property
    def _published(self) -> Encoder:
        return Encoder.create(self.settings, self.workspace)

    @cached_property
    def _probe(self) -> Encoder:
        return self._published.at_last_layer()
