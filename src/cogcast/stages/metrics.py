"""Gather the predictions of one task's models, and measure them."""

import pandas as pd

from cogcast import files, paths
from cogcast.evaluation import metrics


def run(name: str, classes: list[str], models: list[str], seed: int) -> None:
    predictions = pd.concat([pd.read_parquet(paths.fit(name, model)) for model in models], ignore_index=True)
    files.write_table(predictions, paths.task(name) / "predictions.parquet")
    files.write_table(metrics.table(predictions, classes, seed), paths.task(name) / "metrics.parquet")
