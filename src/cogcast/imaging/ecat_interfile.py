"""ECAT 7 and HRRT Interfile, the raw formats of older PET scanners.

Neither has a matrix that can be trusted. Both store a person who lies head first and supine with x toward
their left, y toward their back and z toward their feet, and are read so.
"""

import re
from pathlib import Path

import nibabel.ecat
import numpy as np
import SimpleITK as sitk
from nibabel.spatialimages import HeaderDataError
from nibabel.wrapstruct import WrapStructError

from cogcast.errors import ScanError
from cogcast.imaging import volumes

_HEAD_FIRST_SUPINE_OR_UNKNOWN = (3, 8)


def _supine(voxels: np.ndarray, mm: np.ndarray) -> sitk.Image:
    affine = np.diag([*-mm, 1])
    affine[:3, 3] = mm * (np.array(voxels.shape) - 1) / 2
    return volumes.frames(voxels.astype(np.float32), affine)[0]


def read_ecat(path: Path) -> list[sitk.Image]:
    try:
        image = nibabel.ecat.load(path)
        frames = image.get_subheaders()
        if (position := int(image.header["patient_orientation"])) not in _HEAD_FIRST_SUPINE_OR_UNKNOWN:
            raise ScanError(f"the ECAT header's patient position is {position}, not head first and supine")
        mm = np.array(frames.get_zooms()[:3], float)
        # nibabel flips all three axes of a head-first scan; flip them back.
        stored = [np.flip(frames.data_from_fileobj(n, "neurological")) for n in range(frames.get_nframes())]
    except (
        WrapStructError,
        HeaderDataError,
        OSError,
        ValueError,
        IndexError,
        TypeError,
    ) as error:
        raise ScanError("the ECAT file is truncated or corrupt") from error
    if not stored:
        raise ScanError("the ECAT file has no frames")
    return [_supine(voxels, mm) for voxels in stored]


def read_interfile(header: Path) -> sitk.Image:
    """One frame. The data file is the header's namesake: IDA renames both, but not the name inside."""
    lines = re.findall(r"^\W*(.+?)\s*:=\s*(.*?)\s*$", header.read_text("latin-1").lower(), re.MULTILINE)
    keys = {" ".join(key.split()): value for key, value in lines}
    try:
        shape = [int(keys[f"matrix size [{axis}]"]) for axis in (1, 2, 3)]
        mm = np.array([float(keys[f"scaling factor (mm/pixel) [{axis}]"]) for axis in (1, 2, 3)])
    except (KeyError, ValueError) as error:
        raise ScanError(f"the Interfile header lacks a size: {error}") from error
    if "float" not in keys.get("number format", "float"):
        raise ScanError(f"Interfile of the number format '{keys['number format']}' is not supported")
    data = header.with_suffix("")
    if not data.exists() or data.stat().st_size != 4 * np.prod(shape):
        raise ScanError(f"the Interfile data is missing, or not of the header's size ({data.name})")
    order = ">" if keys.get("imagedata byte order") == "bigendian" else "<"
    return _supine(np.fromfile(data, f"{order}f4").reshape(shape, order="F"), mm)
