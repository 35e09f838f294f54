"""The baselines of imaging_speed.py: ANTs, dipy and nilearn at their defaults. It runs in their own environment."""

import sys
from pathlib import Path

import ants
import numpy as np

TEMPLATE = Path(__file__).parents[1] / "resources" / "template"


def t1(scan: str, out: str, *_: str) -> None:
    head, mask, aal = (ants.image_read(str(TEMPLATE / f"{name}.nii.gz")) for name in ("colin27", "colin27_mask", "aal"))
    corrected = ants.n4_bias_field_correction(ants.image_read(scan))
    rough = ants.registration(corrected, head, "SyN")["fwdtransforms"]
    own_mask = ants.apply_transforms(corrected, mask, rough, "genericLabel")
    exact = ants.registration(corrected * own_mask, head * mask, "SyN")["fwdtransforms"]
    tissues = ants.atropos(corrected, own_mask, i="Kmeans[3]", m="[0.2,1x1x1]", c="[5,0]")["segmentation"]
    ants.image_write(tissues, f"{out}_tissues.nii.gz")
    ants.image_write(ants.apply_transforms(corrected, aal, exact, "genericLabel"), f"{out}_aal.nii.gz")


def amyloid(scan: str, out: str, anatomy: str, labels: str) -> None:
    """The rigid step alone."""
    ants.registration(ants.image_read(anatomy), ants.image_read(scan), "Rigid")


def t2star(scan: str, out: str, anatomy: str, labels: str) -> None:
    corrected = ants.n4_bias_field_correction(ants.image_read(scan))
    ants.image_write(ants.registration(ants.image_read(anatomy), corrected, "Rigid")["warpedmovout"], f"{out}.nii.gz")


def _labels_on(reference: ants.ANTsImage, anatomy: str, labels: str) -> ants.ANTsImage:
    rigid = ants.registration(reference, ants.image_read(anatomy), "Rigid")["fwdtransforms"]
    return ants.apply_transforms(reference, ants.image_read(labels), rigid, "genericLabel")


def _regional_series(scan: str, out: str, anatomy: str, labels: str, **cleaning: float) -> np.ndarray:
    from nilearn.maskers import NiftiLabelsMasker

    series = ants.motion_correction(ants.image_read(scan))["motion_corrected"]
    ants.image_write(series, f"{out}.nii")
    ants.image_write(_labels_on(ants.get_average_of_timeseries(series), anatomy, labels), f"{out}_aal.nii")
    return NiftiLabelsMasker(f"{out}_aal.nii", **cleaning).fit_transform(f"{out}.nii")


def fmri(*paths: str) -> None:
    np.corrcoef(_regional_series(*paths, detrend=True, high_pass=0.01, low_pass=0.1, t_r=2).T)


def asl(*paths: str) -> None:
    series = _regional_series(*paths)
    np.corrcoef((series[2::2] - series[1::2]).T)


def dwi(scan: str, out: str, anatomy: str, labels: str) -> None:
    import nibabel as nib
    from dipy.align import motion_correction
    from dipy.core.gradients import gradient_table
    from dipy.data import default_sphere
    from dipy.direction import peaks_from_model
    from dipy.reconst.dti import TensorModel
    from dipy.tracking import stopping_criterion, tracker, utils

    image, stem = nib.load(scan), scan.partition(".nii")[0]
    table = gradient_table(np.loadtxt(f"{stem}.bval"), bvecs=np.loadtxt(f"{stem}.bvec").T)
    data = motion_correction(image, table, affine=image.affine)[0].get_fdata()
    regions = _labels_on(ants.slice_image(ants.image_read(scan), 3, 0), anatomy, labels).numpy().astype(int)
    model, inside = TensorModel(table), data[..., 0] > data[..., 0].mean()
    fa, peaks = model.fit(data, mask=inside).fa, peaks_from_model(model, data, default_sphere, 0.5, 25, mask=inside)
    seeds, stop = (
        utils.seeds_from_mask(fa > 0.25, image.affine),
        stopping_criterion.ThresholdStoppingCriterion(fa, 0.15),
    )
    lines = list(tracker.eudx_tracking(seeds, stop, image.affine, pam=peaks, nbr_threads=1))
    utils.connectivity_matrix(lines, image.affine, np.pad(regions, (0, 2)))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
