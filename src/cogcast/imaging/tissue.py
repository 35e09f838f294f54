"""Bias correction and tissue fractions of a T1.

The registered template says roughly where each tissue lies. That guides the estimate of the bias field and of
each tissue's intensity, and nothing else: a voxel's fractions follow from its own intensity, because spatial
priors would paint grey matter back where it has been lost.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import SimpleITK as sitk
from numpy.polynomial.legendre import legvander

from cogcast import atlas
from cogcast.errors import ScanError
from cogcast.imaging import template, volumes

BIAS_DEGREE = 4
SAMPLE_MM = 3
ITERATIONS = 12
# The middle part of the gap between two tissues' intensities in which a voxel counts as a mixture. Outside it
# a voxel is pure, so that noise does not eat into the volumes.
MIXED = 0.5
BRIGHT_NUCLEI = [atlas.regions(name) for name in ("Putamen", "Pallidum", "Thalamus")]


@dataclass(frozen=True)
class Levels:
    """Intensities of the pure tissues in a corrected image, where white matter is 1."""

    csf: float
    grey: float
    noise: float


def correct_bias(head: sitk.Image, mask: sitk.Image, guide: sitk.Image) -> tuple[sitk.Image, Levels]:
    """Fit a smooth gain together with three tissue classes, by expectation-maximisation.

    The logarithm of the gain is a polynomial (Van Leemput et al. 1999). `guide` is the template on the grid
    of `head`.
    """
    voxels = volumes.array(head)
    strides = tuple(slice(None, None, max(1, round(SAMPLE_MM / mm))) for mm in head.GetSpacing()[::-1])
    inside = (volumes.array(mask)[strides] > 0) & (voxels[strides] > 0)
    observed = voxels[strides][inside].astype(float)
    if observed.size < 1000 or observed.std() == 0:
        raise ScanError("the brain has no contrast")

    axes = [legvander(np.linspace(-1, 1, size), BIAS_DEGREE) for size in voxels.shape]
    z, y, x = (axis[stride][at] for axis, stride, at in zip(axes, strides, np.nonzero(inside), strict=True))
    terms = np.array([term for term in product(range(BIAS_DEGREE + 1), repeat=3) if sum(term) <= BIAS_DEGREE])
    basis = z[:, terms[:, 0]] * y[:, terms[:, 1]] * x[:, terms[:, 2]]

    typical = [template.CSF, template.GREY, template.WHITE]
    expected = volumes.array(guide)[strides][inside]
    prior = np.stack([np.interp(expected, typical, row) for row in np.eye(3)], axis=1) + 0.1
    posterior = prior / prior.sum(axis=1, keepdims=True)
    corrected = observed
    for _ in range(ITERATIONS):
        means = corrected @ posterior / posterior.sum(axis=0)
        spreads = np.sqrt(((corrected[:, None] - means) ** 2 * posterior).sum(axis=0) / posterior.sum(axis=0))
        # Fluid is too dark and too mixed to say anything about the gain.
        precision = posterior[:, 1:] * (means / spreads)[1:] ** 2
        weight = precision.sum(axis=1) + 1e-12
        residual = np.log(observed) - precision @ np.log(means[1:] / means[2]) / weight
        weighted = basis.T * weight
        coefficients = np.linalg.lstsq(weighted @ basis, weighted @ residual)[0]
        corrected = observed / np.exp(basis @ coefficients)
        deviation = (corrected[:, None] - means / means[2]) / (spreads / means[2])
        posterior = prior * np.exp(-0.5 * np.minimum(deviation**2, 200)) / spreads
        posterior /= posterior.sum(axis=1, keepdims=True)

    cube = np.zeros((BIAS_DEGREE + 1,) * 3)
    cube[tuple(terms.T)] = coefficients
    log_gain = np.einsum("ijk,zi,yj,xk->zyx", cube, *axes, optimize=True).astype(np.float32)
    fitted = basis @ coefficients
    gain = np.exp(log_gain.clip(float(fitted.min()), float(fitted.max())))  # polynomials soar off the brain

    kind = posterior.argmax(axis=1)
    if np.bincount(kind, minlength=3).min() == 0:
        raise ScanError("the brain does not show three tissues")
    csf, grey, white = (float(np.median(corrected[kind == k])) for k in range(3))
    if not csf < grey < white:
        raise ScanError("the contrast is not that of a T1, where fluid is darkest and white matter brightest")
    levels = Levels(csf / white, grey / white, float(spreads[2] / means[2]))
    return volumes.like(voxels / gain / white, head), levels


def fractions(
    corrected: sitk.Image, mask: sitk.Image, labels: sitk.Image, levels: Levels
) -> tuple[sitk.Image, sitk.Image]:
    """The share of each voxel that is grey matter, and that is white matter."""
    inside = volumes.array(mask) > 0
    voxels, regions = volumes.array(corrected)[inside], volumes.array(labels)[inside]

    def brighter(low: float | np.ndarray, high: float) -> np.ndarray:
        return np.clip(0.5 + (voxels - (low + high) / 2) / (MIXED * (high - low)), 0, 1)

    solid = brighter(levels.csf, levels.grey)
    # Myelin makes the deep nuclei brighter than cortex, so each has its own grey level.
    grey_level = np.full(voxels.shape, levels.grey)
    for nucleus in BRIGHT_NUCLEI:
        if (within := np.isin(regions, nucleus) & (solid > 0.5)).any():
            grey_level[within] = np.clip(np.median(voxels[within]), levels.grey, max(levels.grey, 0.95))
    grey, white = np.zeros((2, *inside.shape), np.float32)
    white[inside] = brighter(grey_level, 1)
    grey[inside] = solid - white[inside]
    return volumes.like(grey, mask), volumes.like(white, mask)
