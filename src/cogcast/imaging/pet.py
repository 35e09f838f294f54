"""A PET scan to the standardised uptake value ratio (SUVR) of each AAL region."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

from cogcast import atlas
from cogcast.errors import ScanError
from cogcast.imaging import overlay, registration, volumes
from cogcast.imaging.anatomy import MIN_COVERAGE, Anatomy, named, ratio, region_sums
from cogcast.imaging.result import Result


def average(frames: list[sitk.Image]) -> sitk.Image:
    """The mean of the frames, each aligned to the first."""
    total, reference = frames[0], volumes.regrid(frames[0], 4)
    for frame in frames[1:]:
        total = total + sitk.Resample(frame, registration.realign(reference, volumes.regrid(frame, 4)))
    return total * (1 / len(frames))


def process(frames: list[sitk.Image], anatomy: Anatomy, prefix: Path) -> Result:
    """SUVR of each region's grey matter, over the whole cerebellum."""
    pet = average(frames)
    to_pet = registration.rigid(anatomy.brain, pet)
    sitk.WriteTransform(to_pet, f"{prefix}_from-pet_to-T1w_mode-image_xfm.txt")
    overlay.draw(pet, anatomy, Path(f"{prefix}_desc-overlay_pet.jpg"), to_pet)

    uptake = volumes.array(sitk.Resample(pet, anatomy.head, to_pet, sitk.sitkLinear, np.nan))
    seen, uptake = ~np.isnan(uptake), np.nan_to_num(uptake)
    labels, grey = volumes.array(anatomy.labels), volumes.array(anatomy.grey)
    solid = grey + volumes.array(anatomy.white)
    cerebellum = np.isin(labels, atlas.CEREBELLUM) * solid
    if (cerebellum * seen).sum() <= 0.5 * cerebellum.sum() or (cerebellum * uptake).sum() <= 0:
        raise ScanError("the reference region is outside the field of view, or empty")
    suvr = uptake / ((cerebellum * uptake).sum() / (cerebellum * seen).sum())

    weights, sums = region_sums(labels, grey * seen), region_sums(labels, grey * suvr)
    coverage = ratio(weights, region_sums(labels, grey))
    target = np.subtract(atlas.AMYLOID_TARGET, 1)
    values = named("suvr", np.where(coverage >= MIN_COVERAGE, ratio(sums, weights), np.nan))
    values["suvr_composite"] = float(sums[target].sum() / weights[target].sum())
    return Result(values, {"coverage": np.nanmean(coverage)})
