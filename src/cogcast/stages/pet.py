"""Process one PET scan."""

from cogcast.imaging import pet
from cogcast.stages import scan


def run(stem: str, modality: str, t1: str) -> None:
    scan.process(stem, modality, lambda acquisition, prefix: pet.process(acquisition.frames, scan.anatomy(t1), prefix))
