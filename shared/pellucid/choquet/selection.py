"""Backward selection by Shapley and interaction indices, within modalities and then across them."""

from collections.abc import Callable, Sequence

import numpy as np

from pellucid.choquet.capacity import Floats
from pellucid.choquet.criteria import Criterion
from pellucid.choquet.degrees import cross_fit
from pellucid.choquet.learning import Learned, Learner
from pellucid.choquet.model import ChoquetModel, class_shares, most_likely
from pellucid.choquet.path import Selection, Stage, Step, Stop
from pellucid.choquet.plan import Plan
from pellucid.choquet.sample import Sample
from pellucid.choquet.screening import screen
from pellucid.choquet.two_additive import TwoAdditiveLearner, doubts
from pellucid.errors import InputError

_PRICE = 0.1  # in summed log loss: what a criterion must save to be worth a reader's attention
_PRINTED_DIGITS = 3  # the paper discards together criteria whose printed indices are equal


def weakest(shapley: Floats, interactions: Floats, ties: bool = False) -> list[int]:
    """Among criteria with a Shapley value below 1/n, the one that interacts least (eqs. 19 and 20).

    Interactions count by their absolute size, and the lower Shapley value breaks a tie. With `ties`, those
    that equal it in both indices follow. The list is empty if no criterion is below 1/n.
    """
    below = np.flatnonzero(shapley < 1 / len(shapley) - 1e-12)
    indices = np.array([shapley, np.abs(interactions).sum(axis=1)])[:, below]
    order = np.lexsort(indices)
    if ties and len(order):
        printed = indices[:, order].round(_PRINTED_DIGITS)
        return below[order[(printed == printed[:, :1]).all(axis=0)]].tolist()
    return below[order[:1]].tolist()


def select(sample: Sample, criteria: Sequence[Criterion], plan: Plan) -> tuple[ChoquetModel, Selection]:
    """The classifier on the criteria kept, and how they were chosen."""
    _check(criteria, sample.values.shape[1])
    return _Selector(sample, criteria, plan).run()


def _check(criteria: Sequence[Criterion], width: int) -> None:
    if not criteria:
        raise InputError("There are no criteria to select from. Give at least one.")
    for criterion in criteria:
        if not len(criterion.columns) or min(criterion.columns) < 0 or max(criterion.columns) >= width:
            raise InputError(
                f"The criterion {criterion.name!r} has no columns, or some outside the table. "
                f"Give it columns from 0 to {width - 1}."
            )


class _Selector:
    def __init__(self, sample: Sample, criteria: Sequence[Criterion], plan: Plan) -> None:
        self.sample, self.criteria, self.plan = sample, criteria, plan
        self.fitted = cross_fit(sample, criteria, commensurate=plan.capacity == "2-additive")
        self.stages: list[Stage] = []
        self.learned: dict[tuple[int, ...], tuple[Step, Learned]] = {}
        everything = range(len(criteria))
        pools = (
            [everything]
            if plan.procedure == "none"
            else self._grouped(everything, _modality_and_family).values()
        )
        self.screened = screen(self.fitted, list(pools), plan.max_criteria, plan.limit)

    def run(self) -> tuple[ChoquetModel, Selection]:
        plan, kept = self.plan, self.screened
        if plan.procedure != "none":
            if len(self._grouped(kept, _modality_and_family)) > 1:
                kept = self._within_and_across_modalities(kept)
            if not self.stages or plan.across_families or plan.keep or len(kept) > plan.limit:
                kept = self._stage("All criteria", kept, last=True)

        if tuple(kept) not in self.learned:
            self._step(self._learner(kept), kept, kept)
        step, learned = self.learned[tuple(kept)]
        model = ChoquetModel(
            [self.criteria[index] for index in kept],
            [self.fitted.discriminants[index] for index in kept],
            learned.capacity,
            learned.link,
            self.sample.positive,
        )
        return model, Selection([one.name for one in self.criteria], self.screened, self.stages, step)

    def _within_and_across_modalities(self, screened: Sequence[int]) -> list[int]:
        kept = []
        families = self._grouped(screened, lambda criterion: criterion.family)
        for family, relatives in families.items():
            pools = self._grouped(relatives, _modality_and_family)
            survivors = sorted(index for name, pool in pools.items() for index in self._stage(name, pool))
            is_last_stage = len(families) == 1 and (self.plan.across_families or self.plan.keep)
            if len(pools) > 1 and not is_last_stage:
                survivors = self._stage(f"{family} across modalities".strip(), survivors)
            kept += survivors
        return sorted(kept)

    def _grouped(self, members: Sequence[int], key: Callable[[Criterion], str]) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for index in members:
            groups.setdefault(key(self.criteria[index]), []).append(index)
        return groups

    def _stage(self, name: str, members: Sequence[int], last: bool = False) -> list[int]:
        plan = self.plan
        pool = screen(self.fitted, [members], plan.limit, plan.limit)
        exact = last and plan.keep is not None
        floor = plan.keep or 2
        if len(pool) <= floor and not last:
            return pool
        learner = self._learner(pool)
        steps = [self._step(learner, pool, pool)]
        stop: Stop = "size" if plan.keep else "few"
        while len((step := steps[-1]).criteria) > floor:
            out = weakest(step.shapley, step.interactions, ties=plan.procedure == "paper")
            if not out and plan.procedure == "paper" and not exact:
                stop = "all-important"
                break
            # Equal Shapley values say nothing, so the criterion that says least alone goes.
            out = out[: len(step.criteria) - floor] or [int(self.fitted.information[step.criteria].argmin())]
            remaining = [index for place, index in enumerate(step.criteria) if place not in out]
            steps.append(self._step(learner, pool, remaining))
            if plan.procedure == "paper" and not exact and steps[-1].rate < step.rate:
                stop = "rate-fell"
                break

        if exact or plan.procedure == "paper":
            chosen = len(steps) - 1 - (stop == "rate-fell")
        else:
            costs = [one.loss * len(self.sample) + _PRICE * len(one.criteria) for one in steps]
            chosen = int(np.argmin(costs))
        self.stages.append(Stage(name[:1].upper() + name[1:], steps, chosen, stop))
        return list(steps[chosen].criteria)

    def _learner(self, pool: Sequence[int]) -> Learner:
        if self.plan.capacity == "2-additive":
            doubt = doubts(self.fitted.strength[pool], len(self.screened) / len(self.criteria))
            return TwoAdditiveLearner(self.fitted.degrees[pool], self.sample, doubt)
        from pellucid.choquet.hlms import HlmsLearner  # numba takes longer to load than a default fit

        return HlmsLearner(self.fitted.degrees[pool], self.sample)

    def _step(self, learner: Learner, pool: Sequence[int], members: list[int]) -> Step:
        sample, held_out = self.sample, self.plan.procedure != "paper"
        learned = learner.learn(np.searchsorted(pool, members), held_out)
        shares = class_shares(learned.confidence, sample.positive)
        right = most_likely(shares, sample.positive) == sample.labels
        rate = (right * sample.case_weights).mean() if held_out else right.mean()
        loss = -(np.log(shares[np.arange(len(sample)), sample.labels]) * sample.case_weights).mean()
        capacity = learned.capacity
        step = Step(members, capacity.shapley(), capacity.interactions(), float(rate), float(loss))
        self.learned[tuple(members)] = step, learned
        return step


def _modality_and_family(criterion: Criterion) -> str:
    return f"{criterion.modality} {criterion.family}".strip() or "other criteria"
