from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cogcast.features import adjustment
from cogcast.features.samples import Samples


@pytest.fixture
def confounded():
    """Samples that are the truth plus effects of head size, age and site; and that truth."""
    rng = np.random.default_rng(0)
    truth, size, age, site = (
        rng.normal(size=(900, 30)),
        rng.normal(size=(900, 1)),
        rng.normal(size=(900, 1)),
        np.arange(900) % 3,
    )
    values = truth * np.array([0.7, 1, 1.4])[site, None] + 2 * size + age + rng.normal(size=(3, 30))[site]
    values[rng.random(values.shape) < 0.05] = np.nan
    X = pd.DataFrame(
        np.hstack([values, size]), columns=pd.MultiIndex.from_product([["t1"], ["0"], [*map(str, range(30)), "icv"]])
    )
    X["covariate", "0", "age"], X["covariate", "0", "site"] = age, site.astype(str)
    return Samples.of(X), truth


def test_each_step_brings_held_out_people_nearer_the_truth(confounded):
    samples, truth = confounded
    training, held = np.arange(600), np.arange(600, 900)
    agreement = []
    for steps in ([], ["head_size"], ["head_size", "age"], ["head_size", "age", "site"]):
        found = adjustment.apply(adjustment.learn(samples.rows(training), steps), samples.rows(held))
        assert np.array_equal(np.isnan(found.values), np.isnan(samples.values[held]))
        agreement.append(pd.DataFrame(found.values[:, :30]).corrwith(pd.DataFrame(truth[held])).mean())
    assert agreement == sorted(agreement)
    assert agreement[0] < 0.5
    assert agreement[-1] > 0.98


def test_an_unseen_site_is_left_as_it_is(confounded):
    samples, _ = confounded
    elsewhere = replace(samples, sites=np.full(900, "new"))
    harmonised, plain = (adjustment.apply(adjustment.learn(samples, steps), elsewhere) for steps in (["site"], []))
    np.testing.assert_array_equal(harmonised.values, plain.values)
