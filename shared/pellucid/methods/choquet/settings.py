"""Settings of Choquet selection, and of the `choquet` method."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from pellucid.cases import CaseSet
from pellucid.choquet.criteria import MAX_TWO_ADDITIVE
from pellucid.choquet.plan import CapacityKind, Plan, Procedure
from pellucid.errors import InputError, LimitError
from pellucid.methods.lesion_inputs.settings import LesionSettings, marked_pictures, unmarked

_MAX_COLUMNS = 2000


class SelectionSettings(LesionSettings):
    """For every method that selects criteria by a capacity."""

    capacity: CapacityKind = Field(
        "2-additive",
        title="Interactions between criteria",
        description="How criteria may interact. `2-additive` weighs single criteria and pairs, up to 40 "
        "criteria. `full` weighs every set, up to 16 criteria at a time, and is learned as in the paper.",
    )
    selection: Procedure = Field(
        "held-out",
        title="When selection stops",
        description="When to stop discarding criteria. `held-out` keeps the step that does best on cases "
        "held out within the training set. `paper` stops when the rate on the learning cases falls, and "
        "keeps families of criteria apart. `none` discards nothing but what screening does.",
    )
    keep: int | None = Field(
        None,
        ge=1,
        le=MAX_TWO_ADDITIVE,
        title="Criteria to keep",
        description="End with exactly this many criteria.",
    )
    max_criteria: int = Field(
        MAX_TWO_ADDITIVE,
        ge=2,
        le=MAX_TWO_ADDITIVE,
        title="Criteria after screening",
        description="More criteria than this are screened down first, inside each training fold.",
    )
    compare: bool = Field(
        False,
        title="Compare with other methods",
        description="Also run the paper's comparisons on the same folds: four sequential selectors, and four "
        "common classifiers with and without selection. This takes a second or two a fold.",
    )

    @classmethod
    def paper_values(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return super().paper_values(given) | {"capacity": "full", "selection": "paper"}

    @model_validator(mode="after")
    def _check_plan(self) -> Self:
        self.plan()
        return self

    def plan(self) -> Plan:
        return Plan(self.capacity, self.selection, self.keep, self.max_criteria, self.selection != "paper")


class Settings(SelectionSettings):
    TITLE = "Choquet selection"
    SUMMARY = (
        "Finds the few measurements that matter, in a feature table or among lesion descriptors, and shows "
        "what each adds to a diagnosis."
    )
    BASIC = ("preset", "inputs", "keep", "compare")

    inputs: Literal["auto", "columns", "lesions", "both"] = Field(
        "auto",
        title="What to measure",
        description="What the criteria are: the data's feature `columns`, descriptors of its marked "
        "`lesions`, or `both`. `auto` takes lesions where most cases have a mask or a box, and columns "
        "otherwise.",
    )

    def reads(self, cases: CaseSet) -> Literal["columns", "lesions", "both"]:
        if self.inputs != "auto":
            return self.inputs
        marked = sum(bool(marked_pictures(case)) for case in cases)
        return "lesions" if 2 * marked > len(cases) or (marked and not cases.features) else "columns"

    def left_out(self, cases: CaseSet) -> Mapping[str, str]:
        return {} if self.reads(cases) == "columns" else unmarked(cases)

    def check_cases(self, cases: CaseSet) -> None:
        reads, columns = self.reads(cases), len(cases.features)
        if reads != "columns" and not any(map(marked_pictures, cases)):
            raise InputError(
                f"inputs={reads} needs lesions, but no case has a mask or a box. "
                "Import a manifest with a `mask` or `box` column, or set inputs=columns."
            )
        if reads != "lesions" and not columns:
            raise InputError(
                "The data set has no feature columns, and Choquet selection cannot read whole images. "
                "Import a feature table or lesions with masks or boxes, or use the lattice or cnn method."
            )
        if reads != "lesions" and columns > _MAX_COLUMNS:
            raise LimitError(
                f"The data set has {columns:,} feature columns, and Choquet selection takes at most "
                f"{_MAX_COLUMNS:,}. Leave some out by a rule that does not look at the labels."
            )
