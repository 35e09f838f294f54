import json
import random
import tempfile
import zipfile
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import DXSUM, manifest, reasons, scan, write

from cogcast.cohort import membership
from cogcast.config.tasks import Conversion
from cogcast.errors import ScanError, StudyError
from cogcast.sources import archives, series, storage

PET = "AV45_Coreg,_Avg,_Std_Img_and_Vox_Siz,_Uniform_Resolution"
LIST = '"Image Data ID","Subject","Modality","Description","Acq Date"\n'


def read(folder, files, **keys):
    return manifest(folder, {"DXSUM.csv": DXSUM} | files, **keys)


def places(found):
    return [storage.Place(*place) for place in json.loads(found.selected["places"].iloc[0])]


def unpacked(found, folder):
    folder.mkdir()
    storage.unpack(places(found), folder)
    return sorted(path.read_text() for path in folder.iterdir())


@pytest.mark.parametrize(
    ("modality", "descriptions"),
    {
        "t1": "MPRAGE|MP-RAGE|MPRAGEadni|Sag IR-SPGR|IR-FSPGR|3D T1 SAG|Accelerated Sagittal MPRAGE (MSV21)|MPR; ; N3|"
        "MPR__GradWarp__B1_Correction__N3__Scaled_2|MT1; GradWarp; N3m|MPRAGE_SAG_ISO_p2",
        "t2star": "Axial T2 Star|T2-Star|AX_T2_STAR|Axial 3TE T2 STAR|Axial T2-Star (same as FLAIR)",
        "fmri": "Resting State fMRI|Axial rsfMRI (Eyes Open)|Axial fcMRI|Axial MB rsfMRI",
        "dwi": "Axial DTI|Enhanced Axial DTI",
        "asl": "Axial 2D PASL|WIP SOURCE - Axial 3D pCASL",
        "amyloid": f"{PET}|FBB Co-registered, Averaged|PIB Co-registered Dynamic|ADNI Brain PET: Raw AV45",
        "fdg": "Coreg, Avg, Standardized Image and Voxel Size|Co-registered, Averaged|ADNI Brain PET: Raw FDG",
        "tau": "AV1451 Coreg, Avg, Std Img and Vox Siz, Uniform 6mm Res",
        None: "3 Plane Localizer|B1-Calibration Body|3-pl T2* FGRE|Field Mapping|MPRAGE_MPR_Cor|Axial DTI_FA|MoCoSeries|"
        "Perfusion_Weighted|Sagittal 3D FLAIR|HighResHippocampus|MPR; GradWarp; N3; Scaled <- MPRAGE Mask|"
        "AV45-Early Co-registered, Averaged|XYZ Coreg, Avg, Std Img and Vox Siz, Uniform Resolution",
    }.items(),
)
def test_series_descriptions(modality, descriptions):
    kinds = {text: series.built_in().classify(text) for text in descriptions.split("|")}
    assert {text: kind.modality for text, kind in kinds.items()} == dict.fromkeys(kinds, modality)
    assert all(bool(kind.reason) == (modality is None) for kind in kinds.values())


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("MPR__GradWarp__N3", "MPR__GradWarp__N3__Scaled"),
        ("MPR__GradWarp__N3__Scaled", "MPRAGE"),
        ("MPRAGE_GRAPPA2", "MPRAGE_Repeat"),
        ("MPRAGE", "MPRAGE_GRAPPA2"),
        ("MPRAGE_2ND", "MPRAGE_ND"),
    ],
)
def test_the_better_t1_is_selected(tmp_path, better, worse):
    found = read(tmp_path, {scan(1, worse): "x", scan(2, better): "x"})
    assert reasons(found) == {"I1": "the visit has a preferred scan (I2)", "I2": None}


def test_old_and_new_folders(tmp_path):
    old, new = scan(1, folder="S9000001"), scan(90000002, day="2011-01-20").replace("_1_S90000002_I90000002", "_1")
    found = read(tmp_path, {old: "x", "a.zip": {new: "y"}})
    assert found.selected[["scan_id", "months"]].to_numpy().tolist() == [["I1", 0], ["I90000002", 12]]


