"""A whole study."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, create_model, model_validator

from cogcast.config import models
from cogcast.config.base import IMAGING_MODALITIES, Name, Section
from cogcast.config.sources import Inputs, Tables
from cogcast.config.tasks import Task

Figure = Literal[
    "coverage",
    "mask_ml",
    "registration",
    "stretch",
    "contrast",
    "folding",
    "grey_to_white",
    "fluid_to_white",
    "white_fa",
    "motion",
    "minutes",
    "pairs",
]
Limit = tuple[float | None, float | None]


class Imaging(Section):
    """How scans are processed."""

    engine: Literal["fast", "ants"] = "fast"
    """The tools that do it. `ants` needs ANTs on the PATH, or `--use-conda`."""
    limits: dict[Literal["t1", "t2star", "amyloid", "fdg", "tau", "fmri", "dwi", "asl"], dict[Figure, Limit]] = {}
    """Limits of quality figures in place of the built-in ones, such as `fmri: {motion: [null, 0.3]}`."""
    max_failed_share: float = Field(default=0.25, ge=0, le=1)
    """The run stops if more than this share of a modality's scans fail, and more than two."""


class Evaluation(Section):
    """How models are compared."""

    folds: int = Field(default=5, ge=2, le=100)
    """Folds of the cross-validation, stratified and by person."""
    repeats: int = Field(default=5, ge=1, le=100)
    """How many times it is repeated with other folds."""
    inner_folds: int = Field(default=5, ge=2, le=20)
    """Folds within each training fold, on which settings are chosen and probabilities calibrated."""
    seed: NonNegativeInt = Field(default=0, lt=2**31)
    """Seed of the splits, the fits and the intervals."""


_model_fields: dict[str, Any] = {
    name: (Annotated[models.options(name), BeforeValidator(lambda given: given or {})], None) for name in models.MODELS
}
Models: Any = create_model("Models", __base__=Section, **_model_fields)


class Study(Inputs):
    """The top level of `config.yaml`."""

    imaging: Imaging = Imaging()
    """How scans are processed."""
    tasks: dict[Name, Task] = Field(min_length=1)
    """What to predict, by name."""
    models: Models = Field(default={"logistic": {}, "hgnn_plus": {}}, validate_default=True)
    """The models to compare, each with its options."""
    evaluation: Evaluation = Evaluation()
    """How they are compared."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.model_options:
            raise ValueError("models: name at least one")
        for source in filter(None, (self.source, self.external)):
            unknown = [name for name in self.measured if name not in IMAGING_MODALITIES]
            if unknown and not isinstance(source, Tables):
                raise ValueError(
                    f"modalities: a source of kind {source.kind} gives "
                    f"{', '.join(IMAGING_MODALITIES)} and clinical, not {unknown[0]}"
                )
        for name, task in self.tasks.items():
            if absent := set(task.require) - set(self.modalities):
                raise ValueError(f"tasks.{name}.require: {absent.pop()} is not among the modalities")
        return self

    @property
    def model_options(self) -> dict[str, dict[str, Any]]:
        return {name: given.model_dump() for name, given in self.models if given is not None}
