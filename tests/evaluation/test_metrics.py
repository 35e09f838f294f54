import numpy as np
import pandas as pd
import pytest
from scipy.special import logit, softmax
from sklearn import metrics as reference
from sklearn.linear_model import LogisticRegression

from cogcast.evaluation import metrics


def predictions(classes, people=90, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(len(classes), size=people)
    p = softmax((np.eye(len(classes))[y] + rng.normal(size=(people, len(classes)))).round(1), axis=1).round(9)
    table = pd.DataFrame(p, columns=[f"p_{name}" for name in classes])
    names = np.array(classes)
    where = {"model": "m", "experiment": "main", "scheme": "cv", "repeat": 0}
    return table.assign(
        **where, participant_id=np.arange(people).astype(str), label=names[y], predicted=names[p.argmax(axis=1)]
    )


@pytest.mark.parametrize("classes", [["b", "a"], ["c", "a", "b"]])
def test_metrics_match_scikit_learn_in_a_resample(classes):
    rows = predictions(classes)
    draws = metrics.resample_people(rows, 0)
    found = metrics.resampled(rows, classes, draws).iloc[1]
    rows = rows.loc[rows.index.repeat(draws.iloc[1][rows["participant_id"]].astype(int))]
    each = []
    for name in classes[1:] if len(classes) == 2 else classes:
        truth, said, p = rows["label"] == name, rows["predicted"] == name, rows[f"p_{name}"]
        fit = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(p.to_numpy())[:, None], truth)
        each.append(
            {
                "auc": reference.roc_auc_score(truth, p),
                "pr_auc": reference.average_precision_score(truth, p),
                "sensitivity": reference.recall_score(truth, said),
                "specificity": reference.recall_score(~truth, ~said),
                "ppv": reference.precision_score(truth, said),
                "npv": reference.precision_score(~truth, ~said),
                "f1": reference.f1_score(truth, said),
                "brier": reference.brier_score_loss(truth, p) * (1 if len(classes) == 2 else 3),
                "calibration_slope": fit.coef_.item(),
            }
        )
    expected = pd.DataFrame(each).mean().to_dict() | {
        "accuracy": reference.accuracy_score(rows["label"], rows["predicted"]),
        "balanced_accuracy": reference.balanced_accuracy_score(rows["label"], rows["predicted"]),
        "mcc": reference.matthews_corrcoef(rows["label"], rows["predicted"]),
    }
    assert found.to_dict() == pytest.approx(expected, abs=1e-5)


def test_more_samples_of_the_same_people_do_not_narrow_an_interval():
    rows = predictions(["a", "b"])
    once, thrice = (metrics.table(pd.concat([rows] * times), ["a", "b"]) for times in (1, 3))
    pd.testing.assert_frame_equal(once, thrice)
    assert (once["low"] < once["value"]).all()
    assert (once["value"] < once["high"]).all()
