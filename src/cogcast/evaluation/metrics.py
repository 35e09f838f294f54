"""Metrics of predictions, with intervals that resample people.

A metric is computed on the pooled folds of each repeat, and averaged over the repeats. With two classes it is
that of the last, the positive one. With more, a metric of one class against the rest is averaged over them.
Each function takes a matrix of weights, with a row for each resample, and gives a value for each row.

Metrics that rank people compare them only within a stratum: a site that was left out, or one that matching gave.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

RESAMPLES = 1000
STEP = 1e-3
FEW_PEOPLE = 30  # in a class
FEWEST_PAIRS = 8  # of people who share a stratum but not a class, each person in one pair
GROUPS = ["model", "experiment", "scheme"]


def resample_people(predictions: pd.DataFrame, seed: int, scheme: str = "cv") -> pd.DataFrame:
    """How often each person (column) is drawn in each resample (row). Row 0 is the sample itself.

    In a cross-validation, a chance likeness of two people counts twice, since each is trained on when the other is
    tested. That can double the variance, so a resample draws only half as many people. An external set has no such
    dependence.
    """
    people = np.sort(predictions["participant_id"].unique())
    drawn = len(people) if scheme == "external" else -(-len(people) // 2)
    draws = np.random.default_rng(seed).multinomial(drawn, np.full(len(people), 1 / len(people)), RESAMPLES)
    return pd.DataFrame(np.vstack([np.ones(len(people)), draws]), columns=people)


def interval(resampled: np.ndarray) -> tuple[float, float, float]:
    """The sample's own value, and the middle 95% of the resamples that have one."""
    return resampled[0], *pd.Series(resampled[1:]).quantile([0.025, 0.975])


def smallest_class(rows: pd.DataFrame) -> int:
    return rows.groupby("label")["participant_id"].nunique().min()


def auc_interval(resampled: np.ndarray, rows: pd.DataFrame, scheme: str = "cv") -> tuple[float, float, float]:
    """As `interval`, but a few cases, or none that are out of order, resample to too little spread.

    Then it is widened to Newcombe's score interval (2006, method 5), whose variance needs only the classes' sizes.
    """
    auc, low, high = interval(resampled)
    few, people = smallest_class(rows), rows["participant_id"].nunique()
    if np.isnan(auc) or (few >= FEW_PEOPLE and low < high):
        return auc, low, high
    true = np.linspace(0, 1, 2001)
    shared = (people / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    variance = true * (1 - true) * (1 + shared) / (few * max(people - few, 1)) * (1 if scheme == "external" else 2)
    covered = true[np.abs(auc - true) <= 1.96 * np.sqrt(variance)]
    return auc, np.fmin(low, covered.min()), np.fmax(high, covered.max())


def stratum(name: str) -> str:
    """The column of predictions that says whom a person may be compared with, as to one class."""
    return f"stratum_{name}"


def strata_of(rows: pd.DataFrame, name: str) -> np.ndarray:
    """Numbered from 0. Each site that was left out has a fit of its own, and so another intercept."""
    return pd.factorize(rows.get(stratum(name), rows.get("fold", 0) * (rows["scheme"] == "site")))[0]


def _weights(rows: pd.DataFrame, draws: pd.DataFrame) -> np.ndarray:
    drawn = draws.to_numpy().take(draws.columns.get_indexer(rows["participant_id"]), axis=1)
    return drawn * rows["weight"].to_numpy() if "weight" in rows else drawn


def _members(groups: np.ndarray) -> sparse.csr_array:
    """A product with this sums the columns of each group."""
    return sparse.csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))


