"""Drawing blocks on a page. Neighbouring blocks go out as one piece of HTML, which is quick to redraw."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Literal

import streamlit as st

from pellucid.errors import PellucidError
from pellucid.plots.blocks import Chart
from pellucid.reports.elements import Element, Problem, Row
from pellucid.reports.markup import elements_html

Piece = str | Chart | list[list["Piece"]]
"""HTML, a chart, or columns that hold charts."""

CHART_CONFIG = {"displaylogo": False, "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"]}
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds emoji, icons, arrows and addresses after Markdown's escapes are gone.
_STILL_READ = re.compile(r"(?<=:)(?=\S)|(?<=@)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def literal(text: str) -> str:
    """Users' text for where Streamlit reads Markdown: labels, help, captions, toasts, radio buttons, pills.

    The options of a selectbox or multiselect are plain text already.
    """
    return _PUNCTUATION.sub(r"\\\g<0>", _STILL_READ.sub(_WORD_JOINER, " ".join(text.split())))


def draw(blocks: Iterable[Element], key: str = "") -> None:
    """`key` tells apart the charts of different calls on one page."""
    draw_pieces(prepare(blocks), key)


def show(*blocks: Element) -> None:
    draw(blocks)


def prepare(blocks: Iterable[Element]) -> list[Piece]:
    """The costly half of drawing, which may be kept."""
    pieces: list[Piece] = []
    for has_charts, group in groupby(blocks, _has_charts):
        if not has_charts:
            pieces.append(str(elements_html(group)))
            continue
        for block in group:
            if isinstance(block, Row):
                pieces.append([prepare(column) for column in block.columns])
            elif isinstance(block, Chart):
                pieces.append(block)
    return pieces


def draw_pieces(pieces: Sequence[Piece], key: str) -> None:
    for place, piece in enumerate(pieces):
        if isinstance(piece, str):
            st.html(piece)
        elif isinstance(piece, Chart):
            width: int | Literal["stretch"] = piece.figure.layout.width or "stretch"
            st.plotly_chart(piece.figure, width=width, key=f"{key} {place}", theme=None, config=CHART_CONFIG)
        else:
            for across, column in enumerate(st.columns(len(piece), gap="medium")):
                with column:
                    draw_pieces(piece[across], f"{key} {place} {across}")


def _has_charts(block: Element) -> bool:
    if isinstance(block, Row):
        return any(_has_charts(inner) for column in block.columns for inner in column)
    return isinstance(block, Chart)


@contextmanager
def sentences() -> Iterator[None]:
    """Show an error of ours where it happens, and go on with the rest of the page."""
    try:
        yield
    except PellucidError as error:
        show_failure(error)


def show_failure(error: Exception) -> bool:
    unexpected = "This part of the page could not be drawn. The server's log has the cause."
    show(Problem(str(error) if isinstance(error, PellucidError) else unexpected))
    return True
