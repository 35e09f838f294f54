"""The report's page. It holds counts and summaries, and nothing about any single person."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import jinja2
import pandas as pd

from cogcast import files
from cogcast.report import figures
from cogcast.sources.selection import general

FEW_PEOPLE = 50  # in the smallest class
METRICS = {
    "auc": "AUC",
    "pr_auc": "PR-AUC",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "brier": "Brier score",
}
SCHEMES = {"cv": "Cross-validation", "site": "Each site left out in turn", "external": "External test set"}


@dataclass
class TaskResults:
    name: str
    classes: list[str]
    cohort: pd.DataFrame
    predictors: dict[str, Any]
    predictions: pd.DataFrame
    metrics: pd.DataFrame

    @classmethod
    def load(cls, folder: Path, classes: list[str]) -> Self:
        cohort, predictions, metrics = (
            pd.read_parquet(folder / f"{name}.parquet") for name in ("cohort", "predictions", "metrics")
        )
        return cls(folder.name, classes, cohort, files.read_json(folder / "predictors.json"), predictions, metrics)


def _scan_counts(scans: pd.DataFrame, verdicts: pd.DataFrame) -> pd.DataFrame:
    kept_out = verdicts.set_index("scan_id").query("status != 'ok'")
    outcome = scans["reason"].fillna(scans["scan_id"].map(kept_out["status"] + ": " + kept_out["reason"]))
    table = pd.DataFrame({"modality": scans["modality"].fillna("other"), "outcome": general(outcome.fillna("used"))})
    return table.value_counts().reset_index().sort_values(["modality", "count"], ascending=[True, False])


def _section(task: TaskResults, folder: Path) -> dict[str, Any]:
    cohort = task.cohort.assign(group=task.cohort["label"].fillna(task.cohort["reason"]))
    counts = cohort.groupby(["source", "status", "group"])["participant_id"].agg(people="nunique", samples="size")
    counts = counts.reset_index().sort_values(
        ["source", "status"],
        key=lambda column: column.map({"main": 0, "labelled": 0, "unlabelled": 1}).fillna(2),
        kind="stable",
    )
    schemes = []
    for scheme, predictions in task.predictions.query("experiment == 'main'").groupby("scheme", sort=False):
        figure = f"{task.name}_{scheme}_roc.svg"
        (folder / figure).write_text(figures.roc(predictions, task.classes), encoding="utf-8")
        metrics = task.metrics[(task.metrics["experiment"] == "main") & (task.metrics["scheme"] == scheme)]
        models = {
            model: rows.set_index("metric").to_dict("index") for model, rows in metrics.groupby("model", sort=False)
        }
        schemes.append({"title": SCHEMES[scheme], "figure": figure, "models": models})
    return {
        "name": task.name,
        "counts": counts.to_dict("records"),
        "smallest": counts.query("source == 'main' and status == 'labelled'")["people"].min(),
        "predictors": task.predictors,
        "schemes": schemes,
    }


def write(folder: Path, tasks: list[TaskResults], scans: pd.DataFrame, verdicts: pd.DataFrame, **study: Any) -> None:
    """Write index.html and its figures. `study` has `synthetic`, `folds`, `repeats` and `unused_rows`."""
    folder.mkdir(parents=True, exist_ok=True)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page = templates.get_template("index.html.jinja").render(
        tasks=[_section(task, folder) for task in tasks],
        scans=_scan_counts(scans, verdicts).to_dict("records"),
        metric_names=METRICS,
        few_people=FEW_PEOPLE,
        **study,
    )
    (folder / "index.html").write_text(page, encoding="utf-8")
