"""Cross-validate one model on one task, then fit it on everyone."""

from pathlib import Path
from typing import Any

from cogcast import files, paths
from cogcast.evaluation import fitting
from cogcast.evaluation.folds import Dataset
from cogcast.models import registry


def run(name: str, model: str, options: dict[str, Any], hypergraphs: Path | None) -> None:
    data = Dataset.load(paths.task(name))
    estimator = registry.model_class(model)(**options)
    predictions = fitting.predict(estimator, data, hypergraphs)
    predictions.insert(0, "experiment", "main")
    predictions.insert(0, "model", model)
    registry.save(estimator.fit(data.X[data.own], data.y[data.own]), paths.task(name) / "models" / model)
    files.write_table(predictions, paths.fit(name, model))
