"""A task's data, and its division into people to train on and people to test on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from cogcast.errors import StudyError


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
        X, cohort, splits = (pd.read_parquet(folder / f"{name}.parquet") for name in ("samples", "cohort", "splits"))
        return cls(X, cohort.set_index(["participant_id", "sample_id"]).loc[X.index].reset_index(), splits)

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

    def external(self) -> Iterator[Fold]:
        fold = self.holding_out("external", 0, 0, ~self.own)
        if fold.testing.any():
            yield fold