def _ranking(truth: np.ndarray, scores: np.ndarray, weights: np.ndarray, strata: np.ndarray) -> dict[str, np.ndarray]:
    """The means over the strata, each counting by its information, as in van Elteren's test."""
    levels, level = np.unique(np.column_stack([strata, -scores]), axis=0, return_inverse=True)
    stratum, tied = levels[:, 0].astype(int), _members(level)
    members = _members(stratum)

    def tally(own: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A class's weight at each score, at that score or above, and in each whole stratum."""
        at = (weights * own) @ tied
        total = at @ members
        return at, at.cumsum(axis=1) - (total.cumsum(axis=1) - total)[:, stratum], total

    (positive, hits, positives), (negative, alarms, negatives) = tally(truth), tally(~truth)
    pairs_in_order = (negative * (hits - positive / 2)) @ members
    precisions = (positive * hits / np.maximum(hits + alarms, 1e-9)) @ members
    people = np.maximum(positives + negatives, 1e-9)
    information = (positives * negatives / people).sum(axis=1)
    return {
        "auc": (pairs_in_order / people).sum(axis=1) / np.where(information > 0, information, np.nan),
        "pr_auc": (precisions * negatives / people).sum(axis=1) / np.where(information > 0, information, np.nan),
    }


def _calibration_slope(
    truth: np.ndarray, probabilities: np.ndarray, weights: np.ndarray, strata: np.ndarray
) -> np.ndarray:
    """Of a logistic regression on the predicted log odds with an intercept for each stratum; NaN if it has none."""
    x, members = logit(probabilities.clip(1e-6, 1 - 1e-6)), _members(strata)
    x -= (x @ members / members.sum(axis=0))[strata]
    positives, negatives = (weights * truth) @ members, (weights * ~truth) @ members
    mixed = (positives > 0) & (negatives > 0)
    weights, intercepts = weights * mixed[:, strata], np.where(mixed, np.log(positives / negatives), 0)
    (slope, step), active = np.zeros((2, len(weights))), np.arange(len(weights))
    for _ in range(25):  # Newton's method, with the intercepts eliminated from each step
        p = expit(intercepts[active][:, strata] + slope[active, None] * x)
        error, curvature = weights[active] * (truth - p), weights[active] * p * (1 - p)
        g0, h0, h1 = error @ members, np.maximum(curvature @ members, 1e-12), (curvature * x) @ members
        step[active] = (error @ x - (h1 * g0 / h0).sum(axis=1)) / (curvature @ x**2 - (h1**2 / h0).sum(axis=1))
        intercepts[active] += (g0 - h1 * step[active, None]) / h0
        slope[active] += step[active]
        if not len(active := active[np.abs(step[active]) > 1e-4]):
            break
    return np.where(np.abs(step) <= 1e-4, slope, np.nan)


def _counted(classes: list[str]) -> list[int]:
    return [1] if len(classes) == 2 else list(range(len(classes)))


@np.errstate(all="ignore")
def resampled_auc(rows: pd.DataFrame, classes: list[str], draws: pd.DataFrame) -> np.ndarray:
    """The AUC of one repeat's predictions in each of `draws`.

    A resample would empty many small strata, and overstate the error. So with strata, the AUC takes a small step
    toward each resample, which is then scaled up: the infinitesimal jackknife.
    """
    weights, matched, aucs = _weights(rows, draws), stratum(classes[-1]) in rows, []
    if matched:
        weights = weights[0] + STEP * (weights / draws.to_numpy().mean(axis=1, keepdims=True) - weights[0])
    for name in (classes[k] for k in _counted(classes)):
        truth, strata = (rows["label"] == name).to_numpy(), strata_of(rows, name)
        if matched and np.minimum(np.bincount(strata, truth), np.bincount(strata, ~truth)).sum() < FEWEST_PAIRS:
            return np.full(len(draws), np.nan)
        aucs.append(_ranking(truth, rows[f"p_{name}"].to_numpy(), weights, strata)["auc"])
    auc = np.mean(aucs, axis=0)
    return (auc[0] + (auc - auc[0]) / STEP).clip(0, 1) if matched else auc


def mean_resampled_auc(rows: pd.DataFrame, classes: list[str], draws: pd.DataFrame) -> np.ndarray:
    """Averaged over the repeats of one model's predictions."""
    repeats = {repeat: resampled_auc(own, classes, draws) for repeat, own in rows.groupby("repeat")}
    return pd.DataFrame(repeats).mean(axis=1).to_numpy()


def _one_repeat(rows: pd.DataFrame, classes: list[str], weights: np.ndarray) -> dict[str, np.ndarray]:
    truth, said = (rows[name].to_numpy(str)[:, None] == np.array(classes) for name in ("label", "predicted"))
    probabilities = rows[[f"p_{name}" for name in classes]].to_numpy()
    total = weights.sum(axis=1)
    actual, called, right = weights @ truth, weights @ said, weights @ (truth & said)
    rightly_not = total[:, None] - actual - called + right
    of_class = {
        "sensitivity": right / actual,
        "specificity": rightly_not / (total[:, None] - actual),
        "ppv": right / called,
        "npv": rightly_not / (total[:, None] - called),
        "f1": 2 * right / (actual + called),
    }
    counted, strata = _counted(classes), strata_of(rows, classes[-1])
    curves = [
        _ranking(truth[:, k], probabilities[:, k], weights, strata)
        | {"calibration_slope": _calibration_slope(truth[:, k], probabilities[:, k], weights, strata)}
        for k in counted
    ]
    spread = np.sqrt((total**2 - (called**2).sum(axis=1)) * (total**2 - (actual**2).sum(axis=1)))
    return {
        **{name: np.mean([curve[name] for curve in curves], axis=0) for name in curves[0]},
        "accuracy": right.sum(axis=1) / total,
        "balanced_accuracy": of_class["sensitivity"].mean(axis=1),
        **{name: values[:, counted].mean(axis=1) for name, values in of_class.items()},
        "mcc": np.nan_to_num((right.sum(axis=1) * total - (actual * called).sum(axis=1)) / spread),
        "brier": weights @ ((probabilities - truth)[:, counted] ** 2).sum(axis=1) / total,
    }


def resampled(predictions: pd.DataFrame, classes: list[str], draws: pd.DataFrame) -> pd.DataFrame:
    """Each metric (column) of one model's predictions, in each of `draws` (row)."""
    with np.errstate(all="ignore"):  # a resample may lack a class
        repeats = [
            pd.DataFrame(_one_repeat(rows, classes, _weights(rows, draws))) for _, rows in predictions.groupby("repeat")
        ]
    return pd.concat(repeats).groupby(level=0).mean()


def _rows(predictions: pd.DataFrame, classes: list[str], seed: int) -> Iterator[tuple]:
    for key, rows in predictions.groupby(GROUPS, sort=False):
        values = resampled(rows, classes, resample_people(rows, seed, key[-1]))
        for metric, column in values.items():
            own = column.to_numpy()
            yield *key, metric, *(auc_interval(own, rows, key[-1]) if metric == "auc" else interval(own))


def table(predictions: pd.DataFrame, classes: list[str], seed: int = 0) -> pd.DataFrame:
    """Each metric of each model, experiment and scheme, with its 95% interval."""
    return pd.DataFrame(_rows(predictions, classes, seed), columns=[*GROUPS, "metric", "value", "low", "high"])
