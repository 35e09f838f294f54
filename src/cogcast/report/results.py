"""One task's results, as the sections of the report read them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from cogcast import files
from cogcast.evaluation import availability
from cogcast.features.samples import CLINICAL
from cogcast.report import plotting
from cogcast.report.disclosure import FEWEST

SCHEMES = {"cv": "Cross-validation", "site": "Each site left out in turn", "external": "External test set"}
_TABLES = (
    *("cohort", "samples", "predictions", "metrics", "comparisons", "added_value"),
    *("shortcuts", "stratified", "sites", "choices", "selections", "curves", "embeddings"),
)


@dataclass
class TaskResults:
    name: str
    classes: list[str]
    predictors: dict[str, Any]
    generators: dict[str, list[Path]]
    cohort: pd.DataFrame
    samples: pd.DataFrame
    predictions: pd.DataFrame
    metrics: pd.DataFrame
    comparisons: pd.DataFrame
    added_value: pd.DataFrame
    shortcuts: pd.DataFrame
    stratified: pd.DataFrame
    sites: pd.DataFrame
    choices: pd.DataFrame
    selections: pd.DataFrame
    curves: pd.DataFrame
    embeddings: pd.DataFrame
    fewest: int = FEWEST
    """People behind any value or count that is shown. It is 0 for the private pages."""

    @classmethod
    def load(cls, folder: Path, classes: list[str], generators: dict[str, list[Path]]) -> Self:
        tables = {name: files.read_wide_table(folder / f"{name}.parquet") for name in _TABLES}
        return cls(folder.name, classes, files.read_json(folder / "predictors.json"), generators, **tables)

    @cached_property
    def styles(self) -> dict[str, dict[str, Any]]:
        return plotting.looks(self.predictions["model"].unique())

    def labelled(self, source: str) -> pd.DataFrame:
        return self.cohort[(self.cohort["source"] == source) & (self.cohort["status"] == "labelled")]

    def has_small_class(self, source: str) -> bool:
        """Whether a class has so few people that nothing may be shown from which to count them."""
        return bool((self.labelled(source).groupby("label")["participant_id"].nunique() < self.fewest).any())

    def shows_only_auc(self, scheme: str) -> bool:
        """The other metrics, the curves and the confusion matrices give away the sizes of the classes."""
        return self.has_small_class("external" if scheme == "external" else "main")

    def shown_metrics(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["metric"] == "auc") | ~table["scheme"].isin(list(filter(self.shows_only_auc, SCHEMES)))]

    def _people_with(self, marked: pd.DataFrame) -> pd.Series:
        return marked.groupby(level="participant_id").any().sum()

    @cached_property
    def known(self) -> pd.DataFrame:
        return availability.known_values(self.samples)

    @cached_property
    def modalities(self) -> list[str]:
        """Those that anyone was trained on. A tracer that few people have is not named."""
        own = self.known.loc[self.cohort.query("source == 'main' and status != 'excluded'")["participant_id"].unique()]
        blocks = own.columns.get_level_values(0)
        people = self._people_with(
            pd.DataFrame({name: own.loc[:, blocks == name].any(axis=1) for name in blocks.unique()})
        )
        names = (name if count >= self.fewest else name.partition(":")[0] for name, count in people.items() if count)
        return list(dict.fromkeys(names))

    @property
    def rare_categories(self) -> set[str]:
        """The clinical features, like `job=pilot`, that are named after a value of a few people."""
        named = [column for column in self.samples if column[0] == CLINICAL and "=" in column[2]]
        people = self._people_with(self.samples[named] == 1).groupby(level=2).max()
        return set(people.index[people < self.fewest])

    def confounders(self, scheme: str = "cv") -> list[str]:
        return self.shortcuts.query("confounder and scheme == @scheme")["factor"].tolist()

    def matched(self, scheme: str = "cv") -> pd.DataFrame:
        return self.stratified[self.stratified["scheme"] == scheme]

    @property
    def late_diagnoses(self) -> int:
        """People whose dementia may have begun before the horizon, but counts from its date after it."""
        return len(self.cohort.query("source == 'main' and status == 'unlabelled' and dementia_by_horizon == 0"))

    @property
    def lacking(self) -> dict[str, list[str]]:
        """For each model, the predictors of its own that the external set lacks."""
        rows = self.main(self.choices, "external")
        return {model: list(names) for model, names in zip(rows["model"], rows["lacking"], strict=True) if len(names)}

    def smallest_class(self, source: str = "main") -> tuple[str, int]:
        """Its name and its people."""
        own = self.labelled(source).groupby("label")["participant_id"].nunique().reindex(self.classes, fill_value=0)
        return own.idxmin(), own.min()

    def main(self, table: pd.DataFrame, scheme: str = "cv") -> pd.DataFrame:
        return table[(table["experiment"] == "main") & (table["scheme"] == scheme)]

    def ranking(self, scheme: str = "cv") -> pd.DataFrame:
        """Each model's AUC, the best first."""
        return (
            self.main(self.metrics, scheme)
            .query("metric == 'auc'")
            .sort_values("value", ascending=False, kind="stable")
        )

    def gaps(self, best: str, scheme: str = "cv") -> pd.DataFrame:
        """How far each other model lies behind one, the nearest first."""
        pairs = self.main(self.comparisons, scheme)
        turned = pairs.rename(columns={"model": "against", "against": "model", "low": "high", "high": "low"})
        turned[["difference", "low", "high"]] *= -1
        both = pd.concat([pairs, turned])
        return both[both["model"] == best].sort_values("difference")

    def at_index(self, visits: pd.DataFrame) -> pd.DataFrame:
        """The samples that are not excluded, with the clinical values of their index visit."""
        kept = self.cohort.query("status != 'excluded'")[
            ["participant_id", "sample_id", "index_months", "label", "source"]
        ]
        values = visits.drop(columns=kept.columns.drop("participant_id"), errors="ignore")
        return kept.merge(
            values, how="left", left_on=["participant_id", "index_months"], right_on=["participant_id", "months"]
        )
