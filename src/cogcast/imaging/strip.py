"""Skull stripping, by deepbet's two networks."""

import numpy as np
import SimpleITK as sitk
import torch
from deepbet import BrainExtraction

from cogcast.errors import ScanError
from cogcast.imaging import volumes

# deepbet's own sizes are 128 and 256. These take a third of the time; below 192 the mask swells.
FINDING_SHAPE, OUTLINING_SHAPE = (128,) * 3, (192,) * 3


def brain_mask(head: sitk.Image) -> sitk.Image:
    """The brain and the fluid around it."""
    networks = BrainExtraction(no_gpu=True)
    voxels = np.ascontiguousarray(volumes.array(head).T)
    try:
        with torch.jit.optimized_execution(False):  # optimising a graph that runs once only costs time
            probability = networks.run_model(voxels, FINDING_SHAPE, OUTLINING_SHAPE)
        mask = networks.postprocess(probability > 0.5, n_dilate=0)
    except (AssertionError, ValueError) as error:
        raise ScanError("no brain was found in the image") from error
    return volumes.like(mask.T, head)
