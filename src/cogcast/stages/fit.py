"""Cross-validate one model on one task, then fit it on everyone."""

from pathlib import Path
from typing import Any

import pandas as pd

from cogcast import files, paths
from cogcast.evaluation import fitting, references
from cogcast.evaluation.folds import Dataset
from cogcast.models import registry


def run(name: str, model: str, by_site: bool, options: dict[str, Any], hypergraphs: Path | None) -> None:
    data, estimator = Dataset.load(paths.task(name)), registry.model_class(model)(**options)
    predictions = fitting.labelled(model, "main", estimator, data, cache=hypergraphs, by_site=by_site)
    folder = paths.model(name, model)
    if "label" in predictions:
        registry.save(estimator.fit(data.X[data.own], data.y[data.own]), folder, files.read_json(paths.context(name)))
        predictions = pd.concat([predictions, references.predict(model, estimator, data, data.cross_validation())])
    else:
        folder.mkdir(parents=True, exist_ok=True)
    files.write_table(predictions, paths.fit(name, model))