@pytest.mark.parametrize("zipped", [False, True])
def test_a_series_folder_with_two_images(tmp_path, zipped):
    files = {scan(1, folder="S5"): "one", scan(12, folder="S5"): "twelve", scan(1, folder="S5", ending="xml"): "x"}
    found = read(tmp_path / "in", {"a.zip": files} if zipped else files)
    assert list(reasons(found)) == ["I1", "I12"]
    assert unpacked(found, tmp_path / "out") == ["one"]


def test_a_series_that_straddles_zips_is_one_scan_with_the_digest_of_its_content(tmp_path):
    first, second = scan(1), scan(1).replace("_1_S", "_2_S")
    split = read(tmp_path / "split", {"my data.zip": {first: "a"}, "my data1.zip": {first: "a", second: "b"}})
    loose = read(tmp_path / "loose", {first: "a", second: "b"})
    other = read(tmp_path / "other", {first: "a", second: "c"})
    assert unpacked(split, tmp_path / "out") == ["a", "b"]
    digests = [storage.content_digest(places(found), {}) for found in (split, loose, other)]
    assert digests[0] == digests[1] != digests[2]


def test_a_listed_scan_that_is_not_on_disk_gives_way(tmp_path):
    listed = LIST + '"I1","999_S_9001","MRI","MPRAGE","1/10/2010"\n"2","999_S_9001","MRI","MPR; GradWarp; N3","1/10/10"'
    found = read(tmp_path, {"mine_9_07_2026.csv": listed, scan(1): "x"})
    assert reasons(found) == {"I1": None, "I2": "an image list names it, but it is not in the download"}


def test_the_image_list_names_or_contradicts_the_tracer(tmp_path):
    listed = "Subject ID,Study Date,Description,Imaging Protocol,Image ID\n" + "".join(
        f"999_S_9001,1/10/2010,x,Radiopharmaceutical=18F-{tracer};Frames=4,{image}\n"
        for image, tracer in ((2, "AV45"), (3, "FBB"))
    )
    files = {scan(1): "x", scan(2, "Brain", kind="PET", ending="v"): "x", scan(3, PET, kind="PT"): "x"}
    found = read(tmp_path, files | {"idaSearch_9_07_2026.csv": listed})
    assert found.selected["tracer"].dropna().tolist() == ["AV45"]
    assert "image list says FBB" in reasons(found)["I3"]


@pytest.mark.parametrize(
    "table",
    [
        {"MRIQUALITY.csv": "RID,LONIUID,PASS\n9001,S7,0\n9001,S3,1"},
        {
            "MAYOADIRL_MRI_IMAGEQC_12_08_15.csv": "RID,loni_image,series_quality,series_selected\n9001,I1,4,0\n9001,I3,2,1"
        },
    ],
)
def test_a_failed_original_takes_its_products_with_it(tmp_path, table):
    files = {scan(1, folder="S7"): "x", scan(2, "MPR__N3", folder="S7"): "x", scan(3, "MPRAGE_REPEAT"): "x"}
    found = reasons(read(tmp_path, files | table))
    assert ["quality control" in (reason or "") for reason in found.values()] == [True, True, False]
    assert found["I3"] is None


def test_a_failed_raw_pet_takes_that_days_products_with_it(tmp_path):
    files = {
        scan(1): "x",
        scan(2, PET, kind="PT"): "x",
        "AV45QC.csv": "RID,EXAMDATE,LONIUID,PASS\n9001,2010-01-10,I55,0",
    }
    assert reasons(read(tmp_path, files)) == {"I1": None, "I2": "failed ADNI's quality control in AV45QC"}


def test_no_scan_reaches_back_from_after_a_later_visit(tmp_path):
    files = {"DXSUM.csv": DXSUM.replace("2011-01-15", "2010-02-14"), scan(1, day="2010-02-15"): "x", scan(2, PET): "x"}
    found = read(tmp_path, files)
    assert found.selected[["scan_id", "months"]].round().to_numpy().tolist() == [["I1", 1]]
    assert "no T1" in reasons(found)["I2"]


def test_a_study_adds_patterns(tmp_path):
    files = {scan(1, "our_anatomy"): "x", scan(2, "NEW1_Co-registered,_Averaged"): "x", "loose/head.nii": "x"}
    assert read(tmp_path, files).selected.empty
    found = read(tmp_path, {}, source={"series": {"t1": ["our anatomy"]}, "tracers": {"NEW": ["amyloid", "^new1"]}})
    assert list(reasons(found).values()) == [None, None, "not in IDA's folders: person/description/date/id"]


