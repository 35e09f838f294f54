"""Nothing of single people reaches the shared report, or outlives their withdrawal."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import PEOPLE, UNLUCKY, only, started, wait_for
from studies import cogcast, run_stages, settings, simulated, succeeds, write

from cogcast.demo import tables
from cogcast.demo.simulation import Scenario
from cogcast.report import disclosure


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2, 4, 5, 7, 40])] * 3), min_size=1, max_size=6))
def test_no_small_count_is_shown_or_left_as_a_remainder(rows):
    counts = pd.DataFrame(rows)
    shown = disclosure.shareable(counts, 5)
    assert not counts.loc[shown].isin(range(1, 5)).any(axis=None)
    assert not (counts.drop(shown).sum().isin(range(1, 5)) & (counts.loc[shown].sum() > 0)).any()
    assert shown.equals(disclosure.shareable(counts.iloc[::-1, ::-1], 5))
    if not counts.isin(range(1, 5)).any(axis=None):
        assert len(shown) == len(counts)


def everything_in(folder):
    return "\n".join(path.read_text("utf-8-sig") for path in Path(folder).rglob("*") if path.is_file())


def test_rare_values_stay_out_of_the_shared_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, rows = np.random.default_rng(0), np.arange(240)
    visits = pd.DataFrame(
        {
            "participant_id": [f"p{row}" for row in rows],
            "group": np.where(rows == 0, "moved in with a niece", np.where(rows % 2, "ill", "well")),
            "job": np.where(rows == 1, "lighthouse keeper", np.array(["baker", "clerk", "nurse"])[rows % 3]),
            "site": np.where(rows == 2, "tiny island", np.array(["north", "south", "west"])[rows // 80]),
            "sex": np.where(rows == 3, "M", "F"),
            "apoe4": np.where(rows == 5, 2, rows % 5 > 0),
            "twin": (rows == 4) * 1,
        }
    )
    Path("data").mkdir()
    visits.to_csv("data/visits.csv", index=False)
    task = {"kind": "column", "column": "group", "classes": ["well", "ill"]}
    visits[["participant_id"]].assign(size=rng.normal(size=240)).to_csv("data/mri.csv", index=False)
    keys = {"modalities": ["mri", "clinical"], "clinical": ["job", "site", "sex", "twin"], "tasks": {"task": task}}
    evaluation = {"repeats": 1, "inner_folds": 2, "leave_site_out": True}
    found = run_stages(
        settings("data", "tables", **keys, models={"m3t": {"sparsities": 0.01}}, evaluation=evaluation), True
    )
    assert "clinical: job=lighthouse keeper" in set(found.selections["region"])

    shared, private = everything_in("results/report"), everything_in("results/report_private")
    for rare in ("niece", "lighthouse", "tiny island", "sex M", "sex F"):
        assert rare not in shared
    assert all(rare in private for rare in ("lighthouse", "tiny island", "sex M"))
    baseline = pd.read_csv("results/report/tables/task.baseline.csv", index_col=0)
    assert baseline.loc["twin, mean (SD)"].tolist() == ["hidden", "0.0 (0.0)"]
    for name in ("job", "site"):  # one of three common values is hidden with the rare one
        assert baseline.index.str.startswith(f"{name} ").sum() == 2
    sites = {name.partition(",")[0] for name in baseline.index if name.startswith("site ")}
    assert set("site " + pd.read_csv("results/report/tables/task.sites.csv")["site"]) == sites
    # A count of carriers, less the baseline table's count of one allele, would be that of two.
    assert set(pd.read_csv("results/report/tables/task.subgroups.csv")["group"]) == sites


def test_a_class_of_a_few_people_is_not_counted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenario = Scenario(dated=False)
    people = scenario.people(200)
    scenario.write(pd.concat([people.query("converts")[:4], people.query("not converts")[:77]]), Path("data"))
    run_stages(simulated({"logistic": {}}, folds=2), report=True)
    shared = Path("results/report")
    assert "fewer than 5 people are pMCI" in (shared / "index.html").read_text()
    assert pd.read_csv(shared / "tables/task.flow.csv")["people"].tolist() == [81]
    assert list(pd.read_csv(shared / "tables/task.baseline.csv", index_col=0)) == ["labelled"]
    assert set(pd.read_csv(shared / "tables/task.cv_metrics.csv")["metric"]) == {"auc"}
    for path in shared.glob("tables/task.*.csv"):
        assert not re.search(r"\.\d{3}", path.read_text()), path
    assert not [*shared.glob("*/*confusion*"), *shared.glob("*/*curves*")]
    assert Path("results/report_private/tables/task.cv_confusion.csv").exists()


def holding(study, person):
    """The files whose name or content names a person."""
    names = (person.ptid.encode(), f"S{person.rid}".encode())
    found = []
    for path in (path for folder in ("results", "logs") for path in (study / folder).rglob("*") if path.is_file()):
        content = pd.read_parquet(path).to_csv().encode() if path.suffix == ".parquet" else path.read_bytes()
        found += [path] * any(name in content or name in bytes(path.relative_to(study)) for name in names)
    return found


@pytest.mark.slow
def test_a_run_names_leftovers_and_clean_deletes_them_and_nothing_else(study):
    assert "There are no leftovers" in succeeds(study, "clean")
    kept = only("logistic", tasks={"task": {"kind": "conversion"}, "other": {"kind": "conversion"}})
    succeeds(study, "run", config=kept)
    tables.write(PEOPLE, study / "data/adni")
    next(study.glob(f"data/adni/ADNI/{UNLUCKY.ptid}")).rename(study / "withdrawn")
    succeeds(study, "run", config=only("logistic"))
    said = succeeds(study, "run")
    assert "Nothing to be done" in said
    assert "results/tasks/other\n" in said
    assert "`cogcast clean` deletes them" in said

    for stray in ("NOTES.txt", "logistic_paper/model.json"):
        write(study / "results/tasks/task/models", {stray: "mine"})
    listed = succeeds(study, "clean", "--dry-run")
    assert all(
        name in listed for name in ("models/hibmatch\n", "generators/", f"derivatives/sub-{UNLUCKY.site}S{UNLUCKY.rid}")
    )
    assert holding(study, UNLUCKY)
    succeeds(study, "clean")
    assert not holding(study, UNLUCKY)
    assert {path.name for path in study.glob("results/tasks/*/models/*")} == {"logistic", "logistic_paper", "NOTES.txt"}
    said = succeeds(study, "run")
    assert "Nothing to be done" in said
    assert "cogcast clean" not in said


@pytest.mark.slow
def test_clean_is_refused_during_a_run(study):
    (study / "results/report/index.html").unlink()
    with started(study):
        wait_for(lambda: any(study.glob(".snakemake/locks/*")))
        assert "a run is working in this folder" in cogcast(study, "clean").stdout


@pytest.fixture
def tables_study(tmp_path):
    Scenario().write(Scenario().people(40), tmp_path / "data")
    succeeds(
        tmp_path, "run", config=simulated({"logistic": {"c": 1}}, folds=3, repeats=1) | {"modalities": ["clinical"]}
    )
    return tmp_path


@pytest.mark.slow
def test_results_that_a_failed_run_did_not_renew_are_leftovers_too(tables_study):
    pd.read_csv(tables_study / "data/visits.csv")[-8:].to_csv(tables_study / "data/visits.csv", index=False)
    run, model = cogcast(tables_study, "run"), "results/tasks/task/models/logistic"
    assert "too few people" in run.stdout
    assert f"  {model}\n" in run.stdout
    assert "may hold people who have left" in succeeds(
        tables_study, "predict", model, "--set", "age=70", "sex=F", "mmse=27"
    )
    succeeds(tables_study, "clean")
    for path in tables_study.glob("results/**/*.parquet"):
        assert "p0," not in pd.read_parquet(path).to_csv(), path
    assert not (tables_study / model).exists()


@pytest.mark.slow
def test_clean_keeps_what_either_the_file_or_the_last_run_has(tables_study):
    succeeds(tables_study, "run", "--config", "models={svm: {c: 0.1}}")
    assert "Deleted 0" in succeeds(tables_study, "clean")
    assert {path.name for path in tables_study.glob("results/tasks/task/models/*")} == {"logistic", "svm"}
