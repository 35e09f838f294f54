"""Models by name, and model folders: JSON and safetensors, so that loading one runs none of its content."""

import importlib
from pathlib import Path

import numpy as np

from cogcast import arrays, files
from cogcast.config.models import MODELS
from cogcast.errors import StudyError
from cogcast.models.base import Model

FORMAT = 1


def model_class(name: str) -> type[Model]:
    module, attribute = MODELS[name]
    return getattr(importlib.import_module(f"cogcast.models.{module}"), attribute)


def save(model: Model, folder: Path) -> None:
    description = {
        "format": FORMAT,
        "model": next(name for name, (_, attribute) in MODELS.items() if attribute == type(model).__name__),
        "options": model.get_params(),
        "classes": model.classes_.tolist(),
        "setting": model.setting_,
        "columns": model.columns_.tolist(),
    }
    with files.atomic(folder) as draft:
        files.write_json(description, draft / "model.json")
        arrays.save(model.state_, draft / "state.safetensors")


def load(folder: Path) -> Model:
    description = files.read_json(folder / "model.json")
    if description["format"] > FORMAT:
        raise StudyError(f"{folder} was written by a newer cogcast. Upgrade to read it.")
    model = model_class(description["model"])(**description["options"])
    model.classes_, model.columns_ = np.array(description["classes"]), np.array(description["columns"])
    model.state_ = arrays.load(folder / "state.safetensors")
    return model
