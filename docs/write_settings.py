"""Prints docs/settings.md from the settings classes. `make docs` runs it."""

from typing import Literal, get_args, get_origin

from pellucid.methods import method_names, settings_class
from pellucid.methods.settings import RunSettings


def written(value):
    return "none" if value in (None, "") else f"`{str(value).lower() if isinstance(value, bool) else value}`"


def print_table(title, fields, paper):
    print(f"\n## {title}\n\n| Setting | Default | Paper | Meaning |\n|---|---|---|---|")
    for name, field in fields.items():
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        meaning = field.description + (f" ({', '.join(map(written, choices))})" if choices else "")
        published = written(paper[name]) if paper.get(name, field.default) != field.default else ""
        print(f"| `{name}` | {written(field.default)} | {published} | {meaning.replace('|', '/')} |")


print(
    "# Settings\n\nGive them with `--set KEY=VALUE`, in a TOML file with `--config`, "
    "or in the dashboard's form."
)
print("The column *Paper* shows what `preset=paper` changes. `make docs` writes this page from the code.")
common = RunSettings.model_fields
print_table("Every method", common, {})
for method in method_names():
    settings = settings_class(method)
    paper = settings.parse({"preset": "paper"}).model_dump()
    own = {
        name: field
        for name, field in settings.model_fields.items()
        if name not in common or (name != "preset" and paper[name] != common[name].default)
    }
    print_table(f"`{method}`: {settings.TITLE}", own, paper)
