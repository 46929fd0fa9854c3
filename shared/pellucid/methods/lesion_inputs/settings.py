"""Settings of the methods that outline and describe lesions."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from pellucid.cases import Case, CaseSet, Picture
from pellucid.methods.settings import RunSettings


class LesionSettings(RunSettings):
    contours: Literal["masks", "boxes"] = Field(
        "masks",
        title="Outlines come from",
        description="Where outlines come from. `masks` uses the reader's, and outlines a box only where "
        "there is no mask. `boxes` outlines every lesion itself: choose it if new cases will come as boxes.",
    )
    box_slack: float = Field(
        0.3,
        ge=0,
        le=0.5,
        description="With `contours=boxes`, a lesion that has only a mask gets a box with each side pushed "
        "out by a random share of its extent, up to this.",
    )
    descriptors: Literal["all", "paper"] = Field(
        "all",
        description="`paper` keeps to the 18 published texture and shape descriptors. `all` adds size, "
        "orientation, margin, contrast with the surroundings, halo and posterior features.",
    )

    @classmethod
    def paper_values(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return {"descriptors": "paper"}


def marked_pictures(case: Case) -> list[Picture]:
    """The pictures in which the lesion is marked, by a mask or a box."""
    return [picture for picture in case.pictures if picture.mask or picture.box]


def unmarked(cases: CaseSet) -> dict[str, str]:
    """The cases in which no lesion is marked, by key, each with the reason to leave it out."""
    reason = "No lesion is marked: it has neither a mask nor a box."
    return {case.key: reason for case in cases if not marked_pictures(case)}
