"""The one way in, for Python, the command line and the dashboard: submit, wait, read."""

from pellucid.client.admin import Administration
from pellucid.client.deleting import Deleting
from pellucid.client.predicting import Predicting
from pellucid.client.reviewing import Reviewing


class Client(Reviewing, Predicting, Deleting, Administration):
    """`train`, `evaluate`, `explain` and `predict` wait for their job; the `submit_*` forms return it."""
