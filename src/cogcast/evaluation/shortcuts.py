"""What the study's design predicts by itself, and what the models predict among people who are alike in it.

A model can tell a site from its scanner's offsets, and who had a PET from the gaps in its input. Where those go with
the label, its AUC says nothing about the disease.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cogcast.evaluation import metrics
from cogcast.evaluation.folds import Dataset
from cogcast.features.samples import CLINICAL, COVARIATE

FOLLOW_UP = "length of follow-up"
OVERALL, CONFOUNDERS = "everyone", "confounders"
WITHIN_COLUMNS = ["within", "model", "value", "low", "high", "p"]
PRIOR_PEOPLE = 4  # how far the rate in a small stratum is drawn toward the cohort's
SUSPECT_ERRORS = 0.5  # a factor this many standard errors above chance counts as a confounder


def _joint(columns: pd.DataFrame) -> pd.Series:
    """A number for each combination of values. Being unknown is a value too."""
    if columns.columns.empty:
        return pd.Series(0, columns.index)
    return columns.groupby(list(columns), dropna=False).ngroup()


def _availability(data: Dataset) -> tuple[pd.Series, pd.Series]:
    """Which tracers each sample has, and which modalities at which visits."""
    blocks = data.X.columns.droplevel(2)
    measured = [key for key in blocks.unique() if key[0] not in (CLINICAL, COVARIATE)]
    tracers: dict[tuple[str, str], pd.Series] = {}
    has: dict[tuple[str, str], np.ndarray] = {}
    for block, visit in measured:
        present, key = (
            data.X.loc[:, blocks.isin([(block, visit)])].notna().to_numpy().any(axis=1),
            (block.partition(":")[0], visit),
        )
        has[key] = has.get(key, False) | present
        tracers[key] = tracers.get(key, pd.Series(None, data.cohort.index, "str")).mask(present, block)
    # A person without a PET joins its commonest tracer, or this would measure availability again.
    usual = [names.fillna(names.mode().get(0, "")) for names in tracers.values()]
    tables = (pd.DataFrame(dict(enumerate(columns)), data.cohort.index) for columns in (usual, has.values()))
    return _joint(next(tables)), _joint(next(tables))


def _follow_up(cohort: pd.DataFrame) -> pd.Series:
    """Fifths of the months from the index to the last visit, counted in half years."""
    half_years = (cohort["followed_months"] / 6).round()
    return (half_years.rank(method="min", pct=True) * 5).clip(upper=4.5) // 1


def factors(data: Dataset) -> pd.DataFrame:
    """The stratum of each labelled sample of the study's own people (row, by `sample_id`) under each factor."""
    tracer, modalities = _availability(data)
    cohort = data.cohort[data.own & data.cohort["label"].notna()]
    strata = {
        "site": _joint(cohort[["site"]]),
        "study phase": _joint(cohort[["phase"]]),
        "tracer": tracer,
        "available modalities": modalities,
        FOLLOW_UP: _follow_up(cohort),
    }
    return pd.DataFrame(strata).loc[cohort.index].set_axis(cohort["sample_id"])


def _rates(data: Dataset, strata: pd.Series, classes: list[str]) -> pd.DataFrame:
    """Cross-validated predictions from the classes' rates in each stratum, relative to those in the whole fold."""
    rows = data.cohort.dropna(subset="label").merge(data.splits, on="participant_id")
    truth = pd.DataFrame({f"p_{name}": (rows["label"] == name) * rows["weight"] for name in classes})

    def outside_fold(*by: pd.Series) -> pd.DataFrame:
        return truth.groupby([*by]).transform("sum") - truth.groupby([*by, rows["fold"]]).transform("sum")

    everyone, alike = outside_fold(rows["repeat"]), outside_fold(rows["repeat"], rows["sample_id"].map(strata))
    prior = everyone.div(everyone.sum(axis=1), axis=0)
    counts = alike + PRIOR_PEOPLE * prior
    return rows.join(counts.div(counts.sum(axis=1), axis=0) / prior).assign(scheme="cv")


def alone(data: Dataset, strata: pd.DataFrame, classes: list[str], seed: int) -> pd.DataFrame:
    """The AUC of each factor by itself, which is NaN if it does not vary, and whether it counts as a `confounder`.

    Follow-up never does. It is settled after the index visit, often by the outcome itself.
    """
    draws, found = metrics.resample_people(data.splits, seed), []
    for name, own in strata.items():
        aucs = np.full(len(draws), np.nan)
        if own.nunique() > 1:
            aucs = metrics.mean_resampled_auc(_rates(data, own, classes), classes, draws)
        suspect = aucs[0] > 0.5 + SUSPECT_ERRORS * pd.Series(aucs[1:]).std()
        found.append((name, *metrics.interval(aucs), suspect and name != FOLLOW_UP))
    return pd.DataFrame(found, columns=["factor", "value", "low", "high", "confounder"])


def confounding(strata: pd.DataFrame, by_itself: pd.DataFrame) -> pd.Series:
    """The strata of people who are alike in every confounder."""
    return _joint(strata[by_itself.loc[by_itself["confounder"], "factor"]])


def _against_chance(rows: pd.DataFrame, classes: list[str], draws: pd.DataFrame) -> Iterator[tuple]:
    """Each model's AUC, and a one-sided p that allows for picking the best (Westfall and Young's maximum)."""
    aucs = pd.DataFrame(
        {model: metrics.mean_resampled_auc(own, classes, draws) for model, own in rows.groupby("model", sort=False)}
    )
    error = aucs[1:].std().clip(lower=1e-9)
    luckiest = ((aucs[1:] - aucs.iloc[0]) / error).max(axis=1).dropna()
    for model, own in aucs.items():
        beaten = (luckiest >= (own[0] - 0.5) / error[model]).sum()
        yield model, *metrics.interval(own.to_numpy()), (beaten + 1) / (len(luckiest) + 1)


def within(
    predictions: pd.DataFrame, strata: pd.DataFrame, joint: pd.Series, classes: list[str], seed: int
) -> pd.DataFrame:
    """The main cross-validated AUCs among `everyone`, within each factor that varies, and within the `confounders`."""
    rows = predictions.query("experiment == 'main' and scheme == 'cv'")
    if rows.empty:
        return pd.DataFrame(columns=WITHIN_COLUMNS)
    groupings = {OVERALL: 0 * joint, **strata.loc[:, strata.nunique() > 1], CONFOUNDERS: joint}
    draws = metrics.resample_people(rows, seed)
    known: dict[bytes, list[tuple]] = {}  # the confounders are often one factor, or none
    found = []
    for name, own in groupings.items():
        if (key := pd.factorize(own)[0].tobytes()) not in known:
            known[key] = list(_against_chance(metrics.within(rows, own) if own.nunique() > 1 else rows, classes, draws))
        found += [(name, *row) for row in known[key]]
    return pd.DataFrame(found, columns=WITHIN_COLUMNS)
