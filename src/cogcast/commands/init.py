"""`cogcast init`"""

import shlex
from pathlib import Path

from cogcast.bundle import ROOT
from cogcast.errors import StudyError


def run(folder: Path) -> None:
    target = folder / "config.yaml"
    if target.exists():
        raise StudyError(f"{target} is already there, and was left as it is")
    folder.mkdir(parents=True, exist_ok=True)
    target.write_bytes((ROOT / "config.yaml").read_bytes())
    print(f"Wrote {target}. As it is, it runs the demo:\n  cd {shlex.quote(str(folder))} && cogcast run")
