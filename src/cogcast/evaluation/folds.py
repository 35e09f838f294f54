"""A task's data, and its division into people to train on and people to test on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from cogcast import files
from cogcast.cohort import censoring
from cogcast.cohort.splits import MIN_TRAINING_PEOPLE
from cogcast.errors import StudyError
from cogcast.features.samples import COVARIATE, Samples

WEIGHT = (COVARIATE, "0", "weight")


class Fold(NamedTuple):
    scheme: str
    repeat: int
    fold: int
    training: np.ndarray
    testing: np.ndarray


@dataclass
class Dataset:
    X: pd.DataFrame
    cohort: pd.DataFrame
    """The cohort's row for each row of `X`."""
    splits: pd.DataFrame

    @classmethod
    def load(cls, folder: Path) -> Self:
        """From a task's folder of results."""
        X, cohort, splits = (
            files.read_wide_table(folder / f"{name}.parquet") for name in ("samples", "cohort", "splits")
        )
        return cls(X, cohort.set_index(["participant_id", "sample_id"]).loc[X.index].reset_index(), splits)

    def training(self, fold: Fold) -> tuple[pd.DataFrame, np.ndarray]:
        """`X` and `y` of a fold's training rows, whose weights owe nothing to the held-out people."""
        X = self.X[fold.training]
        if WEIGHT in X:
            X[WEIGHT] = censoring.weights(self.cohort[fold.training]).to_numpy()
        return X, self.y[fold.training]

    @property
    def y(self) -> np.ndarray:
        return self.cohort["label"].to_numpy(object, na_value=None)

    @property
    def own(self) -> np.ndarray:
        """The rows that are not of the external test set."""
        return (self.cohort["source"] == "main").to_numpy()

    def holding_out(self, scheme: str, repeat: int, fold: int, held: np.ndarray) -> Fold:
        """Test on the labelled rows of `held`, and train on the other rows of the study's own people."""
        training, people = self.own & ~held, self.cohort["participant_id"]
        if shared := set(people[training]) & set(people[held]):
            raise StudyError(f"{min(shared)} is in both the training and the test people of a {scheme} fold")
        return Fold(scheme, repeat, fold, training, held & self.cohort["label"].notna().to_numpy())

    def cross_validation(self) -> Iterator[Fold]:
        if (twice := self.splits.duplicated(["participant_id", "repeat"])).any():
            raise StudyError(f"{self.splits['participant_id'][twice].iloc[0]} is in two folds of one repeat")
        for (repeat, fold), held in self.splits.groupby(["repeat", "fold"])["participant_id"]:
            yield self.holding_out("cv", repeat, fold, self.cohort["participant_id"].isin(held).to_numpy())

    def by_site(self) -> Iterator[Fold]:
        """A person belongs to the site of their first sample. Those without one are only trained on."""
        sites = (
            pd.Series(Samples.of(self.X).sites).groupby(self.cohort["participant_id"]).transform("first").to_numpy(str)
        )
        labelled = self.own & self.cohort["label"].notna().to_numpy()
        names = sorted(set(sites[labelled]) - {""})
        if len(names) < 2:
            raise StudyError("evaluation.leave_site_out needs people from two or more sites, in a column `site`")
        for number, name in enumerate(names):
            fold = self.holding_out("site", 0, number, self.own & (sites == name))
            people = self.cohort[fold.training].groupby("label")["participant_id"].nunique()
            if people.reindex(self.cohort["label"][labelled].unique(), fill_value=0).min() < MIN_TRAINING_PEOPLE:
                raise StudyError(f"evaluation.leave_site_out: without the site {name}, a class has too few people")
            yield fold

    def folds(self, by_site: bool = False) -> list[Fold]:
        return [*self.cross_validation(), *(self.by_site() if by_site else []), *self.external()]

    def fold(self, name: str) -> Fold:
        """`r0f1` is the second fold of the first repeat. `all` trains on everyone, and tests on any external set."""
        if name == "all":
            return self.holding_out("external", 0, 0, ~self.own)
        return next(fold for fold in self.cross_validation() if name == f"r{fold.repeat}f{fold.fold}")

    def external(self) -> Iterator[Fold]:
        fold = self.fold("all")
        if fold.testing.any():
            yield fold
