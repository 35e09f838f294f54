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
TOP_REGIONS = 10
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
    comparisons: pd.DataFrame
    choices: pd.DataFrame
    selections: pd.DataFrame

    @classmethod
    def load(cls, folder: Path, classes: list[str]) -> Self:
        names = ("cohort", "predictions", "metrics", "comparisons", "choices", "selections")
        tables = {name: pd.read_parquet(folder / f"{name}.parquet") for name in names}
        return cls(folder.name, classes, predictors=files.read_json(folder / "predictors.json"), **tables)


def _scan_counts(scans: pd.DataFrame, verdicts: pd.DataFrame) -> pd.DataFrame:
    kept_out = verdicts.set_index("scan_id").query("status != 'ok'")
    outcome = scans["reason"].fillna(scans["scan_id"].map(kept_out["status"] + ": " + kept_out["reason"]))
    table = pd.DataFrame({"modality": scans["modality"].fillna("other"), "outcome": general(outcome.fillna("used"))})
    return table.value_counts().reset_index().sort_values(["modality", "count"], ascending=[True, False])


def _gaps(pairs: pd.DataFrame, best: str) -> list[dict[str, Any]]:
    """How far each other model lies behind the best."""
    turned = pairs.assign(
        model=pairs["against"],
        against=pairs["model"],
        difference=-pairs["difference"],
        low=-pairs["high"],
        high=-pairs["low"],
    )
    both = pd.concat([pairs, turned])
    return both[both["model"] == best].sort_values("difference").to_dict("records")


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
        metrics, pairs = (
            table[(table["experiment"] == "main") & (table["scheme"] == scheme)]
            for table in (task.metrics, task.comparisons)
        )
        models = {
            model: rows.set_index("metric").to_dict("index") for model, rows in metrics.groupby("model", sort=False)
        }
        best = max(models, key=lambda model: models[model]["auc"]["value"])
        schemes.append(
            {"title": SCHEMES[scheme], "figure": figure, "models": models, "best": best, "gaps": _gaps(pairs, best)}
        )
    varied = task.metrics.query("experiment != 'main' and metric == 'auc'")
    selected = task.selections.query("experiment == 'main' and scheme == 'cv'").groupby("model").head(TOP_REGIONS)
    return {
        "name": task.name,
        "counts": counts.to_dict("records"),
        "smallest": counts.query("source == 'main' and status == 'labelled'")["people"].min(),
        "predictors": task.predictors,
        "schemes": schemes,
        "experiments": varied.assign(scheme=varied["scheme"].map(SCHEMES)).to_dict("records"),
        "selected": {model: rows.to_dict("records") for model, rows in selected.groupby("model")},
        "skipped": task.choices.dropna(subset="skipped").to_dict("records"),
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
