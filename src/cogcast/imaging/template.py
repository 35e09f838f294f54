"""Colin27, and the AAL atlas that was drawn on it."""

from functools import cache

import SimpleITK as sitk

from cogcast.bundle import RESOURCES
from cogcast.imaging import volumes

# Typical intensities of its tissues.
CSF, GREY, WHITE = 32.0, 85.0, 112.0


def _read(name: str) -> sitk.Image:
    return volumes.read(RESOURCES / "template" / f"{name}.nii.gz")[0]


@cache
def head() -> sitk.Image:
    return _read("colin27")


@cache
def mask() -> sitk.Image:
    return sitk.Cast(_read("colin27_mask"), sitk.sitkUInt8)


@cache
def brain() -> sitk.Image:
    return sitk.Mask(head(), mask())


@cache
def aal() -> sitk.Image:
    return sitk.Cast(_read("aal"), sitk.sitkUInt8)
