"""Processing single scans without the workflow."""

import importlib
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from studies import write

from cogcast.config.base import PET_MODALITIES
from cogcast.demo import disease, heads
from cogcast.demo.mri import Series
from cogcast.features import quality
from cogcast.imaging import conversion, engines, t1, volumes
from cogcast.imaging.acquisition import Acquisition
from cogcast.imaging.anatomy import Anatomy

PERSON = disease.invent(1)[0]
VIEW, SHAPE = heads.grid((192, 228, 204), 1.5), heads.shape(PERSON)


def scanned(voxels):
    return volumes.like(heads.shaded(heads.image(voxels, VIEW, SHAPE, 1.1), np.random.default_rng(0), noise=3), VIEW)


def verdict(modality, result):
    """Why quality control flags a result, or None."""
    scans = pd.DataFrame({"scan_id": ["x"], "participant_id": "p", "modality": modality, "t1_id": None, "stem": "x"})
    reason = quality.judge(scans, {"x": {"failure": None, "quality": result.quality}}, {}, {})["reason"][0]
    return None if pd.isna(reason) else reason


def left_right_and_others(values):
    """The mean connectivity between the two sides of a region, and between other regions."""
    pairs = pd.Series(values).filter(regex="^fc_")
    mirrored = np.array([a[3:-2] == b[:-2] for a, b in pairs.index.str.split("__")])
    return pairs[mirrored].mean(), pairs[~mirrored].mean()


def acquired(scan, modality, folder):
    """From volumes, a synthetic series, a folder or a NIfTI file."""
    if isinstance(scan, Series):
        scan = write(folder, {f"scan{ending}": content for ending, content in scan.files().items()})
    if isinstance(scan, Path):
        return conversion.read(scan, modality) if scan.is_dir() else Acquisition.of_nifti(scan, {})
    return scan if isinstance(scan, Acquisition) else Acquisition(scan if isinstance(scan, list) else [scan])


class Head:
    """A processed T1, through which other scans can be read."""

    def __init__(self, folder, scan, engine="fast"):
        self.prefix, self.engine = Path(tempfile.mkdtemp(dir=folder)) / "sub-1", engines.load(engine)
        self.result = t1.process(acquired(scan, "t1", folder), self.engine, self.prefix)
        self.values, self.anatomy = self.result.values, Anatomy.load(self.prefix)

    def read(self, modality, scan):
        module = importlib.import_module(f"cogcast.imaging.{'pet' if modality in PET_MODALITIES else modality}")
        scan = acquired(scan, modality, Path(tempfile.mkdtemp(dir=self.prefix.parent)))
        return module.process(scan, self.anatomy, self.engine, self.prefix, modality)
