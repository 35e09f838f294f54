"""Conversion studies on real cohorts, against labels worked out here from the raw columns."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from studies import dataset, results, settings, succeeds

from cogcast.evaluation import fitting
from cogcast.models.linear import Logistic

pytestmark = pytest.mark.slow


def run(folder, tables, visits, clinical, horizon, tolerance):
    task = {"kind": "conversion", "horizon_months": horizon, "tolerance_months": tolerance}
    config = settings(
        tables, "tables", {"visits": visits}, modalities=["clinical"], clinical=clinical, tasks={"task": task}
    )
    succeeds(folder, "run", config=config | {"models": {"logistic": {}}, "evaluation": {"folds": 3, "repeats": 1}})
    cohort = results(folder, "tasks/task/cohort")
    assert cohort["participant_id"].is_unique
    return dict(cohort.dropna(subset="label")[["participant_id", "label"]].to_numpy()), cohort


def expected(table, horizon, tolerance):
    """`table` has `id`, `months`, and whether the person is `at_risk` or `demented` at that visit."""
    since = table["months"] - table["months"].where(table["at_risk"]).groupby(table["id"]).transform("min")
    onset = since.where(table["demented"]).groupby(table["id"]).min()
    well_until = since.where(~table["demented"].groupby(table["id"]).cummax()).groupby(table["id"]).max()
    labels = pd.Series(None, onset.index, object)
    labels[well_until >= horizon - tolerance] = "sMCI"
    labels[onset <= horizon + tolerance] = "pMCI"
    return labels[~(onset < 0)].dropna().to_dict()


def test_oasis2(tmp_path, real_data):
    visits = {
        "file": "oasis2.csv",
        "columns": {"participant_id": "Subject.ID", "months": "MR.Delay", "diagnosis": "CDR", "sex": "Gender"},
        "values": {"diagnosis": {0: "CN", 0.5: "MCI", 1: "AD", 2: "AD"}},
        "time_unit": "days",
    }
    found, cohort = run(tmp_path, real_data / "tables", visits, ["age", "sex", "mmse", "nWBV"], 24, 6)
    raw = pd.read_csv(real_data / "tables" / "oasis2.csv")
    table = {
        "id": raw["Subject.ID"],
        "months": raw["MR.Delay"] / 30.4375,
        "at_risk": raw["CDR"] == 0.5,
        "demented": raw["CDR"] >= 1,
    }
    assert len(cohort) == 150
    assert len(found) > 30
    assert found == expected(pd.DataFrame(table), 24, 6)


def test_paquid(tmp_path, real_data):
    # PAQUID has no MCI, and gives dementia as an age. Everyone is at risk until that age, which is a visit.
    raw = pd.read_csv(real_data / "tables" / "paquid.csv")
    onsets = raw[raw["dem"] == 1].drop_duplicates("ID")[["ID", "agedem", "dem"]].assign(age=lambda rows: rows["agedem"])
    raw = pd.concat([raw, onsets]).drop_duplicates(["ID", "age"]).sort_values(["ID", "age"], ignore_index=True)
    raw["state"] = ((raw["dem"] == 1) & (raw["age"] >= raw["agedem"])).astype(int)
    (tmp_path / "data").mkdir()
    raw.to_csv(tmp_path / "data" / "visits.csv", index=False)
    visits = {
        "columns": {"participant_id": "ID", "months": "age", "diagnosis": "state"},
        "values": {"diagnosis": {0: "MCI", 1: "AD"}},
        "time_unit": "years",
    }
    found, cohort = run(tmp_path, tmp_path / "data", visits, ["age", "mmse", "ist", "bvrt"], 120, 12)
    table = {
        "id": raw["ID"].astype(str),
        "months": raw["age"] * 12,
        "at_risk": raw["state"] == 0,
        "demented": raw["state"] == 1,
    }
    assert len(cohort) == 500
    assert found == expected(pd.DataFrame(table), 120, 12)
    assert results(tmp_path, "tasks/task/metrics").set_index("metric").at["auc", "low"] > 0.6


@pytest.mark.parametrize("name", ["paquid", "paquid_survival"])
def test_the_mean_ten_year_risk_is_kaplan_meiers(tmp_path, real_data, name):
    table = pd.read_csv(real_data / "tables" / f"{name}.csv")
    if name == "paquid":
        table = table.drop_duplicates("ID").eval("time = agedem - age").eval("status = dem").query("time > 0")
    people = table[["MMSE"]].rename_axis("participant_id").assign(months=0, diagnosis="MCI")
    ends = people.assign(months=12 * table["time"], diagnosis=np.where(table["status"] == 1, "AD", "MCI"))
    pd.concat([people, ends]).to_csv(tmp_path / "visits.csv")
    data = dataset(tmp_path, {"kind": "conversion", "horizon_months": 120}, modalities=["clinical"], clinical=["mmse"])
    found = fitting.predict(Logistic(), data)
    course = stats.CensoredData.right_censored(table["time"], table["status"] != 1)
    truth = stats.ecdf(course).cdf.evaluate(123 / 12)  # dementia counts up to the tolerance
    print(
        f"{name}: {found['p_pMCI'].mean():.3f} for {truth:.3f}; {(found['label'] == 'pMCI').mean():.3f} of the labels"
    )
    assert (found["label"] == "pMCI").mean() > truth + 0.04
    assert found["p_pMCI"].mean() == pytest.approx(truth, abs=0.02)
