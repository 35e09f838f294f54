"""A T1 to the grey and white matter volume of each AAL region."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

from cogcast.errors import ScanError
from cogcast.imaging import overlay, registration, strip, template, tissue, volumes
from cogcast.imaging.anatomy import MIN_COVERAGE, Anatomy, named, ratio, region_sums
from cogcast.imaging.result import Result

FINEST_MM = 0.9  # finer scans are resampled to 1 mm
WARP_MM = 2
MARGIN_MM = 8


def _coverage(head: sitk.Image, linear: sitk.AffineTransform) -> np.ndarray:
    """The share of each region that lies in the field of view."""
    regions = template.aal()[::2, ::2, ::2]
    seen = sitk.Resample(head * 0 + 1, regions, linear.GetInverse(), sitk.sitkNearestNeighbor)
    labels = volumes.array(regions)
    return ratio(region_sums(labels, volumes.array(seen)), region_sums(labels))


def process(frames: list[sitk.Image], prefix: Path) -> Result:
    """Write the derivatives under names that start with `prefix`. Volumes are in ml."""
    if len(frames) > 1:
        raise ScanError(f"a T1 is one volume, and this file has {len(frames)}")
    head = frames[0]
    if min(spacing := np.array(head.GetSpacing())) < FINEST_MM:
        head = volumes.regrid(head, np.where(spacing < FINEST_MM, 1, spacing))
    mask = strip.brain_mask(head)
    box = volumes.box_around(mask, MARGIN_MM)
    whole, head, mask = head, head[box], mask[box]

    fixed = volumes.regrid(sitk.Mask(head, mask), WARP_MM)
    moving = volumes.regrid(template.brain(), WARP_MM)
    linear = registration.affine(fixed, moving)
    field = registration.warp(fixed, moving, linear)
    to_template = registration.chain(linear, field)
    guide = sitk.Resample(template.brain(), head, to_template)
    labels = sitk.Mask(sitk.Resample(template.aal(), head, to_template, sitk.sitkNearestNeighbor), mask)

    corrected, levels = tissue.correct_bias(head, mask, guide)
    grey, white = tissue.fractions(corrected, mask, labels, levels)
    anatomy = Anatomy(corrected, mask, grey, white, labels, linear)
    anatomy.save(prefix, field)
    overlay.draw(corrected, anatomy, Path(f"{prefix}_desc-overlay_T1w.jpg"))

    regions, inside, ml = volumes.array(labels), volumes.array(mask) > 0, volumes.voxel_ml(head)
    coverage = _coverage(whole, linear)
    values = {"icv": float(inside.sum() * ml)}
    for name, fraction in (("gm", grey), ("wm", white)):
        sums = region_sums(regions, volumes.array(fraction)) * ml
        values |= named(name, np.where(coverage >= MIN_COVERAGE, sums, np.nan))
    quality = {
        "mask_ml": values["icv"],
        "coverage": coverage.mean(),
        "registration": np.corrcoef(volumes.array(corrected)[inside], volumes.array(guide)[inside])[0, 1],
        "contrast": (1 - levels.grey) / levels.noise,
        "folding": registration.folding(field),
    }
    return Result(values, quality)
