"""Models by name, and model folders: JSON and safetensors, so that loading one runs none of its content."""

import importlib
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from cogcast import arrays, files
from cogcast.config.models import MODELS
from cogcast.errors import StudyError
from cogcast.models.base import Model

FORMAT = 2
PRIVATE = """This model was fitted on participants' data, and may hold values of single participants.
Share it only with people who may see that data. ADNI's Data Use Agreement forbids passing it on.
"""


def model_class(name: str) -> type[Model]:
    module, attribute = MODELS[name]
    return getattr(importlib.import_module(f"cogcast.models.{module}"), attribute)


def name_of(model: Model) -> str:
    return next(name for name, (_, attribute) in MODELS.items() if attribute == type(model).__name__)


def save(model: Model, folder: Path, context: dict[str, Any] | None = None) -> None:
    """With the `context` of its task, `cogcast predict` can score raw files."""
    description = {
        "format": FORMAT,
        "model": name_of(model),
        "options": model.get_params(),
        "classes": model.classes_.tolist(),
        "setting": model.setting_,
        "columns": model.columns_.tolist(),
    }
    with files.atomic(folder) as draft:
        files.write_json(description, draft / "model.json")
        arrays.save(model.state_, draft / "state.safetensors")
        (draft / "PRIVATE.txt").write_text(PRIVATE, encoding="utf-8")
        if context:
            protected = context.get("known_covariates", []) if "site" in model.adjusted_for_ else []
            own = {"reads": model.reads_, "adjust_for": list(model.adjust_for), "protected": protected}
            files.write_json(context | own, draft / "context.json")


def load(folder: Path) -> Model:
    try:
        description = files.read_json(folder / "model.json")
        if description["format"] > FORMAT or description["model"] not in MODELS:
            raise StudyError(f"{folder} was written by a newer cogcast. Upgrade to read it.")
        options = description["options"]
        anywhere = {"device": "auto"} if options.get("device") == "cuda" else {}
        model = model_class(description["model"])(**options | anywhere)
        model.classes_ = np.array(description["classes"])
        model.columns_ = np.array(description["columns"], str).reshape(-1, 3)
        model.state_ = arrays.load(folder / "state.safetensors")
    except (ValueError, KeyError, TypeError, SafetensorError) as error:
        raise StudyError(f"The model in {folder} is damaged ({error!r}). Copy the whole folder again.") from error
    return model
