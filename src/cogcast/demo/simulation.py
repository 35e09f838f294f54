"""Cohorts with the flaws of real ones and a known truth, on which to check what a report concludes.

Everyone starts with MCI. The modalities `mri` and `pet` have 20 features each.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import expit

from cogcast.sources.manifest import DAYS_A_MONTH

HORIZON = 24
SCHEDULE = np.array([0, 6, 12, 18, 24, 36, 48])
SITE_SHARES = np.array([0.28, 0.2, 0.15, 0.12, 0.1, 0.07, 0.05, 0.03])
FEATURES = {modality: [f"{modality}_{number}" for number in range(20)] for modality in ("mri", "pet")}
CLINICAL = ["age", "sex", "mmse"]
DOWNLOAD = pd.Timestamp(2026, 1, 1)


@dataclass(frozen=True)
class Scenario:
    signal: Literal["none", "clinical", "measured"] = "none"
    """What bears on the risk: nothing; MMSE, and age in a U shape; or MMSE and what the scans measure."""
    sites: bool = False
    """Sites differ in their risk, and their scanners add offsets."""
    missing: bool = False
    """30% of those who will convert have a PET, and 75% of the others."""
    censoring: bool = False
    """People miss visits and drop out, and 30% enrolled too recently for the horizon, on a newer scanner."""
    dated: bool = True
    """Visits have dates, and not only months."""
    seed: int = 0

    def people(self, count: int, sample: int = 0) -> pd.DataFrame:
        """With their true `risk`, and whether each `converts`. Another `sample` has the same sites and scanners."""
        world, rng = np.random.default_rng([self.seed, 0]), np.random.default_rng([self.seed, 1, sample])
        site = rng.choice(len(SITE_SHARES), count, p=SITE_SHARES)
        recent = self.censoring & (rng.random(count) < 0.3)
        age, memory, pathology = rng.normal(size=(3, count))
        effects = {"none": 0, "clinical": 0.6 * (age**2 - 1) - 0.4 * memory, "measured": pathology - 0.4 * memory}
        risk = expit(-1 + effects[self.signal] + self.sites * world.normal(0, 0.8, len(SITE_SHARES))[site])
        onset = HORIZON * rng.exponential(size=count) / -np.log1p(-risk)
        columns = {
            "participant_id": [f"p{number}" for number in range(count)],
            "site": [f"site{number}" for number in site],
            "age": (73 + 7 * age).round(1),
            "sex": rng.choice(["F", "M"], count),
            "mmse": (26 + 1.8 * memory).round().clip(0, 30),
            "recent": recent,
            "enrolled_months_ago": np.where(recent, rng.uniform(7, 20, count), rng.uniform(50, 120, count)),
            "risk": risk,
            "onset": onset,
            "converts": onset <= HORIZON,
        }
        for modality, names in FEATURES.items():
            values = rng.normal(size=(count, len(names))) + 0.6 * pathology[:, None] * (np.arange(len(names)) < 4)
            values += self.sites * world.normal(0, 0.7, (len(SITE_SHARES), len(names)))[site]
            values += recent[:, None] * world.normal(0, 0.7, len(names))
            if self.missing and modality == "pet":
                values[rng.random(count) > np.where(onset <= HORIZON, 0.3, 0.75)] = np.nan
            columns |= dict(zip(names, values.T.round(4), strict=True))
        return pd.DataFrame(columns)

    def visits(self, people: pd.DataFrame) -> pd.DataFrame:
        rng, shape = np.random.default_rng([self.seed, 2]), (len(people), len(SCHEDULE))
        months = (SCHEDULE + (SCHEDULE > 0) * rng.normal(0, 0.5, shape).clip(-2, 2)).round(2)
        demented = months >= people[["onset"]].to_numpy()
        ago = people[["enrolled_months_ago"]].to_numpy() - months
        seen = ago >= 0
        if self.censoring:
            leaves = rng.random(shape) < np.where(demented, 0.3, 0.07)  # after the visit
            seen &= (leaves.cumsum(axis=1) - leaves == 0) & ((SCHEDULE == 0) | (rng.random(shape) > 0.1))
        table = people.iloc[np.nonzero(seen)[0]][["participant_id", "site", *CLINICAL]]
        table = table.assign(months=months[seen], diagnosis=np.where(demented[seen], "AD", "MCI"))
        dates = DOWNLOAD - pd.to_timedelta((ago[seen] * DAYS_A_MONTH).round(), unit="D")
        return table.assign(date=dates) if self.dated else table

    def write(self, people: pd.DataFrame, folder: Path) -> None:
        """A source of kind `tables`."""
        folder.mkdir(parents=True, exist_ok=True)
        self.visits(people).to_csv(folder / "visits.csv", index=False)
        for modality, names in FEATURES.items():
            people[["participant_id", *names]].dropna().to_csv(folder / f"{modality}.csv", index=False)
