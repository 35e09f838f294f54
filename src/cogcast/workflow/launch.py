"""How jobs are started: with which interpreter, which copy of the package, and how many at once."""

import hashlib
import os
import shutil
import sys
from contextlib import suppress

import psutil

from cogcast import paths
from cogcast.bundle import PACKAGE
from cogcast.errors import StudyError

JOB_GB = 2
# The paths are in variables because Snakemake reruns a rule when its command changes.
COMMAND = 'PYTHONPATH="$COGCAST_PATH" "$COGCAST_PYTHON" -P -m cogcast.stages {log:q} {params.job:q}'


def prepare(use_conda: bool, engine: str) -> None:
    """Set the variables of `COMMAND`.

    Jobs find the package through a folder that links to it alone. The folder around an installed package holds
    the launcher's other packages, which must not reach a rule's environment.
    """
    if engine == "ants" and not use_conda and not shutil.which("antsRegistration"):
        raise StudyError("imaging.engine: ANTs is not on the PATH. Install it, or run with --use-conda.")
    folder = paths.CACHE.absolute() / hashlib.sha256(os.fsencode(PACKAGE)).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / "cogcast").symlink_to(PACKAGE)
    os.environ["COGCAST_PATH"] = os.path.relpath(folder)
    os.environ["COGCAST_PYTHON"] = "python" if use_conda else sys.executable
    # Keep freed volumes in the heap: glibc would hand each back, and the page faults cost a sixth of a job.
    os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=4000000000")
    if use_conda:
        os.environ["PYTHONNOUSERSITE"] = "1"


def capacity() -> int:
    """How many jobs this machine has processors and memory for."""
    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(processors, psutil.virtual_memory().total // (JOB_GB * 10**9)))
