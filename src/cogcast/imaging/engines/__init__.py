"""The few calls in which the engines differ. All else is shared.

Transforms follow ITK: each maps points of the fixed image to points of the moving one, and so brings the
moving image onto the fixed grid.
"""

import importlib
from typing import Literal, Protocol

import SimpleITK as sitk

from cogcast.imaging.tissue import Tissues

# A brain to the template; another contrast to the T1, from afar; images that are nearly aligned, alike or not.
Purpose = Literal["affine", "rigid", "like", "unlike"]


class Engine(Protocol):
    def brain_mask(self, head: sitk.Image) -> sitk.Image:
        """The brain and the fluid around it."""

    def align(
        self, fixed: sitk.Image, moving: sitk.Image, start: sitk.AffineTransform, purpose: Purpose
    ) -> sitk.AffineTransform:
        """A linear registration, at the resolution of its images."""

    def warp(self, fixed: sitk.Image, moving: sitk.Image, linear: sitk.AffineTransform) -> sitk.Image:
        """The displacement field, on the fixed grid, that comes before `linear`."""

    def segment(self, head: sitk.Image, mask: sitk.Image, guide: sitk.Image, labels: sitk.Image) -> Tissues:
        """Correct the bias and classify tissue. `guide` and `labels` are the template and AAL on the head."""


def load(name: str) -> Engine:
    return importlib.import_module(f"cogcast.imaging.engines.{name}")
