"""Settings of the lattice method."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import Field, ValidationInfo, field_validator

from pellucid.cases import CaseSet, Column
from pellucid.errors import InputError
from pellucid.methods.imaging.settings import ImageSettings
from pellucid.vision.zoo import ZOO

_INHERITED = ImageSettings.model_fields


class Settings(ImageSettings):
    TITLE: ClassVar[str] = "Concept lattice"
    SUMMARY: ClassVar[str] = (
        "Finds a few yes/no attributes, such as tissue patterns, and diagnoses by the training cases that "
        "share them. Each diagnosis comes with its rule, and each pattern with its place in the image."
    )
    BASIC: ClassVar[tuple[str, ...]] = ("preset", "backbone", "attributes", "columns")

    backbone: str = Field(
        "dinov2",
        title=_INHERITED["backbone"].title,
        description=_INHERITED["backbone"].description,
        examples=_INHERITED["backbone"].examples,
    )
    layer: str = Field(
        "auto",
        validate_default=True,
        description=f"{_INHERITED['layer'].description} `auto` is `blocks.7` for dinov2 and `earlier` for "
        "the rest, where features still describe their own part of the image.",
    )
    extractor: Literal["patterns", "dense", "pca", "lda", "none"] = Field(
        "patterns",
        description="How attributes are found in images. `patterns` are distinct kinds of tissue that speak "
        "for a class. `dense` (layers of 128, 32 and 16 units), `pca` and `lda` are the paper's. `none` uses "
        "table columns alone, as does any data set without images.",
    )
    attributes: int = Field(
        16,
        ge=2,
        le=32,
        title="Attributes to find",
        description="The most attributes to take from the images, or from a feature table.",
    )
    max_correlation: float = Field(
        0.7, gt=0, le=1, description="No two patterns may be more alike than this across the training cases."
    )
    threshold: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="With `dense`, `pca` and `lda`: a feature is present above this share of its range. "
        "By default 0.25 for `dense`, whose units rest at 0, and 0.5 for the others.",
    )
    columns: str = Field(
        "",
        title="Columns as attributes",
        description="Feature columns to use as attributes, separated by commas. By default, all of a feature "
        "table's, and none beside images.",
    )
    decision: Literal["holding", "nearest"] = Field(
        "holding",
        description="`holding`: a concept that is true of the case decides. `nearest`, as in the paper: the "
        "most similar concept decides, even if the case lacks some of its attributes.",
    )
    rules: int = Field(10, ge=1, le=100, description="Length of the rule list that sums up the lattice.")
    min_support: int = Field(
        0,
        ge=0,
        description="Leave out concepts with fewer training cases than this, to shrink a huge lattice.",
    )
    keep_attributes: bool = Field(
        True,
        description="When starting from a lattice run, keep its attributes and rebuild only the lattice. "
        "If off, keep only its network.",
    )

    @field_validator("layer")
    @classmethod
    def _local_layer(cls, layer: str, info: ValidationInfo) -> str:
        if layer != "auto":
            return layer
        return "blocks.7" if info.data.get("backbone") in ("dinov2", ZOO["dinov2"]) else "earlier"

    @classmethod
    def paper_values(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        published = {"backbone": "inception_v3", "layer": "last", "extractor": "dense", "decision": "nearest"}
        return super().paper_values(given) | published

    @property
    def preparation(self) -> float:
        return 30

    @property
    def feature_threshold(self) -> float:
        return self.threshold or (0.25 if self.extractor == "dense" else 0.5)

    def reads_images(self, cases: CaseSet) -> bool:
        return self.extractor != "none" and any(case.pictures for case in cases)

    def named_columns(self, cases: CaseSet) -> list[Column]:
        features = {column.name: column for column in cases.features}
        names = [self.columns] if self.columns in features else self.columns.split(",")
        names = list(dict.fromkeys(filter(None, map(str.strip, names))))
        roles = {column.name: column.role for column in cases.columns}
        for name in names:
            if name not in roles:
                known = ", ".join(list(features)[:20]) or "none"
                raise InputError(f"There is no column {name!r}. The feature columns are: {known}.")
            if name not in features:
                raise InputError(
                    f"The column {name!r} has the role {roles[name]}, and only features can be attributes. "
                    "If it does not give the label away, make it a feature of the data set first."
                )
        return [features[name] for name in names]

    def check_cases(self, cases: CaseSet) -> None:
        self.named_columns(cases)
        if self.reads_images(cases):
            super().check_cases(cases)
        elif not cases.features:
            raise InputError(
                "The lattice needs images or feature columns, and has neither here. Import a data set "
                "with either, and with images choose an extractor other than none."
            )
