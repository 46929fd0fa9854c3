"""Settings that every method has. The form, `--set`, TOML files and the reference all come from here."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from pellucid.cases import CaseSet
from pellucid.errors import InputError


class RunSettings(BaseModel):
    """Fields are flat, and take the text that `--set KEY=VALUE` gives."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    TITLE: ClassVar[str]
    SUMMARY: ClassVar[str]
    BASIC: ClassVar[tuple[str, ...]] = ("preset",)
    """Fields that the form shows before "More settings"."""

    preset: Literal["default", "paper"] = Field(
        "default", description="`paper` runs the method as published. Settings that you give still win."
    )
    split: str = Field(
        "patient",
        description="What is held out together: `patient`, `image` (only to compare with papers), "
        "`given` (the data's own split) or a column such as a site.",
    )
    folds: int = Field(5, ge=2, description="Number of cross-validation folds.")
    repeats: int = Field(1, ge=1, le=100, description="Times to repeat the split, each with other folds.")
    test_size: float | None = Field(
        None, gt=0, lt=1, description="Share to hold out once per repeat, in place of folds."
    )
    leave_one_out: bool = Field(
        False,
        description="Hold out one patient at a time (or one image or site, by `split`), in place of folds.",
    )
    seed: int = Field(0, ge=0, lt=2**31, description="Fixes the folds and all training.")
    positive: str | None = Field(
        None, description="The class that sensitivity refers to. By default, the malignant one."
    )
    inner_folds: int = Field(
        4,
        ge=2,
        le=20,
        description="Folds within each training set, on which settings are chosen and calibrated.",
    )
    group_duplicates: bool = Field(
        True, description="Keep copies of one image in one fold, even when they are filed under two patients."
    )
    calibrate: bool = Field(
        True,
        description="Calibrate the probabilities and find the uncertain cases. This may refit the method on "
        "each inner fold: turn it off for a quick study.",
    )
    coverage: float = Field(
        0.9,
        ge=0.5,
        lt=1,
        description="How often a case's plausible classes should include the true one. "
        "Higher refers more cases.",
    )
    target_sensitivity: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="Decide by a threshold that reaches this sensitivity in the training folds, in place of "
        "the method's own decision.",
    )
    permutations: int = Field(
        0,
        ge=0,
        le=10_000,
        description="Times to redo the study with labels shuffled among patients, "
        "for a p-value against chance.",
    )

    @classmethod
    def paper_values(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """What `preset=paper` sets, which may depend on what the user gave."""
        return {}

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        return {**cls.paper_values(given), **given} if given.get("preset") == "paper" else given

    @model_validator(mode="after")
    def _check_evaluation(self) -> Self:
        if self.target_sensitivity is not None and not self.calibrate:
            raise ValueError("target_sensitivity is fitted while calibrating, so it needs calibrate=true")
        if self.leave_one_out and (self.test_size is not None or self.repeats > 1):
            raise ValueError("leave_one_out has only one partition. Leave out test_size and repeats")
        if self.split == "given" and (self.test_size is not None or self.repeats > 1 or self.leave_one_out):
            raise ValueError(
                "split=given has only one partition. Leave out test_size, repeats and leave_one_out"
            )
        return self

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Validate what a user typed."""
        for key in given.keys() - cls.model_fields.keys():
            choices = get_close_matches(key, cls.model_fields) or cls.model_fields
            raise InputError(f"There is no setting {key!r}. Did you mean {', '.join(choices)}?")
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
            where = f"{problem['loc'][0]}={problem['input']}: " if problem["loc"] else ""
            raise InputError(f"{where}{cause}.") from None

    @property
    def preparation(self) -> float:
        """Roughly how many models could be fitted while `Method.prepare` runs. It paces the progress bar."""
        return 3

    def check_cases(self, cases: CaseSet) -> None:
        """Refuse, when the job is submitted, data that the method cannot use. Reads no pixels."""

    def left_out(self, cases: CaseSet) -> Mapping[str, str]:
        """What is known at submission of `Method.left_out`. Reads no pixels."""
        return {}
