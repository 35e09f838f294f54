"""`cogcast clean`"""

import shutil
from pathlib import Path

from cogcast import files, paths
from cogcast.config import loading
from cogcast.errors import StudyError
from cogcast.workflow import leftovers, machine


def _forget_costs() -> None:
    """A scan's cost is stored with its name."""
    for path in paths.COSTS.glob("[!.]*.json"):
        stem = files.read_json(path).get("stem")
        if stem and not (paths.DERIVATIVES / stem).parent.exists():
            path.unlink()


def run(configfile: Path, dry_run: bool) -> None:
    study, claim = loading.load(configfile), machine.Folder()
    if claim.busy or any(machine.SNAKEMAKES_LOCKS.glob("*")):
        raise StudyError(
            "a run is working in this folder. Wait for it, or if it was killed, run `cogcast run --unlock`."
        )
    found = leftovers.find(study)
    for path in found:
        print(path)
        if not dry_run:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    if not dry_run:
        _forget_costs()
    print(f"{'Would delete' if dry_run else 'Deleted'} {len(found):,}." if found else "There are no leftovers.")