def test_members_cannot_escape(tmp_path):
    found = read(tmp_path / "in", {"a.zip": {"../../" + scan(1): "x"}})
    assert unpacked(found, tmp_path / "out") == ["x"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]


def test_damaged_zips(tmp_path):
    found = read(tmp_path / "in", {"a.zip": {scan(1): random.Random(0).randbytes(4000)}})
    archive = tmp_path / "in" / "a.zip"
    content = archive.read_bytes()
    archive.write_bytes(content[:2000] + b"damage" + content[2006:])
    with pytest.raises(ScanError, match="damaged"):
        unpacked(found, tmp_path / "out")
    archive.write_bytes(content[:-30])
    with pytest.raises(StudyError, match=r"a\.zip is truncated"):
        read(tmp_path / "in", {})


@pytest.mark.parametrize("limit", [zipfile.ZIP64_LIMIT, 10])
def test_the_directory_is_read_as_zipfile_reads_it(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", limit)  # a low one forces the Zip64 records
    content = {f"é/{n}": random.Random(n).randbytes(n * 7) for n in range(20)}
    path = write(tmp_path, {"a.zip": content}) / "a.zip"
    assert {member.name: archives.read(path, member) for member in archives.members(path)} == content


RIDS = st.sampled_from([123, 1012, 10123, 4000])
DAYS = st.integers(-60, 900).map(lambda days: date(2010, 1, 1) + timedelta(days))


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(RIDS, st.sampled_from(["bl", "sc", "m12", "nv", ""]), DAYS | st.just(""), st.sampled_from("123 ")),
        min_size=1,
    ),
    st.lists(
        st.tuples(RIDS, st.sampled_from(["MPRAGE", "MPR__N3", "localizer", PET, "what"]), DAYS, st.integers(0, 2))
    ),
)
def test_each_scan_and_person_is_accounted_for_once(rows, scans):
    rows = [*rows, (77, "bl", date(2010, 1, 1), "1")]  # a table without any dated row is refused
    files = {"0.zip": {}, "1.zip": {}}
    files["DXSUM.csv"] = "PTID,VISCODE2,EXAMDATE,DIAGNOSIS\n" + "".join(
        f"999_S_{r:04},{c},{d},{x}\n" for r, c, d, x in rows
    )
    for image, (rid, description, day, where) in enumerate(scans, 1):
        files.get(f"{where}.zip", files)[scan(image, description, day, f"999_S_{rid:04}")] = "x"
    with tempfile.TemporaryDirectory() as folder:
        found = manifest(Path(folder), files)
    everyone = sorted({f"999_S_{row[0]:04}" for row in rows + scans})
    cohort = membership.build(Conversion(kind="conversion"), found, found.available(["t1", "amyloid"]))

    assert sorted(found.scans["scan_id"]) == sorted(f"I{image + 1}" for image in range(len(scans)))
    assert not found.selected.duplicated(["participant_id", "months", "modality"]).any()
    matched = found.selected.merge(found.visits, on=["participant_id", "months"])
    assert len(matched) == len(found.selected)
    earliest = (matched["visit_code"] == "bl").map({True: -90 - 366, False: -90})  # screening comes before
    assert (matched["date_x"] - matched["date_y"]).dt.days.between(earliest, 90).all()
    assert found.people["participant_id"].tolist() == cohort["participant_id"].tolist() == everyone
    assert set(found.visits["participant_id"]) == set(found.people["participant_id"][found.people["reason"].isna()])
    assert (cohort["label"].isna() == cohort["reason"].notna()).all()


@pytest.mark.parametrize(("listed", "expected"), [({1: 1.5}, "I2"), ({1: 2.9, 3: 1.5}, "I3")])
def test_field_strength_decides_only_where_it_is_known(tmp_path, listed, expected):
    rows = "".join(f"999_S_9001,1/10/2010,x,Field Strength={tesla},{image}\n" for image, tesla in listed.items())
    files = {scan(1, folder="S7"): "x", scan(2, "MPR__N3", folder="S7"): "x", scan(3): "x"}
    found = read(
        tmp_path, files | {"idaSearch.csv": "Subject ID,Study Date,Description,Imaging Protocol,Image ID\n" + rows}
    )
    assert found.selected["scan_id"].tolist() == [expected]
