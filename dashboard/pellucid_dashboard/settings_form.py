"""A form for any method, made from its settings class."""

from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import streamlit as st
from pydantic.fields import FieldInfo

from pellucid.methods.settings import RunSettings

Given = dict[str, Any]
"""Only what the user changed, so that a preset can fill in the rest."""

_EVALUATION = tuple(name for name in RunSettings.model_fields if name != "preset")


def baseline(settings: type[RunSettings], given: Mapping[str, Any]) -> dict[str, Any]:
    """What each setting is while the user leaves it alone."""
    defaults = {
        name: field.get_default(call_default_factory=True) for name, field in settings.model_fields.items()
    }
    return defaults | (settings.paper_values(given) if given.get("preset") == "paper" else {})


def changes(settings: RunSettings) -> Given:
    """What a user would have to give to get these settings."""
    values = settings.model_dump()
    usual = baseline(type(settings), values)
    return {name: value for name, value in values.items() if value != usual[name]}


def settings_form(
    settings: type[RunSettings], given: Given, key: str, suggestions: Mapping[str, list[str]]
) -> None:
    """Edits `given`. `suggestions` are values to offer for text settings, by name."""
    usual = baseline(settings, given)

    def fields(names: list[str] | tuple[str, ...]) -> None:
        with st.grid(4, vertical_alignment="bottom"):
            for name in names:
                field = settings.model_fields[name]
                _field(name, field, given, usual[name], key, suggestions.get(name) or field.examples)

    fields(settings.BASIC)
    more = [name for name in settings.model_fields if name not in (*settings.BASIC, *_EVALUATION)]
    groups = {
        "More settings": more,
        "How it is evaluated": [n for n in _EVALUATION if n not in settings.BASIC],
    }
    for title, names in groups.items():
        if names and (group := st.expander(title, key=title, on_change="rerun")).open:
            with group:
                fields(names)


def label_of(name: str, field: FieldInfo) -> str:
    return field.title or name.replace("_", " ").capitalize()


def _field(
    name: str, field: FieldInfo, given: Given, usual: Any, form: str, examples: list[Any] | None
) -> None:
    # A new key when the preset changes the usual value, so that the widget shows it.
    key, value = f"{form} {name} {usual}", given.get(name, usual)
    is_union = get_origin(field.annotation) in (Union, UnionType)
    kinds = get_args(field.annotation) if is_union else (field.annotation,)
    kind, optional = kinds[0], NoneType in kinds

    def keep() -> None:
        typed = st.session_state[key]
        typed = None if typed == "" else typed
        if typed == usual or (typed is None and not optional):
            given.pop(name, None)
        else:
            given[name] = typed

    label, about = label_of(name, field), f"{field.description}\n\nIn reports and commands: `{name}`"
    common: dict[str, Any] = {"key": key, "help": about, "on_change": keep}
    if len(set(kinds) - {NoneType}) > 1:
        kind = str
    if get_origin(kind) is Literal or examples or (kind is bool and optional):
        is_free = bool(examples) and get_origin(kind) is not Literal
        offered = examples if is_free else get_args(kind) or (True, False)
        options = list(dict.fromkeys([*([None] if optional else []), *(offered or ()), value]))
        st.selectbox(label, options, options.index(value), _option, accept_new_options=is_free, **common)
    elif kind is bool:
        st.toggle(label, value, **common)
    elif kind in (int, float):
        # Without a value of its own, a number can be cleared again.
        st.session_state.setdefault(key, value if value is None else kind(value))
        step, pattern = (1, "%d") if kind is int else (0.01 if (usual or 1) > 0.01 else usual, "%g")
        st.number_input(label, value=None, step=step, format=pattern, placeholder="automatic", **common)
    elif isinstance(value, str) and "\n" in value:
        st.text_area(label, value, **common)
    else:
        text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value or "")
        st.text_input(label, text, placeholder="automatic", **common)


def _option(value: object) -> str:
    return "automatic" if value is None else str(value)
