"""Write the resources that are derived from Colin27 and AAL: the brain mask, and the parts that AAL lacks."""

import deepbet
import nibabel as nib
import numpy as np
from scipy import ndimage

from cogcast import atlas
from cogcast.bundle import RESOURCES

FOLDER = RESOURCES / "template"


def main() -> None:
    deepbet.run_bet([str(FOLDER / "colin27.nii.gz")], mask_paths=[str(FOLDER / "colin27_mask.nii.gz")], no_gpu=True)
    image = nib.load(FOLDER / "aal.nii.gz")
    aal, head = np.asarray(image.dataobj), nib.load(FOLDER / "colin27.nii.gz").get_fdata()
    x, y, z = (np.indices(aal.shape, sparse=True)[axis] + image.affine[axis, 3] for axis in range(3))

    pons = (x / 13) ** 2 + ((y + 26) / 10) ** 2 + ((z + 32) / 10) ** 2 <= 1
    cerebellum = np.isin(aal, atlas.CEREBELLUM)
    closed = ndimage.distance_transform_edt(ndimage.distance_transform_edt(~cerebellum) <= 14) > 14
    _, nearest = ndimage.distance_transform_edt((aal == 0) & ~pons, return_indices=True)
    hindbrain = (cerebellum | pons)[tuple(nearest)] & (z < 10)
    pieces, _ = ndimage.label(
        ndimage.binary_erosion((head < 55) & (abs(x) < 38) & (z > -2) & (z < 32) & (y > -85) & (y < 32))
    )
    atrium = pieces[tuple(((-22, -42, 12) - image.affine[:3, 3]).astype(int))]  # both ventricles are one piece
    ventricles = ndimage.binary_dilation(pieces == atrium, iterations=2) & (head < 60)

    labels = [atlas.PONS, atlas.CEREBELLAR_WHITE, atlas.OTHER_HINDBRAIN]
    parts = np.select([pons, closed & (head > 90), hindbrain], labels) * (aal == 0)
    nib.save(nib.Nifti1Image(parts.astype(np.uint8), image.affine), FOLDER / "hindbrain.nii.gz")
    nib.save(nib.Nifti1Image(ventricles.astype(np.uint8), image.affine), FOLDER / "ventricles.nii.gz")


if __name__ == "__main__":
    main()
