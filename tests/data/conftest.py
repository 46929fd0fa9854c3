import numpy as np
import pytest
from PIL import Image
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid

from pellucid.data import ImportOptions, read_dataset
from pellucid.pixels import MemoryPixels


@pytest.fixture
def imported():
    return lambda path, **options: read_dataset(path, MemoryPixels(), ImportOptions(**options))


@pytest.fixture
def colour():
    """Smooth, and different under every flip and turn."""
    rows, columns = np.indices((48, 64))
    return np.dstack([5 * rows, 4 * columns, 2 * (rows + columns)]).astype(np.uint8)


@pytest.fixture
def region():
    rows, columns = np.indices((48, 64))
    return np.hypot(rows - 18, (columns - 24) / 1.4) < 10


@pytest.fixture
def put(tmp_path):
    """Write small pictures, each different, and return the folder that holds them."""
    rng = np.random.default_rng(0)

    def write(*names, pixels=None):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            noise = rng.integers(30, 255, (48, 64, 3), np.uint8)
            Image.fromarray(noise if pixels is None else pixels).save(tmp_path / name)
        return tmp_path

    return write


@pytest.fixture
def dicom(tmp_path):
    def write(name, pixels, photometric="MONOCHROME2", bits=None, **tags):
        dataset = Dataset()
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        dataset.SOPClassUID, dataset.SOPInstanceUID = MRImageStorage, generate_uid()
        dataset.set_pixel_data(pixels, photometric, bits or 8 * pixels.itemsize)
        dataset.update(tags)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        dataset.save_as(tmp_path / name, enforce_file_format=True)
        return tmp_path / name

    return write
