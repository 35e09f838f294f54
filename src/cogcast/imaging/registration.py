"""Registration, by greedy.

Transforms follow ITK: each maps points of the fixed image to points of the moving one, and so brings the
moving image onto the fixed grid.
"""

import io
import tempfile
from typing import Any

import numpy as np
import SimpleITK as sitk
from picsl_greedy import Greedy3D

from cogcast.errors import ScanError
from cogcast.imaging import volumes
from cogcast.imaging.volumes import RAS_TO_LPS


def _greedy(command: str, fixed: sitk.Image, moving: sitk.Image, start: sitk.AffineTransform) -> Any:
    """Run `command`, whose last option takes the transform to start from."""
    matrix = np.eye(4)
    matrix[:3, :3] = np.reshape(start.GetMatrix(), (3, 3))
    matrix[:3, 3] = start.TransformPoint((0, 0, 0))
    greedy = Greedy3D()
    with tempfile.NamedTemporaryFile(suffix=".mat") as file:  # greedy takes no matrix from memory
        np.savetxt(file.name, RAS_TO_LPS @ matrix @ RAS_TO_LPS)
        try:
            greedy.execute(
                f'-i fixed moving -o result -threads 1 -seed 1 -V 0 {command} "{file.name}"',
                io.StringIO(),
                fixed=fixed,
                moving=moving,
                result=None,
            )
        except RuntimeError as error:
            raise ScanError(f"registration failed ({error})") from error
    return greedy["result"]


def _linear(command: str, fixed: sitk.Image, moving: sitk.Image, shift: np.ndarray) -> sitk.AffineTransform:
    start = sitk.AffineTransform(np.eye(3).ravel().tolist(), shift.tolist())
    matrix = RAS_TO_LPS @ _greedy(f"-a {command} -ia", fixed, moving, start) @ RAS_TO_LPS
    return sitk.AffineTransform(matrix[:3, :3].ravel().tolist(), matrix[:3, 3].tolist())


def affine(fixed: sitk.Image, moving: sitk.Image) -> sitk.AffineTransform:
    """Align two stripped brains of the same contrast."""
    fixed, moving = volumes.regrid(fixed, 4), volumes.regrid(moving, 4)
    shift = volumes.centre_of_mass(moving) - volumes.centre_of_mass(fixed)
    return _linear("-dof 12 -m NCC 2x2x2 -n 50x30", fixed, moving, shift)


def rigid(brain: sitk.Image, moving: sitk.Image) -> sitk.AffineTransform:
    """Align a scan of another contrast to the same person's stripped T1."""
    brain, moving = volumes.regrid(brain, 2), volumes.regrid(moving, 2)
    shift = volumes.centre_of_mass(sitk.OtsuThreshold(moving, 0, 1)) - volumes.centre_of_mass(brain)
    return _linear("-dof 6 -m NMI -n 50x30x10", brain, moving, shift)


def warp(fixed: sitk.Image, moving: sitk.Image, linear: sitk.AffineTransform) -> sitk.Image:
    """The displacement field, on the fixed grid, that comes before `linear`."""
    return _greedy("-m NCC 2x2x2 -n 60x40x10 -wp 0 -it", fixed, moving, linear)


def chain(linear: sitk.AffineTransform, field: sitk.Image) -> sitk.CompositeTransform:
    displacement = sitk.DisplacementFieldTransform(sitk.Cast(field, sitk.sitkVectorFloat64))
    return sitk.CompositeTransform([linear, displacement])


def folding(field: sitk.Image) -> float:
    """The share of voxels that a displacement field turns inside out."""
    along_axes = volumes.array(field) @ np.reshape(field.GetDirection(), (3, 3))
    jacobian = np.stack(np.gradient(along_axes, *field.GetSpacing()[::-1], axis=(0, 1, 2))[::-1], axis=-1)
    return float((np.linalg.det(jacobian + np.eye(3)) <= 0).mean())


def realign(reference: sitk.Image, frame: sitk.Image) -> sitk.AffineTransform:
    """Align two frames of one series."""
    return _linear("-dof 6 -m NCC 2x2x2 -n 20x10", reference, frame, np.zeros(3))
