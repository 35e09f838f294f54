"""`cogcast run`"""

import os
import sys

from cogcast.bundle import ROOT
from cogcast.errors import StudyError

TARGETS = ("manifest", "features", "cohorts", "evaluate", "report")
# Snakemake's default scheduler solves an integer program at each step, which is slow with thousands of scans.
DEFAULTS = ("--cores", "all", "--scheduler", "greedy", "--logger", "cogcast", "--rerun-incomplete")


def run(options: list[str]) -> None:
    if options and options[0].isalnum() and options[0] not in TARGETS:
        raise StudyError(f"there is no target {options[0]}; there are {', '.join(TARGETS)}")
    os.execv(
        sys.executable,
        [
            sys.executable,
            "-P",
            "-m",
            "snakemake",
            "--snakefile",
            str(ROOT / "Snakefile"),
            *DEFAULTS,
            *options,
        ],
    )
