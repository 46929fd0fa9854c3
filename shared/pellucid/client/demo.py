"""The examples of `pellucid up --demo`. They need no data download."""

from collections.abc import Callable
from functools import partial

from pellucid.client import Client
from pellucid.data.examples import write_lesions, write_tissue, write_wdbc

# Name, folder, writer, and the methods to train.
_EXAMPLES = (
    ("Synthetic tissue", "tissue", write_tissue, ("lattice", "cnn")),
    ("Synthetic tissue, other patients", "other-tissue", partial(write_tissue, seed=1, patients=8), ()),
    ("Synthetic lesions", "lesions", write_lesions, ("semantic",)),
    ("WDBC", "wdbc", write_wdbc, ("choquet",)),
)


def load_demo(client: Client, say: Callable[[str], None]) -> None:
    """Import each example that is not there yet, and queue its runs."""
    present, folder = {dataset.name for dataset in client.datasets()}, client.config.home / "examples"
    for name, subfolder, write, methods in _EXAMPLES:
        if name not in present:
            say(f"Loading the example {name}.")
            dataset = client.import_dataset(write(folder / subfolder), name)
            for method in methods:
                client.submit_training(dataset, method)
    say(
        "The examples are loaded; the Jobs page shows their training. Files to try "
        f"uploading are in {folder}."
    )
