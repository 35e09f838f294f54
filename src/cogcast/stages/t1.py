"""Process one T1."""

from cogcast.imaging import t1
from cogcast.stages import scan


def run(stem: str) -> None:
    scan.process(stem, "t1", lambda acquisition, prefix: t1.process(acquisition.frames, prefix))
