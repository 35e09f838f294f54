"""What the jobs of all scans share: unpacking, surviving a crash, and the record of how it went."""

import math
import multiprocessing
import shutil
import signal
import tempfile
from collections.abc import Callable
from pathlib import Path

from cogcast import files, paths
from cogcast.errors import DamagedCopy, ScanError
from cogcast.imaging import conversion
from cogcast.imaging.acquisition import Acquisition
from cogcast.imaging.result import Result
from cogcast.sources import storage

Processor = Callable[[Acquisition, Path], Result]
_CRASHES = (-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGFPE)
ATTEMPTS = 2


def _record(stem: str, modality: str, result: Result, failure: ScanError | None = None) -> None:
    def plain(figures: dict[str, float]) -> dict[str, float | None]:
        return {name: float(value) if math.isfinite(value) else None for name, value in figures.items()}

    content = {
        "failure": failure and str(failure),
        "retry": isinstance(failure, DamagedCopy),
        "quality": plain(result.quality),
        "values": plain(result.values),
    }
    files.write_json(content, paths.record(stem, modality))


def _attempt(stem: str, modality: str, processor: Processor, scratch: Path) -> None:
    ticket, prefix = files.read_json(paths.TICKETS)[modality][stem], paths.DERIVATIVES / stem
    for folder in (scratch / "in", scratch / "out", prefix.parent):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        storage.unpack([storage.Place(*place) for place in ticket["places"]], scratch / "in")
        result = processor(conversion.read(scratch / "in", modality), scratch / "out" / prefix.name)
        failure = None
    except ScanError as error:
        result, failure = Result({}, {}), error
    for made in (scratch / "out").iterdir():
        with files.atomic(prefix.parent / made.name) as draft:
            shutil.move(made, draft)
    _record(stem, modality, result, failure)


def process(stem: str, modality: str, processor: Processor) -> None:
    """Only a fault of the scan is recorded as its failure. A full disk or a kill fails the job instead."""
    for _ in range(ATTEMPTS):
        with tempfile.TemporaryDirectory(prefix="cogcast-") as scratch:
            child = multiprocessing.get_context("fork").Process(
                target=_attempt, args=(stem, modality, processor, Path(scratch))
            )
            child.start()
            child.join()
        if child.exitcode == 0:
            return
        if child.exitcode not in _CRASHES:
            raise ChildProcessError(f"processing {stem} ended with status {child.exitcode}")
    _record(stem, modality, Result({}, {}), ScanError(f"processing crashed {ATTEMPTS} times in a native library"))
