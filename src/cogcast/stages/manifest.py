"""Index the sources, and write a ticket for each scan to process."""

import json
from pathlib import Path

from cogcast import files, paths
from cogcast.config.sources import Inputs
from cogcast.sources import reading, storage


def _content(places: list[storage.Place], record: Path, known: dict[str, list[int]]) -> str:
    """What reruns a scan's job. A damaged zip lists the same checksums as a whole one, so then its time counts too."""
    digest = storage.content_digest(places, known)
    damaged = record.exists() and record.stat().st_size < 4096 and files.read_json(record)["retry"]
    return f"{digest} {max(Path(place.path).stat().st_mtime_ns for place in places)}" if damaged else digest


def run(inputs: Inputs) -> None:
    manifest = reading.read(inputs, paths.DEMO / "adni")
    manifest.save(paths.MANIFEST)
    checksums = paths.CACHE / "checksums.json"
    known = files.read_json(checksums) if checksums.exists() else {}
    scans = manifest.selected.dropna(subset="places").set_index("scan_id", drop=False)
    tickets: dict[str, dict] = {modality: {} for modality in inputs.scanned}
    for scan in scans.astype(object).where(scans.notna(), None).itertuples():
        places = json.loads(scan.places)
        tickets[scan.modality][scan.stem] = {
            "scan_id": scan.scan_id,
            "content": _content(
                [storage.Place(*place) for place in places], paths.record(scan.stem, scan.modality), known
            ),
            "places": places,
            "tracer": scan.tracer,
            "t1": scan.t1_id and scans.at[scan.t1_id, "stem"],
        }
    files.write_json(known, checksums)
    files.write_json(tickets, paths.TICKETS)
