import gdcm
import nibabel
import nrrd
import numpy as np
import pydicom
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydicom.pixels import convert_color_space
from pydicom.uid import VLWholeSlideMicroscopyImageStorage

from pellucid.data import read_image
from pellucid.errors import InputError
from pellucid.pixels import as_unit

STEPS = np.uint16([[0, 1000, 2000, 4095]])
LPS = np.diag([-0.5, -0.5, 3, 1])
LPS[:3, 3] = [-10, 20, 30]


def test_twelve_bits_are_kept_and_monochrome1_is_inverted(dicom):
    assert_array_equal(read_image(dicom("IM0001", STEPS, bits=12)), STEPS)
    assert_array_equal(read_image(dicom("b.DCM", STEPS, "MONOCHROME1", bits=12)), 4095 - STEPS)


@pytest.mark.parametrize("photometric", ["MONOCHROME2", "MONOCHROME1"])
def test_rescale_comes_before_the_first_window(dicom, photometric):
    tags = {"RescaleSlope": 2, "RescaleIntercept": -1000, "WindowCenter": [2000, 9], "WindowWidth": [4000, 9]}
    expected = np.array([[0, 0.25, 0.75, 1]])
    shown = as_unit(read_image(dicom("a.dcm", STEPS, photometric, bits=12, **tags)))
    assert_allclose(shown, expected if photometric == "MONOCHROME2" else 1 - expected, atol=1e-3)


def test_a_window_that_the_image_does_not_fill_is_not_stretched(dicom):
    shown = as_unit(read_image(dicom("a.dcm", STEPS[:, 1:3], WindowCenter=2000, WindowWidth=4000)))
    assert_allclose(shown, [[0.25, 0.5]], atol=0.004)


def test_rescale_without_a_window(dicom):
    path = dicom("a.dcm", STEPS, RescaleSlope=1, RescaleIntercept=-1024)
    assert read_image(path).tolist() == [[-1024, -24, 976, 3071]]


def test_ybr_comes_as_rgb(dicom, colour):
    path = dicom("a.dcm", convert_color_space(colour, "RGB", "YBR_FULL"), "YBR_FULL")
    assert np.abs(read_image(path) - colour.astype(int)).max() <= 1


@pytest.mark.parametrize(
    "syntax", ["JPEGLosslessProcess14_1", "JPEG2000Lossless", "JPEGLSLossless", "RLELossless"]
)
def test_compressed_dicom(dicom, syntax):
    pixels = np.random.default_rng(0).integers(0, 4096, (64, 48), np.uint16)
    path = dicom("a.dcm", pixels)
    reader, change, writer = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax(), gdcm.ImageWriter()
    reader.SetFileName(str(path))
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax)))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName(str(path))
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
    assert pydicom.dcmread(path).file_meta.TransferSyntaxUID.is_compressed
    assert_array_equal(read_image(path), pixels)


def test_dicom_without_preamble_or_extension(dicom):
    path = dicom("IM1", STEPS)
    bare = pydicom.Dataset(pydicom.dcmread(path))
    bare.save_as(path, implicit_vr=True, little_endian=True)
    assert b"DICM" not in path.read_bytes()
    assert_array_equal(read_image(path), STEPS)


def test_a_dicom_slide_is_refused(dicom):
    with pytest.raises(InputError, match="whole slide"):
        read_image(dicom("a.dcm", STEPS, SOPClassUID=VLWholeSlideMicroscopyImageStorage))


def test_patients_get_keyed_pseudonyms_and_no_header_is_kept(dicom, tmp_path, imported):
    for name, patient in [("benign/IM1", "MRN-77"), ("benign/IM2", "MRN-77"), ("malignant/IM3", "MRN-78")]:
        dicom(name, STEPS, PatientID=patient, PatientName="Secret^Name", PixelSpacing=[0.1, 0.1])
    draft = imported(tmp_path, pseudonym_key=b"one")
    first, second, third = (case.patient for case in draft.cases)
    assert first == second != third
    assert first == imported(tmp_path, pseudonym_key=b"one").cases[0].patient
    assert first != imported(tmp_path, pseudonym_key=b"two").cases[0].patient
    assert "MRN" not in repr(draft)
    assert "Secret" not in repr(draft)
    assert draft.cases[0].pictures[0].spacing_mm == 0.1


@pytest.fixture
def study():
    """Voxels and mask by (column, row, slice), as a scanner lays them out. Slice 3 has most of the lesion."""
    voxels = np.random.default_rng(0).integers(0, 2000, (20, 16, 6), np.uint16)
    mask = np.zeros(voxels.shape, np.uint8)
    mask[3:6, 2:5, 1:5] = 1
    mask[3:9, 2:6, 3] = 1
    return voxels, mask


