"""Time `cogcast check` and `cogcast run manifest` on a usual download and on ten times as much."""

import tempfile
import zipfile
from pathlib import Path

from measuring import cogcast, in_child

from cogcast.demo import disease, tables

SERIES = [
    (0, "MPRAGE"),
    (0, "MPRAGE_Repeat"),
    (0, "localizer"),
    (0, "AV45_Coreg,_Avg,_Std_Img_and_Vox_Siz,_Uniform_Resolution"),
    (1, "MPRAGE"),
    (1, "Axial_T2_Star"),
    (2, "Accelerated_Sagittal_MPRAGE"),
    (2, "AV45_Co-registered,_Averaged"),
]
FILES_A_SERIES, ZIPS = 100, 10


def write(folder: Path, count: int) -> None:
    people = disease.invent(count)
    folder.mkdir()
    tables.write(people, folder)
    for part in range(ZIPS):
        with zipfile.ZipFile(folder / f"collection{part}.zip", "w") as archive:
            for person in people[part::ZIPS]:
                for number, (visit, description) in enumerate(SERIES):
                    image, day = f"{person.rid}{number}", person.visits[visit].day
                    place = f"ADNI/{person.ptid}/{description}/{day}_10_00_00.0/{'SI'[part % 2]}{image}"
                    for index in range(FILES_A_SERIES):
                        name = f"ADNI_{person.ptid}_MR_{description}_20100102030405678_{index}_S{image}_I{image}.dcm"
                        archive.writestr(zipfile.ZipInfo(f"{place}/{name}"), f"{image} {index}")


def main() -> None:
    for count in (250, 2500):
        with tempfile.TemporaryDirectory() as name:
            study = Path(name)
            in_child(write, study / "data", count)
            config = {
                "source": {"kind": "adni", "path": "data"},
                "modalities": ["t1", "amyloid", "clinical"],
                "tasks": {"mci24": {"kind": "conversion"}},
            }
            print(f"{count:,} people, {count * len(SERIES):,} series, {count * len(SERIES) * FILES_A_SERIES:,} members")
            print("  check:", cogcast(study, "check", config=config))
            print("  run manifest:", cogcast(study, "run", "manifest"))


if __name__ == "__main__":
    main()
