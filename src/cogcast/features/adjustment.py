"""What is learned from the training people before any model: head size, age, site, and each feature's scale."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from cogcast.features import combat
from cogcast.features.samples import CLINICAL, Samples, moments

HEAD_SIZE = "icv"
COVARIATES = ("head_size", "age")
MAX_Z = 10  # so that one absurd value cannot decide a fit or a score

Adjustment = dict[str, Any]


def _covariate(name: str, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """The columns to adjust, and the covariate of each of their values."""
    if name == "age":
        return np.flatnonzero(samples.columns[:, 0] != CLINICAL), samples.ages[:, None]
    source = np.full(len(samples.columns), -1)
    for at in np.flatnonzero(samples.columns[:, 2] == HEAD_SIZE):  # it serves its own modality and visit
        source[(samples.columns[:, :2] == samples.columns[at, :2]).all(axis=1)] = at
    return np.flatnonzero(source >= 0), samples.values[:, source[source >= 0]]


def _line(values: np.ndarray, covariate: np.ndarray) -> np.ndarray:
    """The covariate's mean, and the slope of each column on it."""
    mean, variance = moments(np.where(np.isnan(values), np.nan, covariate))
    covariance, _ = moments((covariate - mean) * values)
    return np.stack([mean, np.divide(covariance, variance, out=np.zeros_like(mean), where=variance > 1e-12)])


def _residuals(name: str, line: np.ndarray, samples: Samples) -> Samples:
    (columns, covariate), values = _covariate(name, samples), samples.values.copy()
    values[:, columns] -= np.nan_to_num(covariate - line[0]) * line[1]
    return replace(samples, values=values)


def _scaled(adjustment: Adjustment, samples: Samples) -> Samples:
    return replace(samples, values=((samples.values - adjustment["mean"]) / adjustment["scale"]).clip(-MAX_Z, MAX_Z))


def learn(samples: Samples, steps: Collection[str] = ("head_size",)) -> Adjustment:
    """`steps` are any of `head_size`, `age` and `site`."""
    learned: Adjustment = {}
    for name in COVARIATES:
        columns, covariate = _covariate(name, samples)
        if name in steps and len(columns):
            learned[name] = _line(samples.values[:, columns], covariate)
            samples = _residuals(name, learned[name], samples)
    mean, variance = moments(samples.values)
    learned |= {"mean": mean, "scale": np.where(variance > 1e-16 * (1 + mean**2), np.sqrt(variance), np.inf)}
    if "site" in steps:
        learned |= combat.learn(_scaled(learned, samples), keep_age="age" not in steps)
    return learned


def applied(adjustment: Adjustment) -> list[str]:
    """The steps that change any feature."""
    head_size = adjustment.get("head_size", np.zeros((2, 0)))[1]
    changes = {
        "head_size": np.count_nonzero(~np.isclose(head_size, 1) * head_size),  # head size has the slope 1 on itself
        "age": "age" in adjustment and adjustment["age"][1].any(),
        "site": any(shift.any() for shift, _ in adjustment.get("site", {}).values()),
    }
    return [step for step, changed in changes.items() if changed]


def apply(adjustment: Adjustment, samples: Samples) -> Samples:
    """Standardised samples. Missing values stay missing, and features that did not vary in training are 0."""
    for name in COVARIATES:
        if name in adjustment:
            samples = _residuals(name, adjustment[name], samples)
    return combat.apply(adjustment, _scaled(adjustment, samples))
