"""What is kept between clicks, for all users.

A run never changes, but its cases can be deleted and its attributes renamed, by any process. So what is
kept of it is filed under a stamp of those, which is read afresh at each click.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import streamlit as st

from pellucid.client import Client
from pellucid.reports.elements import Element
from pellucid.store.datasets import Dataset
from pellucid.store.reading import Run
from pellucid.store.runs import RunSummary
from pellucid_dashboard.blocks import draw_pieces, prepare

Subject = TypeVar("Subject")
Value = TypeVar("Value")
_MOST_VALUES = 100


@dataclass(frozen=True)
class Shelf(Generic[Subject]):
    """A run or a data set, and what has been worked out from it."""

    subject: Subject
    stamp: Hashable
    values: dict[Hashable, Any] = field(default_factory=dict)

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        value = self.values.get(key)
        if value is None:
            if len(self.values) >= _MOST_VALUES:
                self.values.clear()
            value = self.values[key] = make()
        return value

    def draw(self, key: Hashable, blocks: Callable[[], Iterable[Element]]) -> None:
        draw_pieces(self.get(key, lambda: prepare(blocks())), str(key))


@st.cache_resource(ttl=900, max_entries=24, show_spinner=False)
def _slot(name: str) -> list[Shelf[Any]]:
    return []


def _shelf(name: str, subject: Subject, stamp: Hashable) -> Shelf[Subject]:
    slot = _slot(name)
    for shelf in slot:
        if shelf.stamp == stamp:
            return shelf
    slot[:] = [fresh := Shelf(subject, stamp)]
    return fresh


def run_shelf(client: Client, run_id: int) -> tuple[Shelf[Run], RunSummary]:
    """The kept run, and its summary as it is now, with the latest tags and note."""
    run = client.run(run_id)
    sources = {run.summary.dataset_id, run.trained.summary.dataset_id} - {None}
    hashes = frozenset((source, client.dataset(source or 0).content_hash) for source in sources)
    return _shelf(f"run {run_id}", run, (run.summary.created, hashes, tuple(run.names.items()))), run.summary


def dataset_shelf(dataset: Dataset) -> Shelf[Dataset]:
    return _shelf(f"data set {dataset.id}", dataset, (dataset.created, dataset.content_hash))


def forget_all() -> None:
    """After a deletion, so that its pixels leave memory too."""
    _slot.clear()
