"""Index the sources, and write a ticket for each scan to process."""

import json

from cogcast import files, paths
from cogcast.config.sources import Inputs
from cogcast.sources import reading, storage
from cogcast.sources.manifest import Manifest, bids_label


def write_tickets(manifest: Manifest, modalities: list[str]) -> dict[str, dict]:
    checksums = paths.CACHE / "checksums.json"
    known = files.read_json(checksums) if checksums.exists() else {}
    scans = manifest.selected.dropna(subset="places").set_index("scan_id", drop=False)
    tickets: dict[str, dict] = {modality: {} for modality in modalities}
    for scan in scans.astype(object).where(scans.notna(), None).itertuples():
        places = json.loads(scan.places)
        tickets[scan.modality][scan.stem] = {
            "scan_id": scan.scan_id,
            "content": storage.content_digest([storage.Place(*place) for place in places], known),
            "places": places,
            "tracer": scan.tracer,
            "t1": scan.t1_id and scans.at[scan.t1_id, "stem"],
        }
    files.write_json(known, checksums)
    files.write_json(tickets, paths.TICKETS)
    return tickets


def run(inputs: Inputs) -> None:
    manifest = reading.read(inputs, paths.DEMO / "adni")
    manifest.save(paths.MANIFEST)
    # The labels of everyone's folders of derivatives, by which a run finds those of people who have left.
    people = manifest.visits["participant_id"].unique()
    files.write_json([f"sub-{bids_label(person.removeprefix('sub-'))}" for person in people], paths.SUBJECTS)
    write_tickets(manifest, inputs.scanned)
