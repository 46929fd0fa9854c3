"""Choosing runs and data sets, and filters that live in the address."""

import re
from collections.abc import Mapping, Sequence

import streamlit as st

from pellucid.client import Client
from pellucid.errors import InputError
from pellucid.methods import settings_class
from pellucid.store.datasets import Dataset
from pellucid.store.runs import RunSummary

_OFFERED_RUNS = 40
TYPE_A_NUMBER = "The newest runs are listed. For an older one, type its number."


def method_title(method: str) -> str:
    return settings_class(method).TITLE


def run_options(client: Client, wanted: Sequence[int | None], kind: str | None = "train") -> list[str]:
    """The wanted runs first, then the newest. Give the widget a key, or a new run would reset it."""
    summaries = [client.run(run).summary for run in wanted if run is not None]
    return list(dict.fromkeys(map(_describe, summaries + client.runs(limit=_OFFERED_RUNS, kind=kind))))


def _describe(run: RunSummary) -> str:
    evaluation = ", evaluated" if run.kind == "evaluate" else ""
    return f"Run {run.id}: {method_title(run.method)}{evaluation} on {run.dataset_name}"


def chosen_run(choice: str) -> int:
    """`choice` is one of the options, or a number that the user typed."""
    if found := re.fullmatch(r"(?:run)? *([0-9]{1,9})(:.*)?", choice.strip(), re.IGNORECASE):
        return int(found[1])
    raise InputError(f"There is no run {choice!r}. Choose one from the list, or type its number.")


def pick_dataset(datasets: Sequence[Dataset], wanted: int | None = None) -> Dataset:
    by_name = {dataset.name: dataset for dataset in datasets}
    place = next((place for place, dataset in enumerate(datasets) if dataset.id == wanted), 0)
    # With a key, the choice holds when a colleague's import lengthens the list.
    return by_name[st.selectbox("Data set", list(by_name), place, key=f"data set {wanted}")]


def _write_filter(parameter: str, key: str) -> None:
    st.query_params.pop("skip", None)
    if value := st.session_state[key]:
        st.query_params[parameter] = value
    else:
        st.query_params.pop(parameter, None)


def select_filter(label: str, parameter: str, titles: Mapping[str, str]) -> str | None:
    """One of the keys of `titles`, or None for all."""
    current, key = st.query_params.get(parameter), f"filter {parameter}"
    st.session_state[key] = current if current in titles else None
    return st.selectbox(
        label,
        list(titles),
        None,
        titles.__getitem__,
        key,
        placeholder=label,
        label_visibility="collapsed",
        on_change=_write_filter,
        args=(parameter, key),
    )


def search_filter(label: str) -> str:
    key = "filter search"
    st.session_state[key] = st.query_params.get("search", "")
    return st.text_input(
        label,
        key=key,
        placeholder=label,
        label_visibility="collapsed",
        icon=":material/search:",
        width=360,
        on_change=_write_filter,
        args=("search", key),
    )
