"""The frame of a page: its title, tabs, links and paging."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import Literal, TypeVar

import streamlit as st

from pellucid.reports.elements import Phrase
from pellucid_dashboard.addresses import address, here, optional_number
from pellucid_dashboard.blocks import sentences
from pellucid_dashboard.markup import templates

Item = TypeVar("Item")
Tabs = Mapping[str, Callable[[], object]]
PAGE_SIZE = 24


@dataclass(frozen=True)
class Action:
    title: str
    href: str
    detail: str = ""
    primary: bool = False
    new_tab: bool = False


def part(macro: str, *arguments: object) -> None:
    st.html(str(getattr(templates.get_template("layout.html").module, macro)(*arguments)))


def title(text: str, *details: str, actions: Sequence[Action] = ()) -> None:
    part("title", text, [detail for detail in details if detail], actions)


def links(*actions: Action) -> None:
    if actions:
        part("actions", actions)


def choose(
    titles: Sequence[str],
    parameter: str,
    keep: Sequence[str],
    look: Literal["tabs", "pills"],
    usual: str = "",
) -> str:
    """A row of links that set one parameter of the address, and drop all others but `keep`."""
    current = st.query_params.get(parameter, "")
    current = current if current in titles else usual or titles[0]
    kept = {name: st.query_params.get(name) for name in keep}
    page = st.session_state["page"]
    part(
        "choices",
        [Phrase(each, href=address(page, **kept, **{parameter: each})) for each in titles],
        current,
        look,
    )
    return current


def tabs(contents: Tabs) -> None:
    """Only the open tab is drawn."""
    with sentences():
        contents[choose(list(contents), "tab", ["id"], "tabs")]()


def subtabs(contents: Tabs) -> None:
    if contents:
        titles = list(contents)
        with sentences():
            contents[choose(titles, "view", ["id", "tab"], "pills") if len(titles) > 1 else titles[0]]()


def offset() -> int:
    return optional_number("skip") or 0


def pager(has_more: bool) -> None:
    skip = offset()
    before = [Action("← Previous", here(skip=max(skip - PAGE_SIZE, 0) or None))] if skip else []
    links(*before, *([Action("Next →", here(skip=skip + PAGE_SIZE))] if has_more else []))


def read_page(read: Callable[..., Sequence[Item]]) -> tuple[Sequence[Item], bool]:
    """The rows that the address asks for, and whether more follow. Counting them all would be slow."""
    rows = read(offset=offset(), limit=PAGE_SIZE + 1)
    return rows[:PAGE_SIZE], len(rows) > PAGE_SIZE


def when(seconds: float, pattern: str = "%d %b %Y, %H:%M") -> str:
    """In the browser's time zone."""
    zone = timezone(-timedelta(minutes=st.context.timezone_offset or 0))
    return datetime.fromtimestamp(seconds, UTC).astimezone(zone).strftime(pattern).replace(" ", "\xa0")
