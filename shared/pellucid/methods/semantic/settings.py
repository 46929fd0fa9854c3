"""Settings of the `semantic` method."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from pellucid.cases import CaseSet
from pellucid.choquet.plan import Procedure
from pellucid.errors import InputError
from pellucid.methods.choquet.settings import SelectionSettings
from pellucid.methods.lesion_inputs.settings import marked_pictures, unmarked
from pellucid.methods.semantic.vocabulary import Vocabulary, load_vocabulary


class Settings(SelectionSettings):
    TITLE = "BI-RADS words"
    SUMMARY = (
        "Describes a marked breast lesion in a radiologist's words, such as an irregular shape or a "
        "spiculated margin, and diagnoses from those words and the record."
    )
    BASIC = ("preset", "words", "contours")

    words: Literal["annotator", "reader"] = Field(
        "annotator",
        title="Who gives the words",
        description="Who describes the image. With `annotator`, classifiers learn to give the words, and "
        "readers' words only teach them. `reader` uses the radiologist's own, and needs no images.",
    )
    concepts: Literal["all", "paper"] = Field(
        "all",
        description="`paper` keeps to shape, texture, density, enhancement and age band. `all` adds the rest "
        "of the vocabulary, such as margin and posterior features, and age in years.",
    )
    vocabulary: str = Field(
        "",
        max_length=100_000,
        description="A TOML file of further concepts, words, synonyms and column names.",
    )
    annotator: Literal["best", "svm", "tree", "knn", "bayes"] = Field(
        "best",
        description="The annotators' classifier: a linear SVM, a decision tree, nearest neighbours or naive "
        "Bayes. `best` takes the SVM, unless another does clearly better within the training cases.",
    )
    classifier: Literal["logistic", "svm"] = Field(
        "logistic", description="What diagnoses from the words: a logistic regression or a linear SVM."
    )
    confidence: bool = Field(
        True,
        description="Count each of an annotator's words by its confidence. Otherwise only its likeliest word "
        "counts, in training too.",
    )
    selection: Procedure = Field(
        "none",
        title="Selection of descriptors",
        description="Choquet selection of the descriptors that annotators see. `held-out` keeps the step "
        "that does best within the training cases, `paper` stops as published, and `none` shows them all.",
    )

    @classmethod
    def paper_values(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        own = {"concepts": "paper", "annotator": "svm", "classifier": "svm", "confidence": False}
        return super().paper_values(given) | own

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        self.chosen_vocabulary()
        if self.compare and not self.selects:
            raise ValueError(
                "compare=true compares selections of descriptors, so it needs words=annotator with "
                "selection=held-out or preset=paper"
            )
        if self.keep and not self.selects:
            raise ValueError("keep needs a selection: set selection=held-out, with words=annotator")
        return self

    @property
    def selects(self) -> bool:
        return self.words == "annotator" and self.selection != "none"

    def chosen_vocabulary(self) -> Vocabulary:
        whole = load_vocabulary(self.vocabulary)
        return whole.only({each.name for each in whole.concepts if each.paper or self.concepts == "all"})

    def left_out(self, cases: CaseSet) -> Mapping[str, str]:
        reasons = unmarked(cases)
        if self.words == "annotator":
            return reasons
        if len(reasons) == len(cases):
            return {}
        # Among marked lesions, an image that nobody marked or described shows none.
        vocabulary = self.chosen_vocabulary()
        described = {
            case.key
            for concept in vocabulary.concepts
            if concept.source == "image"
            for name in concept.columns_in(cases)
            for case in cases
            if not vocabulary.is_missing(case.values.get(name, ""))
        }
        return {
            case.key: "No lesion is marked in it, and no reader described one."
            for case in cases
            if case.pictures and case.key in reasons and case.key not in described
        }

    def check_cases(self, cases: CaseSet) -> None:
        concepts = self.chosen_vocabulary().concepts
        has_words = any(concept.columns_in(cases) for concept in concepts)
        if self.words == "annotator" and not any(map(marked_pictures, cases)):
            remedy = "Set words=reader to use the words in its columns, or import" if has_words else "Import"
            raise InputError(
                "Annotators need lesions, but no case has a mask or a box. "
                f"{remedy} a manifest with a `mask` or `box` column."
            )
        if self.words == "reader" and not has_words:
            raise InputError(
                "words=reader needs readers' words, but no feature column is named for a concept: "
                f"{', '.join(concept.name for concept in concepts)}. Rename the columns, or list their names "
                "in a `vocabulary` file."
            )
