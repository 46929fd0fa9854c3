"""Running the paper's comparisons on a run's own folds. Every choice is made on training cases."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from pellucid.choquet.capacity import Floats
from pellucid.choquet.criteria import Criterion
from pellucid.choquet.model import most_likely
from pellucid.choquet.path import Selection
from pellucid.choquet.scaling import Scaling
from pellucid.choquet.sequential import SEARCHES, BayesWrapper
from pellucid.documents import Document
from pellucid.evaluation.intervals import Bootstrap
from pellucid.evaluation.metrics import Scored, share
from pellucid.methods.choquet.comparisons import ALL, CHOQUET, CHOSEN, OWN, SELECTED, Comparison, Contender
from pellucid.methods.choquet.inputs import training_sample
from pellucid.methods.protocol import Fitted, Rows, Task
from pellucid.progress import Progress
from pellucid.results import Estimate

_BAYES = "Gaussian Bayes"


@dataclass(frozen=True)
class FoldInputs:
    """One fold's table, in the order of its task's cases and of its held-out ones."""

    train: Floats
    held_out: Floats
    criteria: Sequence[Criterion]
    selection: Selection
    extra: Mapping[str, tuple[Floats, Floats]] = field(default_factory=dict)
    """More inputs for the four classifiers, such as words, by name: training rows, then held-out rows."""


@dataclass(frozen=True)
class _Calls:
    predicted: Rows
    size: int


_Entries = dict[tuple[str, str], _Calls]
"""By inputs and classifier."""


def compare(
    folds: Sequence[Fitted],
    final: Fitted,
    inputs_of: Callable[[Fitted], FoldInputs],
    progress: Progress,
    keep: int | None = None,
) -> Document:
    """With `keep`, the sequential selectors must end with that many criteria too."""
    selectors, classifiers = [], []
    for done, fold in enumerate(folds):
        progress.update(done / len(folds), f"Comparing with other methods, fold {done + 1} of {len(folds)}")
        inputs = inputs_of(fold)
        selectors.append(_selectors(fold.task, inputs, keep))
        if fold.prediction:
            selectors[-1][OWN, OWN] = _Calls(fold.prediction.predicted, len(inputs.selection.kept))
        classifiers.append(_classifiers(fold.task, inputs))

    group_of = dict(zip((case.key for case in final.task.cases), final.task.groups, strict=True))
    labels = np.concatenate([fold.held_out_labels for fold in folds])
    groups = np.array([group_of[case.key] for fold in folds for case in fold.held_out])
    repeats = np.repeat([fold.repeat for fold in folds], [len(fold.held_out) for fold in folds])
    bootstrap = Bootstrap(Scored(labels, labels, np.empty((len(labels), 0)), groups, repeats))
    return Comparison(
        selectors=_judged(selectors, CHOQUET, labels, bootstrap),
        classifiers=_judged(classifiers, ALL, labels, bootstrap),
    ).to_document()


def _selectors(task: Task, inputs: FoldInputs, keep: int | None) -> _Entries:
    screened = list(inputs.selection.screened)
    wrapper = BayesWrapper(
        training_sample(task, inputs.train), [inputs.criteria[index] for index in screened]
    )
    subsets = {
        CHOQUET: [screened.index(index) for index in inputs.selection.kept],
        **{name: wrapper.choose(name, keep) for name in SEARCHES},
        ALL: list(range(len(screened))),
    }
    return {
        (name, _BAYES): _Calls(
            most_likely(wrapper.probabilities(subset, inputs.held_out), task.positive), len(subset)
        )
        for name, subset in subsets.items()
    }


def _classifiers(task: Task, inputs: FoldInputs) -> _Entries:
    selection = inputs.selection
    tables = {
        name: (inputs.train, inputs.held_out, [inputs.criteria[index] for index in members])
        for name, members in ((ALL, selection.screened), (SELECTED, selection.kept))
    }
    for name, (train, held_out) in inputs.extra.items():
        tables[name] = train, held_out, [Criterion(name, [column]) for column in range(train.shape[1])]

    entries = {}
    for name, (train, held_out, criteria) in tables.items():
        scaled = Scaling.fit(train, criteria)
        rows, new_rows, rates = scaled(train), scaled(held_out), {}
        for title, classifier in _candidates(task).items():
            entries[name, title] = _Calls(_predict(classifier, rows, task.labels, new_rows), len(criteria))
            rates[title] = _inner_rate(classifier, rows, task)
        entries[name, CHOSEN] = entries[name, max(rates, key=rates.__getitem__)]
    return entries


def _candidates(task: Task) -> dict[str, ClassifierMixin]:
    fewest = min((len(train) for train, _ in task.inner), default=len(task.labels))
    return {
        "KNN": KNeighborsClassifier(min(3, fewest)),
        "ANN": MLPClassifier((8,), solver="lbfgs", alpha=1.0, max_iter=100, random_state=task.seed),
        "SVM": SVC(kernel="linear", class_weight="balanced"),
        "Decision tree": DecisionTreeClassifier(
            min_samples_leaf=2, class_weight="balanced", random_state=task.seed
        ),
    }


def _predict(classifier: ClassifierMixin, rows: Floats, labels: Rows, new_rows: Floats) -> Rows:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return clone(classifier).fit(rows, labels).predict(new_rows)


def _inner_rate(classifier: ClassifierMixin, rows: Floats, task: Task) -> float:
    """Balanced accuracy on the inner splits, up to a factor."""
    labels, weights = task.labels, 1 / np.bincount(task.labels)[task.labels]
    return sum(
        float(weights[held] @ (_predict(classifier, rows[train], labels[train], rows[held]) == labels[held]))
        for train, held in task.inner
    )


def _judged(
    folds: Sequence[_Entries], baseline: str, labels: Rows, bootstrap: Bootstrap
) -> tuple[Contender, ...]:
    gathered = defaultdict(list)
    for entries in folds:
        for key, entry in entries.items():
            gathered[key].append(entry)
    predicted = {key: np.concatenate([one.predicted for one in calls]) for key, calls in gathered.items()}
    present = np.unique(labels)
    recalls = {
        key: share(calls[:, None] == present, labels[:, None] == present) for key, calls in predicted.items()
    }

    contenders = []
    for key, calls in gathered.items():
        name, classifier = key
        rival = recalls.get((baseline, classifier)) or recalls[baseline, _BAYES]
        paired = None if name == baseline else bootstrap.difference(recalls[key], rival)
        contenders.append(
            Contender(
                inputs=name,
                classifier=classifier,
                size=float(np.mean([one.size for one in calls])),
                accuracy=float((predicted[key] == labels).mean()),
                balanced_accuracy=recalls[key].value() or 0.0,
                lead=Estimate(**vars(paired[0])) if paired else None,
            )
        )
    return tuple(contenders)
