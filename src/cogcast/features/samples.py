"""The samples that a model is given.

As a table, samples have the row index (`participant_id`, `sample_id`) and the column index (`modality`,
`visit`, `feature`); NaN is missing. The columns of the modality `covariate` never predict: `site` and `age`
serve the adjustments. A plain array or table counts as one modality, with a person a row.
"""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

LEVELS = ["modality", "visit", "feature"]
CLINICAL, COVARIATE = "clinical", "covariate"


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each column over its known values; 0 where there are none."""
    known = ~np.isnan(values)
    count = np.maximum(known.sum(axis=0), 1)
    mean = np.sum(values, axis=0, where=known) / count
    return mean, np.sum((values - mean) ** 2, axis=0, where=known) / count


@dataclass(frozen=True)
class Samples:
    values: np.ndarray
    columns: np.ndarray
    """The modality, visit and feature of each column of `values`."""
    people: np.ndarray
    sites: np.ndarray
    ages: np.ndarray

    @classmethod
    def of(cls, X: Any) -> Self:
        table = pd.DataFrame(X)
        names = [
            tuple(map(str, name)) if table.columns.nlevels == 3 else ("features", "0", str(name))
            for name in table.columns
        ]
        covariates = {name[2]: table.iloc[:, at] for at, name in enumerate(names) if name[0] == COVARIATE}
        kept = [at for at, name in enumerate(names) if name[0] != COVARIATE]
        by_person = "participant_id" in table.index.names
        return cls(
            np.ascontiguousarray(table.iloc[:, kept].to_numpy(float)),
            np.array([names[at] for at in kept], str).reshape(-1, 3),
            pd.factorize(table.index.get_level_values("participant_id"))[0] if by_person else np.arange(len(table)),
            pd.Series(covariates.get("site"), table.index, "str").fillna("").to_numpy(str),
            pd.Series(covariates.get("age"), table.index, float).to_numpy(),
        )

    def __len__(self) -> int:
        return len(self.values)

    def rows(self, which: np.ndarray) -> Self:
        return replace(
            self,
            values=self.values[which],
            people=self.people[which],
            sites=self.sites[which],
            ages=self.ages[which],
        )

    def only(self, which: np.ndarray) -> Self:
        """The columns of a mask."""
        if which.all():
            return self
        return replace(self, values=self.values.compress(which, axis=1), columns=self.columns[which])

    def with_columns(self, columns: np.ndarray) -> Self:
        """These columns, in this order. A whole modality or visit may be absent, and is then missing."""
        if np.array_equal(columns, self.columns):
            return self
        at = pd.MultiIndex.from_arrays(self.columns.T).get_indexer(pd.MultiIndex.from_arrays(columns.T))
        given = set(map(tuple, self.columns[:, :2].tolist()))
        absent = [name for name in columns[at < 0].tolist() if tuple(name[:2]) in given or (at < 0).all()]
        if absent:
            raise ValueError(f"X lacks the column {absent[0]}, which the model was fitted on")
        return replace(self, values=np.where(at < 0, np.nan, self.values[:, at]), columns=columns)

    @property
    def modalities(self) -> list[str]:
        return list(dict.fromkeys(self.columns[:, 0].tolist()))

    def modality(self, name: str) -> Self:
        return self.only(self.columns[:, 0] == name)

    def matching(self, pattern: str, modality: str | None = None) -> Self:
        """The features whose names start with a pattern, in any letter case."""
        found = np.array([bool(re.match(pattern, name, re.IGNORECASE)) for name in self.columns[:, 2]], bool)
        return self.only(found & (self.columns[:, 0] == modality) if modality else found)

    @property
    def is_pair(self) -> np.ndarray:
        """Which columns are the connectivity of two regions, like `fc_A__B`."""
        return np.char.find(self.columns[:, 2], "__") >= 0

    def by_visit(self) -> np.ndarray:
        """One modality's values by (visit, row, feature). A missed visit takes the person's nearest other one."""
        months = np.array(list(dict.fromkeys(self.columns[:, 1].tolist())))
        if len(months) == 1:
            return self.values[None]
        stacked = np.stack([self.values[:, self.columns[:, 1] == visit] for visit in months])
        filled = stacked.copy()
        for at, visit in enumerate(months.astype(float)):
            for other in np.argsort(np.abs(months.astype(float) - visit), kind="stable")[1:]:
                filled[at] = np.where(np.isnan(filled[at]), stacked[other], filled[at])
        return filled

    @property
    def present(self) -> np.ndarray:
        """Which rows have any value."""
        return ~np.isnan(self.values).all(axis=1)

    @property
    def filled(self) -> np.ndarray:
        """The values with 0 for the missing ones: the training mean, once they are standardised."""
        return np.where(np.isnan(self.values), 0, self.values)
