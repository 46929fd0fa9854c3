"""The one way in, for Python, the command line and the dashboard: submit, wait, read."""

from pellucid.client.admin import Administration
from pellucid.client.deleting import Deleting
from pellucid.client.explaining import Explaining


class Client(Explaining, Deleting, Administration):
    """`train`, `evaluate`, `explain` and `predict` wait for their job; the `submit_*` forms return it."""
