"""The dashboard's own HTML: the frame of a page, and the sign-in form."""

from importlib.resources import files

from jinja2 import ChoiceLoader, PackageLoader

from pellucid.reports import markup

templates = markup.templates.overlay(
    loader=ChoiceLoader([PackageLoader("pellucid_dashboard"), PackageLoader("pellucid.reports")])
)

_FOLDER = files("pellucid_dashboard") / "templates"
STYLE = markup.STYLE + (_FOLDER / "dashboard.css").read_text("utf-8")
SCRIPT = (_FOLDER / "dashboard.js").read_text("utf-8")
LOGO = (_FOLDER / "logo.svg").read_text("utf-8")
templates.globals = templates.globals | {"logo": LOGO}
