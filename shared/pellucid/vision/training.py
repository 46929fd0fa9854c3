"""One phase of training, with early stopping. It can stop after any epoch and resume exactly.

Each epoch's randomness comes from the seed and the epoch's number, so a checkpoint holds no generator.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pellucid.documents import Document
from pellucid.errors import InputError
from pellucid.vision.augmentation import DRAWS, Augmentation
from pellucid.vision.heads import Head
from pellucid.vision.inference import as_images, computing
from pellucid.vision.lessons import Feed, Lessons

_TILES_PER_CASE = 8  # a step sees this many of a large image's tiles, drawn anew each time
_CPU_TILES = 8  # a CPU takes a batch in parts, which is faster and needs less memory


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    batch_size: int
    patience: int  # epochs without a lower validation loss before stopping; 0 never stops early
    head_penalty: float = 0.0  # on the squared weights of each member
    anneal: bool = True  # lower the rate along a cosine
    learn_norms: bool = False  # batch norms follow the batches


@dataclass
class History:
    training: list[float] = field(default_factory=list)  # loss by epoch
    validation: list[float] = field(default_factory=list)  # the same, after the loss before any training
    kept: int = 0  # the number of epochs behind the weights that were kept
    finished: bool = False


class Trainer:
    """Trains `head` and whatever in `body` requires a gradient. With no body, the feed gives pooled vectors.

    Where the feed gives pixels, `augmentation` is drawn afresh for every step.
    """

    def __init__(
        self,
        body: nn.Module | None,
        head: Head,
        feed: Feed,
        lessons: Lessons,
        schedule: Schedule,
        seed: int,
        dtype: torch.dtype = torch.float32,
        augmentation: Augmentation | None = None,
    ) -> None:
        self.body, self.head, self.feed, self.lessons = body, head, feed, lessons
        self.schedule, self.seed, self.dtype, self.augmentation = schedule, seed, dtype, augmentation
        self.device = str(head.centre.device)
        self.history = History()
        self._network = nn.ModuleDict({"head": head, "body": body or nn.Identity()}).eval()
        self._weights = [weight for weight in self._network.parameters() if weight.requires_grad]
        self._optimiser = torch.optim.Adam(self._weights, schedule.learning_rate, fused=True)
        self._scaler = torch.amp.GradScaler("cuda", enabled=dtype == torch.float16)
        self._labels = torch.as_tensor(lessons.labels, device=self.device)
        self._best: dict[str, Tensor] = {}
        whole_batches = body is None or self.device != "cpu" or (schedule.learn_norms and _has_norms(body))
        self._tiles_at_once = schedule.batch_size if whole_batches else _CPU_TILES

    def epochs(self) -> Iterator[History]:
        """Train, pausing after each epoch. By the last pause, the best weights are in place."""
        history, schedule = self.history, self.schedule
        while not history.finished:
            with computing(self.device):
                if not history.training:
                    self._validate()
                history.training.append(self._learn(len(history.training)))
                self._validate()
            done = len(history.training)
            history.finished = done == schedule.epochs or 0 < schedule.patience <= done - history.kept
            if history.finished:
                self._network.load_state_dict(self._best, strict=False)
            yield history

    def checkpoint(self) -> Document:
        tensors = {f"now/{name}": tensor for name, tensor in self._learned().items()}
        if not self.history.finished:
            tensors |= {f"best/{name}": tensor for name, tensor in self._best.items()}
            for index, moments in self._optimiser.state_dict()["state"].items():
                tensors |= {f"{index}/{name}": tensor for name, tensor in moments.items()}
        data = {"history": vars(self.history), "scaler": self._scaler.state_dict()}
        return Document(data, {name: tensor.cpu().numpy() for name, tensor in tensors.items()})

    def resume(self, checkpoint: Document) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        for path, array in checkpoint.arrays.items():
            group, _, name = path.partition("/")
            groups.setdefault(group, {})[name] = torch.tensor(array)
        self.history = History(**checkpoint.data["history"])
        self._network.load_state_dict(groups.pop("now"), strict=False)
        self._best = groups.pop("best", {})
        for index, moments in groups.items():
            weight = self._weights[int(index)]
            # The fused optimiser walks memory, so each moment must be laid out as its weight is.
            self._optimiser.state[weight] = {
                name: moment.to(self.device) if name == "step" else torch.empty_like(weight).copy_(moment)
                for name, moment in moments.items()
            }
        if checkpoint.data["scaler"]:
            self._scaler.load_state_dict(checkpoint.data["scaler"])

    def _learn(self, epoch: int) -> float:
        schedule, rng = self.schedule, np.random.default_rng([self.seed, epoch])
        order = self.lessons.order(rng)
        weights = torch.as_tensor(self.lessons.learning_weights(), device=self.device)
        stacks = self.feed.read((row, (row + epoch) % self.feed.views) for row in order.tolist())
        batches = np.array_split(order, -(-len(order) // schedule.batch_size))
        total = torch.zeros((), device=self.device)
        self.head.train()
        self._network["body"].train(schedule.learn_norms)
        with torch.random.fork_rng([] if self.device == "cpu" else [self.device]):
            torch.manual_seed(int(rng.integers(2**31)))
            for step, batch in enumerate(batches):
                self._set_rate((epoch + step / len(batches)) / schedule.epochs)
                sampled = (_some_tiles(stack, rng) for stack in islice(stacks, len(batch)))
                for rows, part in self._parts(batch, sampled):
                    loss = self._loss(rows, part, weights, rng)
                    self._scaler.scale(loss / len(batch)).backward()
                    total += loss.detach()
                self._step()
        self._network.eval()
        if not total.isfinite():
            raise InputError(f"Training diverged in epoch {epoch + 1}. Lower learning_rate.")
        return float(total) / len(order)

    def _set_rate(self, elapsed: float) -> None:
        share = (1 + np.cos(np.pi * elapsed)) / 2 if self.schedule.anneal else 1
        self._optimiser.param_groups[0]["lr"] = float(self.schedule.learning_rate * share)

    def _step(self) -> None:
        if self.schedule.head_penalty:
            members = self.lessons.learns.shape[1]
            penalty = self.schedule.head_penalty / members * self.head.output.weight.square().sum()
            self._scaler.scale(penalty).backward()
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()

    @torch.no_grad()
    def _validate(self) -> None:
        history, rows = self.history, np.flatnonzero(self.lessons.validates.any(axis=1))
        if len(rows):
            weights = torch.as_tensor(self.lessons.validation_weights(), device=self.device)
            parts = self._parts(rows, self.feed.read((row, 0) for row in rows.tolist()))
            history.validation.append(float(sum(self._loss(*part, weights) for part in parts)) / len(rows))
        if not (len(rows) and self.schedule.patience):
            history.kept = len(history.training)
        elif history.validation[-1] <= min(history.validation):
            history.kept = len(history.training)
            self._best = {name: tensor.clone() for name, tensor in self._learned().items()}

    def _parts(
        self, rows: NDArray[np.intp], stacks: Iterable[NDArray[Any]]
    ) -> Iterator[tuple[list[int], list[NDArray[Any]]]]:
        """Whole cases, about as many tiles at a time as the device should hold."""
        start, tiles, part = 0, 0, []
        for end, stack in enumerate(stacks, 1):
            part.append(stack)
            tiles += len(stack)
            if tiles >= self._tiles_at_once or end == len(rows):
                yield rows[start:end].tolist(), part
                start, tiles, part = end, 0, []

    def _loss(
        self,
        rows: list[int],
        stacks: list[NDArray[Any]],
        weights: Tensor,
        rng: np.random.Generator | None = None,
    ) -> Tensor:
        inputs = np.concatenate(stacks)
        if self.body is None:
            vectors = torch.from_numpy(inputs).to(self.device)
        else:
            pieces = np.array_split(inputs, max(1, len(inputs) // self._tiles_at_once))
            tiles = torch.cat([self._pooled(self.body, piece, rng) for piece in pieces])
            vectors = torch.stack([case.mean(dim=0) for case in tiles.split(list(map(len, stacks)))])
        index = torch.as_tensor(rows, device=self.device)
        logs = self.head(vectors).log_softmax(dim=2)
        return -(logs.take_along_dim(self._labels[index, None, None], dim=2)[..., 0] * weights[index]).sum()

    def _pooled(self, body: nn.Module, inputs: NDArray[Any], rng: np.random.Generator | None) -> Tensor:
        if inputs.dtype == np.uint8:
            tensor = as_images(inputs, self.device)
            if rng and self.augmentation:
                tensor = self.augmentation.apply(tensor, rng.uniform(-1, 1, (len(inputs), DRAWS)))
        else:
            tensor = torch.from_numpy(inputs).to(self.device).float()
        with computing(self.device, self.dtype):
            maps = body(tensor)
        return self.head.pool(maps)

    def _learned(self) -> dict[str, Tensor]:
        return learned_tensors(self._network, self.schedule.learn_norms)


def learned_tensors(network: nn.Module, norms: bool) -> dict[str, Tensor]:
    """The tensors that training changes: trainable weights, and with `norms` the running statistics."""
    trainable = {name for name, weight in network.named_parameters() if weight.requires_grad}
    return {name: tensor for name, tensor in network.state_dict().items() if norms or name in trainable}


def _has_norms(body: nn.Module) -> bool:
    return any(isinstance(module, nn.BatchNorm2d) for module in body.modules())


def _some_tiles(stack: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    return stack if len(stack) <= _TILES_PER_CASE else rng.choice(stack, _TILES_PER_CASE, replace=False)
