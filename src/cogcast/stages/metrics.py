"""Gather the predictions of one task's models, measure them and compare them."""

from pathlib import Path

import pandas as pd

from cogcast import files, paths
from cogcast.errors import StudyError
from cogcast.evaluation import choices, comparisons, metrics


def run(name: str, classes: list[str], fits: list[Path], seed: int) -> None:
    gathered = pd.concat(map(pd.read_parquet, fits), ignore_index=True)
    if "label" not in gathered:
        raise StudyError(f"Task {name} has none of the features that the study's models read")
    predictions = gathered.dropna(subset="label").drop(columns="choice").astype({"repeat": int, "fold": int})
    chosen = choices.of_folds(gathered)
    tables = {
        "predictions": predictions,
        "metrics": metrics.table(predictions, classes, seed),
        "comparisons": comparisons.table(predictions, classes, seed),
        "choices": chosen,
        "selections": choices.selections(chosen),
    }
    for kind, table in tables.items():
        files.write_table(table, paths.task(name) / f"{kind}.parquet")
