"""The workflow on a small synthetic download, and on real DICOM."""

import itertools
import json
import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest
from studies import DXSUM, cogcast, results, scan, settings, succeeds, write

from cogcast.demo import direct, disease, download, tables
from cogcast.workflow import launch

pytestmark = pytest.mark.slow

CANDIDATES = disease.invent(60)
STABLE = [person for person in CANDIDATES if [visit.diagnosis for visit in person.visits] == ["MCI"] * 5]
CONVERTING = [
    person for person in CANDIDATES if (person.visits[0].diagnosis, person.visits[2].diagnosis) == ("MCI", "AD")
]
PEOPLE, UNLUCKY = STABLE[:4] + CONVERTING[:4], STABLE[4]
SMALL = {"evaluation": {"folds": 2, "repeats": 1}}


def modified(folder):
    return {path.relative_to(folder): path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's a stüdy")
    download.write(PEOPLE, folder / "data", ["t1", "amyloid"], voxel_mm=2)
    tables.write([*PEOPLE, UNLUCKY], folder / "data" / "adni")
    write(
        folder / "data" / "adni",
        {scan(7, day=UNLUCKY.visits[0].day, person=UNLUCKY.ptid, ending="nii"): "not an image"},
    )
    succeeds(folder, "run", config=settings("data/adni", modalities=["t1", "amyloid", "clinical"], **SMALL))
    return folder


def test_each_person_is_predicted_once_by_each_model(study):
    predictions = results(study, "tasks/task/predictions")
    for _, rows in predictions.groupby("model"):
        assert dict(rows[["participant_id", "label"]].to_numpy()) == {
            person.ptid: "sMCI" if person in STABLE else "pMCI" for person in PEOPLE
        }
    assert len(predictions) == 2 * len(PEOPLE)
    np.testing.assert_allclose(predictions["p_sMCI"] + predictions["p_pMCI"], 1)
    assert len(list((study / "results/tasks/task/hypergraphs").rglob("*.safetensors"))) == 2


def test_planted_atrophy_and_amyloid_are_on_the_right_sides(study):
    found = pd.read_csv(study / "data/truth.csv")
    for modality in ("t1", "amyloid"):
        found = found.merge(results(study, f"features/{modality}"), on="participant_id")
    left, right = (found[f"gm_Hippocampus_{side}"] for side in "LR")
    assert left.corr(found["hippocampus_left_ml"]) > 0.9
    assert (left / right).corr(found["hippocampus_left_ml"] / found["hippocampus_right_ml"]) > 0.8
    assert (left / found["icv"]).corr(found["atrophy_left"]) < -0.6  # each head's own warp changes it too
    left, right = (found.filter(regex=f"suvr_(Frontal|Parietal).*_{side}").mean(axis=1) for side in "LR")
    assert found["suvr_composite"].corr(found["amyloid_right"]) > 0.98
    assert (right - left).corr(found["amyloid_right"]) > 0.9


def test_a_corrupt_scan_is_listed_and_the_cohort_goes_on(study):
    verdicts = results(study, "qc/scans").set_index("scan_id")
    assert verdicts.loc["I7", ["status", "reason"]].tolist() == ["failed", "not a readable NIfTI file"]
    assert (verdicts.drop("I7")["status"] == "ok").all()
    assert "no usable t1" in results(study, "tasks/task/cohort").set_index("participant_id").at[UNLUCKY.ptid, "reason"]


def test_the_report_has_the_results_and_nobodys_id(study):
    page = (study / "results/report/index.html").read_text()
    auc = results(study, "tasks/task/metrics").query("model == 'logistic' and metric == 'auc'")["value"].item()
    for text in (f"{auc:.2f}", "hgnn_plus", "task_cv_roc.svg", "failed: not a readable NIfTI file"):
        assert text in page
    assert "_S_" not in page


def test_a_second_run_does_nothing_and_a_copied_download_processes_no_scan(study):
    before = modified(study / "results")
    assert "Nothing to be done" in succeeds(study, "run")
    assert modified(study / "results") == before

    before = modified(study / "results/derivatives/")
    shutil.unpack_archive(study / "data/adni/demo.zip", study / "data/adni")
    (study / "data/adni/demo.zip").unlink()
    succeeds(study, "run", "features")
    changed = {path.name for path, time in modified(study / "results/derivatives").items() if time != before[path]}
    assert changed <= {"dataset_description.json"}


def test_real_dicom_in_an_adni_zip_becomes_a_row_of_features(tmp_path, real_data):
    with tarfile.open(real_data / "dicom/siemens_t1_classic.tar.gz") as archive:
        slices = [archive.extractfile(member).read() for member in archive if member.name.endswith(".dcm")]
    files = {scan(1).replace("_1_S", f"_{number}_S"): content for number, content in enumerate(slices)}
    write(tmp_path / "data", {"DXSUM.csv": DXSUM, "collection.zip": files})
    succeeds(tmp_path, "run", "features", config=settings("data", modalities=["t1"]))
    (row,) = results(tmp_path, "features/t1").to_dict("records")
    assert (row["participant_id"], row["months"], row["scan_id"]) == ("999_S_9001", 0, "I1")
    assert len(row) == 3 + 1 + 2 * 116
    assert 1200 < row["icv"] < 1900
    assert 3 < row["gm_Hippocampus_L"] < 7
    assert row["gm_Hippocampus_R"] == pytest.approx(row["gm_Hippocampus_L"], rel=0.2)


def test_many_failures_stop_the_run_with_their_cause(tmp_path):
    visits = "PTID,EXAMDATE,DIAGNOSIS\n" + "".join(f"999_S_900{n},2010-01-15,2\n" for n in range(3))
    write(tmp_path / "data", {"DXSUM.csv": visits} | {scan(n + 1, person=f"999_S_900{n}"): "x" for n in range(3)})
    run = cogcast(tmp_path, "run", config=settings("data"))
    assert run.returncode
    assert "3 x its files are not readable DICOM" in run.stdout
    assert "Traceback" not in run.stdout


def test_too_many_cores_do_not_oversubscribe_and_users_text_stays_text(tmp_path):
    direct.write_tables(disease.invent(40), tmp_path / "data")
    visits = pd.read_csv(tmp_path / "data/visits.csv")
    visits.assign(group=visits["sex"].map({"F": "<b>$x", "M": "{y}$"})).to_csv(
        tmp_path / "data/visits.csv", index=False
    )
    task = {"kind": "column", "column": "group", "classes": ["<b>$x", "{y}$"]}
    tasks = {f"task{n}": task for n in range(min(launch.capacity(), 4) + 1)}
    config = settings("data", "tables", tasks=tasks, models={"logistic": {}}, **SMALL)
    succeeds(tmp_path, "run", "--cores", 64, config=config)

    jobs = [json.loads(path.read_text()) for path in (tmp_path / ".snakemake/metadata").rglob("*") if path.is_file()]
    spans = {(job["rule"], job["params"][0]): (job["starttime"], job["endtime"]) for job in jobs}.values()
    changes = sorted(change for start, end in spans for change in ((start, 1), (end - 0.2, -1)))
    assert max(itertools.accumulate(step for _, step in changes)) <= launch.capacity()
    page = (tmp_path / "results/report/index.html").read_text()
    assert "&lt;b&gt;$x" in page
    assert "<b>" not in page


def test_a_damaged_scan_is_tried_again_when_the_download_changes(tmp_path):
    archive = (
        write(tmp_path / "data", {"DXSUM.csv": DXSUM, "a.zip": {scan(1): np.random.default_rng(0).bytes(4000)}})
        / "a.zip"
    )
    whole = archive.read_bytes()
    for content, cause in (
        (whole[:2000] + b"damage" + whole[2006:], "damaged in its zip"),
        (whole, "not readable DICOM"),
    ):
        archive.write_bytes(content)
        succeeds(tmp_path, "run", "features", config=settings("data", modalities=["t1"]))
        assert cause in results(tmp_path, "qc/scans")["reason"].item()