def save(path, voxels, affine=LPS):
    if path.suffix == ".nrrd":
        lps = np.diag([-1, -1, 1]) @ affine[:3]
        header = {
            "space": "left-posterior-superior",
            "space directions": lps[:, :3].T,
            "space origin": lps[:, 3],
        }
        nrrd.write(str(path), voxels, header)
    else:
        nibabel.save(nibabel.Nifti1Image(voxels, affine), path)


def save_series(dicom, folder, voxels):
    for index, name in enumerate("dafbec"):
        place = {
            "ImagePositionPatient": [10, -20, 30 + 3 * index],
            "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
        }
        pixels = voxels[..., index].T.copy()
        dicom(f"{folder}/{name}", pixels, SeriesInstanceUID="1.2.3", PixelSpacing=[0.5, 0.5], **place)


def lesion(imported, folder, image, mask):
    (folder / "manifest.csv").write_text(f"image,mask,label\n{image},{mask},benign\n")
    cases = imported(folder / "manifest.csv").cases
    (picture,) = cases[0].pictures
    return (
        cases.pixels.get(picture.pixels),
        cases.pixels.get(picture.mask),
        picture.spacing_mm,
        cases[0].values,
    )


@pytest.mark.parametrize("image", ["v.nii.gz", "v.nrrd", "series"])
@pytest.mark.parametrize("mask_name", ["m.nii", "m.nrrd", "reoriented.nii.gz", "unplaced.nii"])
def test_every_kind_of_volume_gives_the_same_named_slice(tmp_path, dicom, imported, study, image, mask_name):
    voxels, mask = study
    save_series(dicom, image, voxels) if image == "series" else save(tmp_path / image, voxels)
    if mask_name.startswith("reoriented"):
        nibabel.save(
            nibabel.Nifti1Image(mask, LPS).as_reoriented([[2, -1], [0, -1], [1, -1]]), tmp_path / mask_name
        )
    else:
        save(tmp_path / mask_name, mask, np.eye(4) if mask_name.startswith("unplaced") else LPS)
    pixels, region, spacing, values = lesion(imported, tmp_path, image, mask_name)
    assert_array_equal(pixels, voxels[..., 3].T)
    assert_array_equal(region, mask[..., 3].T > 0)
    assert (spacing, values) == (0.5, {"slice used": "slice 4 of 6 (index 3)"})


def test_oblong_pixels_become_square_and_keep_the_lesions_area(tmp_path, imported, study):
    for name, voxels in zip(("v.nii", "m.nii"), study, strict=True):
        save(tmp_path / name, voxels, np.diag([-0.5, -1, 3, 1]))
    pixels, region, spacing, _ = lesion(imported, tmp_path, "v.nii", "m.nii")
    assert (pixels.shape, spacing) == ((32, 20), 0.5)
    assert region.sum() * spacing**2 == pytest.approx(6 * 0.5 * 4 * 1.0)


def test_a_series_in_a_class_folder_is_one_case(tmp_path, dicom, imported, study):
    for folder in ("benign/p1", "malignant/p2"):
        save_series(dicom, folder, study[0])
    save(tmp_path / "benign/p1_mask.nii.gz", study[1])
    save(tmp_path / "malignant/p2/mask.nrrd", study[1])
    cases = imported(tmp_path).cases
    assert [(case.key, case.label) for case in cases] == [
        ("benign/p1", "benign"),
        ("malignant/p2", "malignant"),
    ]
    assert {case.values["slice used"] for case in cases} == {"slice 4 of 6 (index 3)"}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("size", "10 × 16 × 6 and its image is 20 × 16 × 6"),
        ("empty", "20 × 16 × 6.*empty"),
        ("moved", r"9\.0 mm away"),
        ("phases", "several volumes"),
    ],
)
def test_a_mask_that_does_not_fit_its_volume(tmp_path, imported, study, fault, message):
    voxels, mask = study
    moved = LPS.copy()
    moved[2, 3] += 9 * (fault == "moved")
    save(tmp_path / "v.nii", np.stack([voxels] * 2, -1) if fault == "phases" else voxels)
    save(tmp_path / "m.nii", {"size": mask[:10], "empty": 0 * mask}.get(fault, mask), moved)
    with pytest.raises(InputError, match=message):
        lesion(imported, tmp_path, "v.nii", "m.nii")


def test_a_volume_needs_a_mask_to_pick_its_slice(tmp_path, study):
    save(tmp_path / "v.nii", study[0])
    with pytest.raises(InputError, match=r"v\.nii has 6 slices. Give its mask"):
        read_image(tmp_path / "v.nii")


def test_a_detached_header_opens_no_other_file(tmp_path, study):
    nrrd.write(str(tmp_path / "v.nhdr"), study[0])
    with pytest.raises(InputError, match="another file"):
        read_image(tmp_path / "v.nhdr")
