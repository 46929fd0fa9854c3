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
    seed: int = Field(0, ge=0, lt=2**31, description="Fixes the folds and all training.")
    positive: str | None = Field(
        None, description="The class that sensitivity refers to. By default, the malignant one."
    )

    @classmethod
    def paper_values(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """What `preset=paper` sets, which may depend on what the user gave."""
        return {}

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        return {**cls.paper_values(given), **given} if given.get("preset") == "paper" else given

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

    def check_cases(self, cases: CaseSet) -> None:
        """Refuse, when the job is submitted, data that the method cannot use. Reads no pixels."""
