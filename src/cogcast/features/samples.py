"""The samples that a model is given.

As a table, samples have the row index (`participant_id`, `sample_id`) and the column index (`modality`,
`visit`, `feature`); NaN is missing. The columns of the modality `covariate` never predict: `site`, `age` and
`sex` serve the adjustments, and `interval_days` and `weight` are for training alone. A column of the feature
`voxels` holds a 3-D array in each cell, or None. A plain array or table counts as one modality, with a person a row.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

LEVELS = ["modality", "visit", "feature"]
CLINICAL, COVARIATE = "clinical", "covariate"
VOXELS = "voxels"
SEX_CODES = {"F": 0.0, "M": 1.0}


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
    sexes: np.ndarray
    """1 for M, 0 for F."""
    weights: np.ndarray
    """How many people each labelled row stands for, where others were lost before the horizon."""
    intervals: np.ndarray
    """Days to the diagnosis that gave the label. They are known only afterwards, and so never score a row."""
    volumes: dict[str, np.ndarray] = field(default_factory=dict)
    """For some modalities, each row's latest volume or None."""

    @classmethod
    def of(cls, X: Any) -> Self:
        table = pd.DataFrame(X)
        names = [
            tuple(map(str, name)) if table.columns.nlevels == 3 else ("features", "0", str(name))
            for name in table.columns
        ]
        covariates = {name[2]: table.iloc[:, at] for at, name in enumerate(names) if name[0] == COVARIATE}
        imaged = [at for at, name in enumerate(names) if name[2] == VOXELS and table.dtypes.iloc[at] == "object"]
        kept = [at for at, name in enumerate(names) if name[0] != COVARIATE and at not in imaged]
        volumes: dict[str, np.ndarray] = {}
        for at in sorted(imaged, key=lambda at: float(names[at][1])):
            cells = table.iloc[:, at]
            earlier = volumes.get(names[at][0], np.full(len(table), None))
            volumes[names[at][0]] = np.where(cells.notna(), cells.to_numpy(), earlier)
        by_person = "participant_id" in table.index.names
        return cls(
            np.ascontiguousarray(table.iloc[:, kept].to_numpy(float)),
            np.array([names[at] for at in kept], str).reshape(-1, 3),
            pd.factorize(table.index.get_level_values("participant_id"))[0] if by_person else np.arange(len(table)),
            pd.Series(covariates.get("site"), table.index, "str").fillna("").to_numpy(str),
            pd.Series(covariates.get("age"), table.index, float).to_numpy(),
            pd.Series(covariates.get("sex"), table.index, "str").map(SEX_CODES).to_numpy(float),
            pd.Series(covariates.get("weight"), table.index, float).fillna(1).to_numpy(),
            pd.Series(covariates.get("interval_days"), table.index, float).to_numpy(),
            volumes,
        )

    @classmethod
    def nobody(cls, columns: np.ndarray) -> Self:
        return replace(cls.of(np.empty((0, 0))), values=np.empty((0, len(columns))), columns=columns)

    def __len__(self) -> int:
        return len(self.values)

    def rows(self, which: np.ndarray) -> Self:
        return replace(
            self,
            values=self.values[which],
            people=self.people[which],
            sites=self.sites[which],
            ages=self.ages[which],
            sexes=self.sexes[which],
            weights=self.weights[which],
            intervals=self.intervals[which],
            volumes={name: cells[which] for name, cells in self.volumes.items()},
        )

    def only(self, which: np.ndarray) -> Self:
        """The columns of a mask."""
        if which.all():
            return self
        return replace(self, values=self.values.compress(which, axis=1), columns=self.columns[which])

    def volumes_of(self, modality: str) -> np.ndarray:
        """Each row's volume, or None, also where no row has one."""
        return self.volumes.get(modality, np.full(len(self), None))

    def with_volumes(self, modalities: Iterable[str]) -> Self:
        return replace(self, volumes={name: self.volumes[name] for name in modalities if name in self.volumes})

    @property
    def has_volume(self) -> dict[str, np.ndarray]:
        return {name: pd.notna(cells) for name, cells in self.volumes.items()}

    def with_columns(self, columns: np.ndarray) -> Self:
        """These columns, in this order. A whole modality or visit may be absent, and is then missing."""
        if np.array_equal(columns, self.columns):
            return self
        at = pd.MultiIndex.from_arrays(self.columns.T).get_indexer(pd.MultiIndex.from_arrays(columns.T))
        given = set(map(tuple, self.columns[:, :2].tolist()))
        unrelated = (at < 0).all() and not self.volumes
        absent = [name for name in columns[at < 0].tolist() if tuple(name[:2]) in given or unrelated]
        if absent:
            raise ValueError(f"X lacks the column {absent[0]}, which the model was fitted on")
        values = np.full((len(self), len(columns)), np.nan)
        values[:, at >= 0] = self.values[:, at[at >= 0]]
        return replace(self, values=values, columns=columns)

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
    def relative_weights(self) -> np.ndarray:
        """The weights with a mean of 1, so that a penalty keeps its strength."""
        return self.weights / self.weights.mean()

    @property
    def filled(self) -> np.ndarray:
        """The values with 0 for the missing ones: the training mean, once they are standardised."""
        return np.where(np.isnan(self.values), 0, self.values)
