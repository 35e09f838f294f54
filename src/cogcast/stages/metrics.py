"""Gather the predictions of one task's models, measure them and compare them."""

from pathlib import Path
from typing import Any

import pandas as pd

from cogcast import files, paths
from cogcast.errors import StudyError
from cogcast.evaluation import added_value, choices, comparisons, metrics, references, shortcuts, sites
from cogcast.evaluation.folds import Dataset


def _gather(sources: list[Path]) -> pd.DataFrame:
    tables = [table for table in map(pd.read_parquet, sources) if len(table)]
    return (
        pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["model", "experiment"], dtype="str")
    )


def run(name: str, classes: list[str], fits: list[Path], trainings: list[Path], options: dict[str, Any]) -> None:
    """`options` are those that all models share."""
    seed = options["seed"]
    gathered = _gather([*fits, *(folder / "predictions.parquet" for folder in trainings)])
    if "label" not in gathered:
        raise StudyError(f"Task {name} has none of the features that the study's models read")
    scored = gathered.dropna(subset="label").drop(columns="choice").astype({"repeat": int, "fold": int})
    predictions, clinical = (scored[(scored["experiment"] == references.EXPERIMENT) == it] for it in (False, True))
    chosen = choices.of_folds(gathered[gathered["experiment"] != references.EXPERIMENT])
    data = Dataset.load(paths.task(name))
    designs = shortcuts.of_schemes(data, classes, seed)
    tables = {
        "predictions": predictions,
        "metrics": metrics.table(predictions, classes, seed),
        "comparisons": comparisons.table(predictions, classes, seed),
        "added_value": added_value.table(predictions, clinical, data, designs["cv"], **options),
        "shortcuts": pd.concat(design.alone for design in designs.values()),
        "stratified": pd.concat(design.matched(predictions) for design in designs.values()),
        "sites": sites.table(predictions, data.cohort, classes, seed),
        "choices": chosen,
        "selections": choices.selections(chosen),
        **{kind: _gather([folder / f"{kind}.parquet" for folder in trainings]) for kind in ("curves", "embeddings")},
    }
    for kind, table in tables.items():
        files.write_table(table, paths.task(name) / f"{kind}.parquet")
