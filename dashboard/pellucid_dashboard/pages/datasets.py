"""The list of data sets."""

from pellucid.client import Client
from pellucid.plots.blocks import Cell, Table, Text
from pellucid.reports.elements import Phrase
from pellucid.store.datasets import Dataset
from pellucid.wording import listed
from pellucid_dashboard import layout
from pellucid_dashboard.addresses import address
from pellucid_dashboard.blocks import show
from pellucid_dashboard.layout import Action


def page(client: Client) -> None:
    may_import = client.user.may("member")
    actions = [Action("Import a data set", "/import", primary=True)] if may_import else []
    layout.title("Data sets", "A data set never changes: editing one makes a new version.", actions=actions)
    everything = client.datasets()
    datasets, has_more = layout.read_page(lambda offset, limit: everything[offset : offset + limit])
    if not datasets:
        advice = "Import your labelled cases to begin." if may_import else "A colleague can import one."
        show(Text(f"There are no data sets yet. {advice}", "note"))
        return
    show(
        Table(["Data set", "Cases", "Patients", "Classes", "From", "By", "Added"], list(map(_row, datasets)))
    )
    layout.pager(has_more)


def _row(dataset: Dataset) -> list[Cell]:
    marks = ", ".join(["synthetic"] * dataset.synthetic + ["locked"] * dataset.locked)
    return [
        Phrase(dataset.name, href=address("dataset", id=dataset.id), aside=marks),
        dataset.counts.cases,
        dataset.counts.patients or None,
        listed(list(dataset.counts.classes)),
        dataset.origin,
        dataset.owner,
        layout.when(dataset.created),
    ]
