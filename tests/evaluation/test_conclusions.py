"""What the report concludes from cohorts whose truth is known. benchmarks/conclusions.py gives the rates."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import run_stages, simulated

from cogcast.demo.simulation import FEATURES, Scenario
from cogcast.evaluation import shortcuts
from cogcast.evaluation.folds import Dataset
from cogcast.models import registry
from cogcast.report import answer

LOGISTIC = {"logistic": {"c": [0.01, 1]}}
CHL = {"chl": {"spreads": 0.2, "fidelities": 1, "centralities": 0.7}}
BOOSTING = {"gradient_boosting": {"trees": 50}}


@pytest.fixture(autouse=True)
def study_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(scenario, size, models=LOGISTIC, **evaluation):
    scenario.write(scenario.people(size), Path("data"))
    return run_stages(simulated(models, **evaluation))


def said(task):
    return " ".join(block.text for block in answer.blocks(task))


def auc(task, scheme="cv"):
    return task.ranking(scheme).iloc[0]


def test_a_real_signal_is_above_chance_and_adds_to_the_clinical_values():
    text = said(run(Scenario("measured"), 1500))
    assert "That is above chance" in text
    assert "Using mri and pet adds to the clinical values" in text


def test_who_has_a_pet_is_a_shortcut_and_no_gain():
    task = run(Scenario(missing=True), 600, LOGISTIC | CHL)
    assert auc(task)["low"] > 0.55
    assert "by available modalities, the AUC is 0.7" in said(task)
    assert "not shown to be above chance" in said(task)
    assert "No model is named the winner" in said(task)
    assert "adds to" not in said(task)
    assert task.added_value["difference"].max() < 0.06


def test_a_flexible_learner_gains_nothing_from_noise_where_age_acts_in_a_u():
    task = run(Scenario("clinical"), 1500, LOGISTIC | BOOSTING)
    assert "It is ahead of each other model" in said(task)
    gain = task.added_value.set_index("model").loc["gradient_boosting"]
    assert gain["reference"] == "gradient_boosting"
    assert gain["difference"] < 0.02
    assert "adds to" not in said(task)


@pytest.mark.parametrize(("signal", "least", "most"), [("none", 0.45, 0.55), ("measured", 0.65, 0.78)])
def test_leaving_sites_out_compares_people_within_a_site(signal, least, most):
    task = run(Scenario(signal, sites=True), 3000, repeats=1, leave_site_out=True)
    assert least < auc(task, "site")["value"] < most
    assert task.sites["people"].sum() == len(task.labelled("main"))
    assert task.sites["site"].tolist() == [f"site{number}" for number in range(8)]


def test_scanner_offsets_do_not_pass_for_biology():
    task = run(Scenario(sites=True, seed=4), 3000)  # these sites differ much in their risk
    assert auc(task)["low"] > 0.55
    within = task.stratified.set_index("within").loc["site"]
    assert within["value"] == pytest.approx(0.5, abs=0.05)
    for words in (
        "by site, the AUC is",
        "With people matched on site",
        "not shown to be above",
    ):
        assert words in said(task)
    assert "adds to" not in said(task)


def test_phase_and_tracer_are_measured_apart_from_who_has_a_pet():
    scenario = Scenario(missing=True)
    people = scenario.people(1000)
    scenario.write(people, Path("data"))
    later = (np.arange(1000) % 4 > 0) == people["converts"]
    phases = people[["participant_id"]].assign(phase=np.where(later, "two", "one"))
    pd.read_csv("data/visits.csv").merge(phases).to_csv("data/visits.csv", index=False)
    task = run_stages(simulated(LOGISTIC, repeats=1))
    assert task.shortcuts.set_index("factor").at["study phase", "value"] == pytest.approx(0.75, abs=0.04)

    data = Dataset.load(Path("results/tasks/task"))
    pet, newer = data.X["pet"], (data.cohort["phase"] == "two").to_numpy()
    blocks = {
        "pet:A:8mm": pet.mul(np.where(newer, np.nan, 1), axis=0),
        "pet:B:8mm": pet.mul(np.where(newer, 1, np.nan), axis=0),
    }
    found = shortcuts.factors(pd.concat(blocks, axis=1), data.cohort)
    has = pet.notna().any(axis=1).to_numpy()
    np.testing.assert_array_equal(found["available modalities"].ravel(), has)
    assert pd.Series(found["tracer"][has, 0]).groupby(newer[has]).nunique().tolist() == [1, 1]
    assert found["tracer"].shape[1] == 2


def change(name, how):
    how(pd.read_csv(f"data/{name}.csv")).to_csv(f"data/{name}.csv", index=False)


def test_which_values_are_missing_is_a_shortcut_and_no_gain():
    scenario = Scenario()
    scenario.write(people := scenario.people(800), Path("data"))
    older = (np.arange(800) % 4 > 0) == people["converts"]
    change("mri", lambda mri: mri.assign(mri_0=mri["mri_0"].mask(older), mri_1=mri["mri_1"].where(older)))
    task = run_stages(simulated(BOOSTING))
    assert auc(task)["low"] > 0.6
    assert "by missing values, the AUC is 0.7" in said(task)
    assert "not shown to be above chance" in said(task)
    assert task.added_value["difference"].item() < 0.07


@pytest.mark.parametrize("factor", ["date", "site in each phase"])
def test_a_scanner_that_changed_with_the_recruitment_is_a_shortcut(factor):
    people, rows = Scenario().people(1500), np.arange(1500)
    newer = (rows % 5 > 0) == people["converts"]
    people.loc[newer, FEATURES["mri"]] += 1
    people = people.assign(site=rows % 2, phase=(rows % 2 + newer) % 2)
    if factor == "date":
        people = people.assign(enrolled_months_ago=people["enrolled_months_ago"] + 70 * ~newer, phase=0)
    Scenario().write(people, Path("data"))
    change("visits", lambda visits: visits.merge(people[["participant_id", "phase"]]))
    task = run_stages(simulated(LOGISTIC, repeats=1))
    assert auc(task)["low"] > 0.7
    assert f"by {factor}, the AUC is" in said(task)
    assert task.stratified.set_index("within").at["confounders", "value"] == pytest.approx(0.5, abs=0.08)


def test_many_small_sites_and_several_confounders_do_not_hide_a_real_signal():
    scenario, rng = Scenario("measured", missing=True), np.random.default_rng(0)
    people = scenario.people(350)
    people[FEATURES["mri"][:5]] += 0.8 * people[["converts"]].to_numpy()
    people = people.assign(site=rng.integers(40, size=350) + 15 * people["converts"], phase=rng.integers(3, size=350))
    scenario.write(people, Path("data"))
    change("visits", lambda visits: visits.merge(people[["participant_id", "phase"]]))
    task = run_stages(simulated(LOGISTIC))
    assert {"site", "available modalities"} <= set(task.confounders())
    assert "That is above chance" in said(task)


def test_an_external_sets_own_shortcut_is_found():
    scenario = Scenario(sites=True, seed=4)
    people = scenario.people(5000)
    scenario.write(people[:2500], Path("data"))
    scenario.write(people[2500:], Path("other"))
    task = run_stages(simulated(LOGISTIC, repeats=1) | {"external": {"kind": "tables", "path": "other"}})
    assert auc(task, "external")["low"] > 0.55
    assert "That set's design alone predicts the label: by site" in said(task)
    assert "That is above chance" not in said(task)


def test_a_horizon_between_visits_is_pointed_out():
    Scenario().write(Scenario().people(300), Path("data"))
    task = run_stages(simulated(LOGISTIC) | {"tasks": {"task": {"kind": "conversion", "horizon_months": 30}}})
    assert "Few people were seen near the horizon" in said(task)


@pytest.mark.parametrize("dated", [True, False])
def test_recent_enrolment_on_a_newer_scanner_predicts_nothing(dated):
    task = run(Scenario(censoring=True, dated=dated), 4000, repeats=1)
    assert auc(task)["value"] == pytest.approx(0.5, abs=0.05)
    data, people = (
        Dataset.load(Path("results/tasks/task")),
        Scenario(censoring=True).people(4000).set_index("participant_id"),
    )
    risk = registry.load(Path("results/tasks/task/models/logistic")).predict_proba(data.X)[:, 0]
    recent = people["recent"][data.cohort["participant_id"]].to_numpy()
    assert risk[~recent].mean() == pytest.approx(people.query("not recent")["converts"].mean(), abs=0.02)
    assert risk[recent].mean() == pytest.approx(risk[~recent].mean(), abs=0.05)


def test_too_few_events_name_no_winner():
    task = run(Scenario("clinical"), 1500, LOGISTIC | BOOSTING)
    task.cohort = task.cohort[:100]
    assert "Too few events" in said(task)
    assert "ahead of" not in said(task)


def test_the_methods_say_what_happened_and_a_gutted_external_set_is_no_test():
    scenario = Scenario("measured", missing=True, censoring=True)
    people = scenario.people(600)
    scenario.write(people[:400], Path("data"))
    scenario.write(people[400:].assign(mmse=np.nan, **dict.fromkeys(FEATURES["pet"], np.nan)), Path("other"))
    pd.read_csv("data/pet.csv")[:1].assign(participant_id="p400").to_csv("other/pet.csv", index=False)
    pd.read_csv("other/mri.csv").assign(**dict.fromkeys(FEATURES["mri"][:5])).to_csv("other/mri.csv", index=False)
    for folder in ("data", "other"):
        pd.read_csv(f"{folder}/visits.csv").drop(columns="site").to_csv(f"{folder}/visits.csv", index=False)
    config = simulated(LOGISTIC, adjust_for=["head_size", "age", "site"]) | {
        "external": {"kind": "tables", "path": "other"}
    }
    task = run_stages(config, report=True)
    assert "no test of logistic, since all or nearly all of it lacks 5 of the 20 features of mri, pet and mmse" in said(
        task
    )
    assert "On the external" not in said(task)
    methods, reasons = Path("results/report/methods.txt").read_text(), task.cohort.query("source == 'main'")["reason"]
    for words in (
        "its features were adjusted for age.",
        f"Whatever their outcome, {people['recent'][:400].sum()} more had no label",
        f"The outcome of {reasons.str.contains('too short|in a gap').sum()} more was not known",
        "inverse-probability-of-censoring weights",
        f"tested on {len(task.labelled('external'))} people",
        "A missing value was set to the training mean",
    ):
        assert words in methods


def test_the_methods_claim_nothing_more_of_a_plain_study():
    Scenario(dated=False).write(Scenario().people(100), Path("data"))
    run_stages(simulated(LOGISTIC), report=True)
    methods = Path("results/report/methods.txt").read_text()
    assert not [words for words in ("adjusted for", "missing", "censoring", "external", "left out") if words in methods]
