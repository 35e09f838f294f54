"""Run one job: `python -m cogcast.stages LOG JSON`."""

import importlib
import json
import os
import sys
import traceback
from pathlib import Path

from pydantic import validate_call

from cogcast.errors import StudyError


def main(log: str, description: str) -> None:
    job = json.loads(description)
    os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = os.environ.setdefault("OMP_NUM_THREADS", "1")
    with Path(log).open("w") as file:  # native libraries write to the descriptors
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    status = 1
    try:
        validate_call(importlib.import_module(f"cogcast.stages.{job['stage']}").run)(**job["arguments"])
        status = 0
    except StudyError as error:
        print(error)
    except Exception:
        traceback.print_exc()
    sys.stdout.flush()
    os._exit(status)  # all is written, and unloading torch takes half a second


if __name__ == "__main__":
    main(*sys.argv[1:])
