"""Training one model: a new head on frozen features, then the layers that the settings free."""

from dataclasses import replace

import numpy as np
import torch
from torch import nn

from pellucid.cases import CaseSet
from pellucid.documents import Document
from pellucid.methods.cnn.evidence import Phase
from pellucid.methods.cnn.feeds import CachedFeed, Level
from pellucid.methods.cnn.settings import Settings
from pellucid.methods.imaging.encoder import Encoder
from pellucid.methods.protocol import Task
from pellucid.progress import Progress
from pellucid.results import model_title
from pellucid.vision.augmentation import Augmentation
from pellucid.vision.heads import Head
from pellucid.vision.inference import computing, training_dtype
from pellucid.vision.lessons import Lessons
from pellucid.vision.tail import Tail
from pellucid.vision.training import History, Schedule, Trainer, learned_tensors
from pellucid.vision.zoo import STANDARD_CNN

_HEAD_RATE, _TUNING_RATE, _SCRATCH_RATE = 1e-3, 1e-4, 1e-3


def from_scratch(settings: Settings, has_parent: bool) -> bool:
    untrained = settings.weights == "random" or (settings.backbone, settings.weights) == (
        STANDARD_CNN,
        "pretrained",
    )
    return untrained and settings.training == "full" and not has_parent


def feeds(settings: Settings, encoder: Encoder, cases: CaseSet, has_parent: bool) -> list[CachedFeed]:
    """What each phase of training reads, in order."""
    levels: list[Level] = []
    if settings.training == "frozen" or (settings.head_epochs and not from_scratch(settings, has_parent)):
        levels.append("pooled")
    if settings.training != "frozen":
        levels.append("trunk" if settings.training == "last_block" else "tiles")
    augmentation = _augmentation(settings)
    return [
        CachedFeed(encoder, cases, level, augmentation, settings.cached_views, settings.seed)
        for level in levels
    ]


class Fitting:
    """A frozen network gets one head for each inner split, so that every patient both teaches and validates.

    Training layers that many times would cost too much, so then the first split alone is used.
    """

    def __init__(self, settings: Settings, encoder: Encoder, task: Task) -> None:
        self.settings, self.encoder, self.task = settings, encoder, task
        self.device = encoder.workspace.device
        splits = task.inner if settings.training == "frozen" else task.inner[:1]
        self.lessons = Lessons.from_splits(task.labels, splits, settings.balance)
        self.histories: dict[Phase, History] = {}
        architecture = encoder.weights.architecture
        positions = (
            int(np.prod(architecture.grid)) if settings.backbone == architecture.model == STANDARD_CNN else 0
        )
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(task.seed)
            self.head = Head(
                architecture.channels, len(task.classes), self.lessons.learns.shape[1], positions
            )

    def run(self) -> None:
        """Afterwards `encoder` and `head` are the trained ones."""
        phases = feeds(self.settings, self.encoder, self.task.cases, self.task.parent is not None)
        bounds = [0, 1] if len(phases) == 1 else [0, 0.1, 1]
        with computing(self.device):
            self.head.to(self.device)
            for index, feed in enumerate(phases):
                progress = self.task.progress.part(bounds[index], bounds[index + 1])
                feed.prepare(progress.part(0, 0.2))
                train = self._train_head if feed.level == "pooled" else self._train_layers
                train(feed, progress.part(0.2, 1))
        self.head.cpu().requires_grad_(False)

    def _train_head(self, feed: CachedFeed, progress: Progress) -> None:
        settings, rows = self.settings, np.flatnonzero(self.lessons.learns.any(axis=1)).tolist()
        total, squares = np.zeros((2, 1, len(self.head.centre)))
        for vector in feed.read((row, view) for row in rows for view in range(feed.views)):
            total += vector
            squares += np.square(vector, dtype=float)
        centre, mean_square = (torch.tensor(each[0] / (len(rows) * feed.views)) for each in (total, squares))
        self.head.standardise_by(centre, (mean_square - centre**2).clamp_min(0).sqrt())
        for weight in self.head.output.parameters():
            nn.init.zeros_(weight)
        alone = settings.training == "frozen"
        schedule = self._schedule(settings.epochs if alone else settings.head_epochs, _HEAD_RATE)
        if not alone:
            schedule = replace(schedule, learning_rate=_HEAD_RATE)
        self._train("head", Trainer(None, self.head, feed, self.lessons, schedule, self.task.seed), progress)

    def _train_layers(self, feed: CachedFeed, progress: Progress) -> None:
        settings, scratch = self.settings, from_scratch(self.settings, self.task.parent is not None)
        backbone = self.encoder.weights.build()
        backbone.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        body = Tail(backbone) if feed.level == "trunk" else backbone.requires_grad_()
        schedule = self._schedule(settings.epochs, _SCRATCH_RATE if scratch else _TUNING_RATE)
        # A head trained first relies on the norms' statistics. Without one, free norms steady large steps.
        norms = settings.training == "full" and "head" not in self.histories
        trainer = Trainer(
            body,
            self.head,
            feed,
            self.lessons,
            replace(schedule, learn_norms=norms),
            self.task.seed + 1,
            training_dtype(body, self.device, settings.precision),
            _augmentation(settings),
        )
        self._train("layers", trainer, progress)
        if trainer.history.kept:
            changed = {name: t.cpu().numpy() for name, t in learned_tensors(backbone.model, norms).items()}
            self.encoder = self.encoder.with_weights(self.encoder.weights.tuned(changed))

    def _schedule(self, epochs: int, usual_rate: float) -> Schedule:
        settings = self.settings
        rate = settings.learning_rate or usual_rate
        return Schedule(
            epochs, rate, settings.batch_size, settings.patience, settings.head_penalty, settings.anneal
        )

    def _train(self, phase: Phase, trainer: Trainer, progress: Progress) -> None:
        checkpoints, name = self.encoder.workspace.checkpoints, f"{self.task.name}-{phase}"
        if checkpoints is not None and (saved := checkpoints.load(name)):
            trainer.resume(Document.from_bytes(saved))
            progress.log(f"Resuming {name} after epoch {len(trainer.history.training)}")
            for epoch in range(len(trainer.history.training)):
                self._plot(trainer.history, epoch + 1)
        for history in trainer.epochs():
            if checkpoints is not None:
                checkpoints.save(name, trainer.checkpoint().to_bytes())
            done, most = len(history.training), trainer.schedule.epochs
            self._plot(history, done)
            progress.update(done / most, f"Training the {phase}: epoch {done} of at most {most}")
        self.histories[phase] = trainer.history

    def _plot(self, history: History, epoch: int) -> None:
        name, progress = model_title(self.task.name), self.task.progress
        step = epoch + sum(len(earlier.training) for earlier in self.histories.values())
        progress.plot(f"{name}: training", step, history.training[epoch - 1])
        if history.validation:
            progress.plot(f"{name}: validation", step, history.validation[epoch])


def _augmentation(settings: Settings) -> Augmentation:
    return Augmentation(
        settings.flip,
        float(settings.rotation),
        settings.zoom,
        settings.brightness,
        float(settings.stain_jitter),
    )
