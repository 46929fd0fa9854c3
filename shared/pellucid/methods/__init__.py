"""Methods by name. Each is one package here, with three modules:

`settings` has `Settings`, `method` has `Method` (see `protocol`), and `view` has the functions of
`viewing.View`. Only `method` may import torch or scikit-learn, and only workers load it.
"""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pellucid.errors import InputError

if TYPE_CHECKING:
    from pellucid.methods.protocol import Method, Workspace
    from pellucid.methods.settings import RunSettings
    from pellucid.methods.viewing import View


@cache
def method_names() -> tuple[str, ...]:
    return tuple(sorted(path.parent.name for path in Path(__file__).parent.glob("*/method.py")))


def settings_class(name: str) -> "type[RunSettings]":
    return _module(name, "settings").Settings


def open_method(name: str, settings: "RunSettings", workspace: "Workspace") -> "Method":
    return _module(name, "method").Method(settings, workspace)


def method_view(name: str) -> "View":
    return _module(name, "view")


def _module(name: str, part: str) -> Any:
    if name not in method_names():
        raise InputError(f"There is no method {name!r}. Choose one of {', '.join(method_names())}.")
    return import_module(f"{__name__}.{name}.{part}")
