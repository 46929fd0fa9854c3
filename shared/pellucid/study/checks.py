"""What can be said about a study before it runs. Quick, and reads no pixels."""

from pellucid.cases import CaseSet
from pellucid.methods.settings import RunSettings
from pellucid.study.auditing import audit
from pellucid.study.cohort import Cohort, unlabelled
from pellucid.study.planning import Seen, plan_folds

__all__ = ["audit", "check_trainable"]


def check_trainable(cases: CaseSet, settings: RunSettings, trained_on: Seen | None = None) -> None:
    """Raise the InputError that splitting these cases would. `trained_on` is as in `Ancestry`."""
    cohort = Cohort.gather(cases, settings, unlabelled(cases))
    plan_folds(cohort, settings, {name: saw[cohort.rows] for name, saw in (trained_on or {}).items()})
