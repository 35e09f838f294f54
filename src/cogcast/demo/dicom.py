"""A volume as classic DICOM files, one a slice."""

import io
from collections.abc import Iterator
from datetime import date

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom import uid

from cogcast.imaging import volumes


def slices(image: sitk.Image, ptid: str, day: date, description: str, is_pet: bool = False) -> Iterator[bytes]:
    def identifier(*parts: object) -> uid.UID:
        return uid.generate_uid(entropy_srcs=[ptid, str(day), *map(str, parts)])

    voxels, axes = volumes.array(image), np.reshape(image.GetDirection(), (3, 3))
    data = pydicom.Dataset()
    data.file_meta = pydicom.dataset.FileMetaDataset()
    data.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    data.SOPClassUID = uid.PositronEmissionTomographyImageStorage if is_pet else uid.MRImageStorage
    data.Modality = "PT" if is_pet else "MR"
    data.ImageType = ["ORIGINAL", "PRIMARY"]
    data.PatientID, data.PatientPosition = ptid, "HFS"
    data.StudyDate, data.StudyTime = f"{day:%Y%m%d}", "100000"
    data.StudyInstanceUID, data.SeriesInstanceUID = identifier(), identifier(description)
    data.SeriesDescription, data.SeriesNumber = description[:64], 1
    data.ImageOrientationPatient = [f"{value:.6f}" for value in axes.T[:2].ravel()]
    column_mm, row_mm, data.SliceThickness = (f"{mm:.6f}" for mm in image.GetSpacing())
    data.PixelSpacing = [row_mm, column_mm]
    for number, plane in enumerate(np.rint(voxels).astype(np.int16)):
        data.InstanceNumber = number + 1
        data.ImagePositionPatient = [f"{mm:.4f}" for mm in image.TransformIndexToPhysicalPoint((0, 0, number))]
        data.set_pixel_data(plane, "MONOCHROME2", 16, generate_instance_uid=False)
        data.SOPInstanceUID = data.file_meta.MediaStorageSOPInstanceUID = identifier(description, number)
        file = io.BytesIO()
        data.save_as(file, enforce_file_format=True)
        yield file.getvalue()
