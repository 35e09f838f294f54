"""What the fits chose: their settings, and the regions that they selected."""

import json

import pandas as pd

from cogcast.evaluation.metrics import GROUPS

# What the fit selected, what it adjusted for, and which of its predictors an external set lacks.
LISTS = ["selected", "adjusted_for", "lacking"]


def of_folds(fits: pd.DataFrame) -> pd.DataFrame:
    """A row for each fold with its `setting` and the `LISTS`, or for a model with why it was `skipped`."""
    folds = fits.reindex(columns=[*GROUPS, "repeat", "fold", "choice"]).drop_duplicates(ignore_index=True)
    chosen = pd.DataFrame(map(json.loads, folds.pop("choice")), columns=["setting", *LISTS, "skipped"])
    chosen["setting"] = chosen["setting"].map(json.dumps, na_action="ignore")
    chosen[LISTS] = chosen[LISTS].astype(object).where(chosen[LISTS].notna(), None)
    return folds.join(chosen.astype({"setting": "str", "skipped": "str"}))


def selections(folds: pd.DataFrame) -> pd.DataFrame:
    """The share of folds in which each region or feature was selected, the most frequent first."""
    selecting = folds.dropna(subset="selected")
    selecting = selecting.assign(share=1 / selecting.groupby(GROUPS)["selected"].transform("size"))
    shares = selecting.explode("selected").groupby([*GROUPS, "selected"], as_index=False)["share"].sum().round(9)
    return shares.sort_values([*GROUPS, "share"], ascending=[True] * 3 + [False]).rename(columns={"selected": "region"})
