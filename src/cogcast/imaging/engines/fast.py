"""The default engine: deepbet, greedy, and a joint model of bias and tissue."""

import io
import tempfile
from typing import Any

import numpy as np
import SimpleITK as sitk
from picsl_greedy import Greedy3D

from cogcast.errors import ScanError
from cogcast.imaging import tissue, transforms, volumes
from cogcast.imaging.engines import Purpose
from cogcast.imaging.volumes import RAS_TO_LPS

# deepbet's own sizes are 128 and 256. These take a third of the time; below 192 the mask swells.
FINDING_SHAPE, OUTLINING_SHAPE = (128,) * 3, (192,) * 3
LINEAR = {
    "affine": "-dof 12 -m NCC 2x2x2 -n 50x30",
    "rigid": "-dof 6 -m NMI -n 50x30",
    "like": "-dof 6 -m SSD -n 15 -jitter 0",
    "unlike": "-dof 6 -m NMI -n 15",
}
# Less smoothing than greedy's default, and more coarse steps, to follow the ventricles of an old brain.
DEFORMABLE = "-m NCC 2x2x2 -n 100x50x8 -s 1.5vox 0.4vox -wp 0"


def brain_mask(head: sitk.Image) -> sitk.Image:
    import torch  # takes a second, which the jobs of other modalities need not pay
    from deepbet import BrainExtraction

    networks = BrainExtraction(no_gpu=True)
    voxels = np.ascontiguousarray(volumes.array(head).T)
    try:
        with torch.jit.optimized_execution(False):  # optimising a graph that runs once only costs time
            probability = networks.run_model(voxels, FINDING_SHAPE, OUTLINING_SHAPE)
        mask = networks.postprocess(probability > 0.5, n_dilate=0)
    except (AssertionError, ValueError) as error:
        raise ScanError("no brain was found in the image") from error
    return volumes.like(mask.T, head)


def _greedy(command: str, fixed: sitk.Image, moving: sitk.Image, start: sitk.AffineTransform) -> Any:
    """Run `command`, whose last option takes the transform to start from."""
    greedy = Greedy3D()
    with tempfile.NamedTemporaryFile(suffix=".mat") as file:  # greedy takes no matrix from memory
        np.savetxt(file.name, RAS_TO_LPS @ transforms.matrix(start) @ RAS_TO_LPS)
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


def align(fixed: sitk.Image, moving: sitk.Image, start: sitk.AffineTransform, purpose: Purpose) -> sitk.AffineTransform:
    return transforms.of_matrix(RAS_TO_LPS @ _greedy(f"-a {LINEAR[purpose]} -ia", fixed, moving, start) @ RAS_TO_LPS)


def warp(fixed: sitk.Image, moving: sitk.Image, linear: sitk.AffineTransform) -> sitk.Image:
    return _greedy(f"{DEFORMABLE} -it", fixed, moving, linear)


def segment(head: sitk.Image, mask: sitk.Image, guide: sitk.Image, labels: sitk.Image) -> tissue.Tissues:
    corrected, levels = tissue.correct_bias(head, mask, guide)
    return tissue.Tissues(corrected, *tissue.fractions(corrected, mask, labels, levels))
