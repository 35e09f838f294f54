"""Allow for the people who were lost before a task's horizon.

A converter is labelled as soon as dementia is seen, but a stable person only at the horizon, so the labelled people
hold too many converters. Each is therefore weighted by the inverse of their chance of staying under observation for
that long (Robins and Rotnitzky 1992). That chance is estimated within groups whose follow-up differs, and a group
that almost never reaches the horizon loses its labels, since no weight could stand in for its stable people.
"""

import numpy as np
import pandas as pd

from cogcast.features.samples import moments

RARELY_FOLLOWED = "too few people like them were followed to the horizon"
LEAST_RETENTION = 0.25  # of a group, as a share of the best group's
FEWEST_IN_GROUP, MOST_GROUPS = 15, 6
SPLIT_CHI_SQUARE = 12  # well above the usual 3.84, since the tree tries every cut
COMPONENTS = 20
SCHEDULED = 2 / 3  # of the stable people are seen at the horizon, where a visit is scheduled there


def _retention(rows: pd.DataFrame, months: np.ndarray) -> np.ndarray:
    """Kaplan and Meier's chance of not being lost before each of `months`. On one visit, dementia comes first."""
    observed, lost = rows["observed_months"].to_numpy(), rows["dementia_by_horizon"].isna().to_numpy()
    times, leaving = np.unique(observed[lost], return_counts=True)
    staying = len(observed) - np.searchsorted(np.sort(observed), times, side="right")
    return np.r_[1, np.cumprod(staying / (staying + leaving))][np.searchsorted(times, months)]


def _group_weights(rows: pd.DataFrame) -> pd.Series:
    known = rows.dropna(subset="dementia_by_horizon")
    weight = pd.Series(1 / _retention(rows, known["observed_months"].to_numpy()), known.index)
    # Dementia in a gap may have come before the horizon or after it. The labelled people stand in for both cases.
    labelled, dementia = known["status"] == "labelled", known["dementia_by_horizon"]
    for outcome, chance in ((0, 1 - dementia), (1, dementia)):
        alike = labelled & (dementia == outcome)
        if alike.any():
            weight[alike] *= (weight * chance).sum() / weight[alike].sum()
    return weight[labelled]


def weights(cohort: pd.DataFrame) -> pd.Series:
    """How many people each labelled sample stands for, going by these rows alone. It is 1 without censoring."""
    followed = cohort.dropna(subset="observed_months") if "observed_months" in cohort else cohort[:0]
    if followed.empty:
        return pd.Series(1.0, cohort.index)
    groups = followed.groupby(["source", "follow_up_group"])
    return pd.concat(_group_weights(rows) for _, rows in groups).reindex(cohort.index, fill_value=1.0)


def _loss_score(rows: pd.DataFrame, measured: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """How much each person resembles those who were lost, by a regression that has not seen that person."""
    from sklearn.linear_model import RidgeCV
    from sklearn.utils.extmath import randomized_svd

    traits = pd.get_dummies(rows[["site", "phase"]], dtype=float).to_numpy(float)
    if measured.size:  # a change of scanner shows in the features' main components
        mean, variance = moments(measured)
        standardised = np.nan_to_num((measured - mean) / np.sqrt(variance).clip(1e-12), copy=False)
        components, sizes, _ = randomized_svd(standardised, COMPONENTS, random_state=0)
        traits = np.hstack([traits, components * sizes / sizes.max(initial=1e-12) * np.sqrt(len(rows))])
    score, folds = np.zeros(len(rows)), np.arange(len(rows)) % 5
    for fold in range(5 if traits.size else 0):
        fitted = RidgeCV(np.logspace(-1, 3, 5)).fit(traits[folds != fold], lost[folds != fold])
        score[folds == fold] = (traits[folds == fold] - traits.mean(axis=0)) @ fitted.coef_
    return score


def _groups(rows: pd.DataFrame, measured: np.ndarray) -> np.ndarray:
    """Split people by what was known at their index visit, wherever that clearly changes the share who are lost."""
    lost = rows["dementia_by_horizon"].isna().to_numpy(float)
    if min(lost.sum(), len(rows) / 2) < FEWEST_IN_GROUP:
        return np.zeros(len(rows))
    from sklearn.tree import DecisionTreeRegressor  # slow to load, and most tasks never come here

    traits = np.column_stack([_loss_score(rows, measured, lost), rows["months_to_end"].fillna(-1)])
    tree = DecisionTreeRegressor(
        max_leaf_nodes=MOST_GROUPS,
        min_samples_leaf=FEWEST_IN_GROUP,
        min_impurity_decrease=SPLIT_CHI_SQUARE * lost.var() / len(lost),
        monotonic_cst=[1, 0],
        random_state=0,
    )
    return np.unique(tree.fit(traits, lost).apply(traits), return_inverse=True)[1]


def _gaps_settled(cohort: pd.DataFrame) -> pd.Series:
    """`dementia_by_horizon`, where a gap may hide an earlier onset only if the person missed a scheduled visit.

    Without a visit at the horizon, as in a table of dates of onset, dementia counts from its own date.
    """
    seen = cohort["seen_at_horizon"].where(cohort["label"] == "sMCI").astype(float)
    unscheduled = seen.groupby(cohort["source"]).transform("mean") < SCHEDULED
    dementia = cohort["dementia_by_horizon"]
    return dementia.mask(unscheduled & (dementia < 1), 0)


def allow_for(cohort: pd.DataFrame, measured: np.ndarray) -> pd.DataFrame:
    """The cohort with each sample's `follow_up_group` and `weight`. `measured` has its features at the index visit."""
    cohort = cohort.assign(dementia_by_horizon=_gaps_settled(cohort), follow_up_group=np.nan)
    del cohort["seen_at_horizon"]
    for _, rows in cohort.dropna(subset="observed_months").groupby("source"):
        cohort.loc[rows.index, "follow_up_group"] = groups = _groups(rows, measured[rows.index])
        retention = {group: _retention(own, np.array(np.inf)) for group, own in rows.groupby(groups)}
        for group, own in rows.groupby(groups):
            mostly_lost = own["dementia_by_horizon"].isna().mean() > 0.5
            if mostly_lost and retention[group] < LEAST_RETENTION * max(retention.values()):
                cohort.loc[own.index, ["label", "observed_months", "dementia_by_horizon"]] = np.nan
                cohort.loc[own.index, ["status", "reason"]] = "unlabelled", RARELY_FOLLOWED
    return cohort.assign(weight=weights(cohort).where(cohort["status"] == "labelled"))
