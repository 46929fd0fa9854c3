import csv

import nibabel
import numpy as np
import pytest
from skimage.feature import graycomatrix, hog

from pellucid.lesions import describe, texture
from pellucid.lesions.catalogue import PAPER_DESCRIPTORS

IBSI_TAGS = {
    "contrast": "contrast",
    "correlation": "corr",
    "energy": "energy",
    "homogeneity": "inv_diff",
    "entropy": "joint_entr",
    "autocorrelation": "auto_corr",
    "cluster prominence": "clust_prom",
    "cluster shade": "clust_shade",
    "dissimilarity": "dissimilarity",
    "maximum probability": "joint_max",
    "variance": "joint_var",
}


@pytest.mark.parametrize("name", IBSI_TAGS)
def test_cooccurrence_statistics_match_ibsi_on_its_phantom(real_data, name):
    folder = real_data / "oracles"
    with (folder / "ibsi-reference.csv").open(encoding="utf-8-sig") as file:
        reference = {row["tag"]: row for row in csv.DictReader(file) if row["dataset"] == "digital phantom"}
    phantom, mask = (nibabel.load(folder / f"ibsi-{part}.nii.gz").get_fdata() for part in ("phantom", "mask"))
    slices = np.moveaxis(phantom * mask, 2, 0).astype(int)

    value = np.mean([texture.cooccurrence_statistics(texture.cooccurrence(each))[name] for each in slices])

    # IBSI's "2D, slice-merged", published to three significant digits.
    assert float(f"{value:.3g}") == float(reference[f"cm_{IBSI_TAGS[name]}_2D_comb"]["reference value"])


def test_cooccurrence_counts_match_scikit_image():
    levels = np.random.default_rng(0).integers(0, 6, (15, 20))
    theirs = graycomatrix(levels, [1], np.arange(4) * np.pi / 4, levels=6, symmetric=True).sum(axis=(2, 3))
    assert np.array_equal(texture.cooccurrence(levels), theirs[1:, 1:])


def test_a_flat_region_has_correlation_one_and_no_entropy():
    found = describe(np.full((30, 30), 7, np.uint8), np.pad(np.ones((10, 10), bool), 10), 0.1)
    assert (found["correlation"], found["entropy"], found["energy"]) == (1, 0, 1)
    assert all(np.isfinite(values).all() for values in found.values())


def test_oriented_gradients_are_the_mean_of_scikit_images_blocks():
    grey = np.random.default_rng(0).random((64, 64)).cumsum(axis=0).astype(np.float32)
    theirs = hog(grey, 9, (8, 8), (2, 2), "L2-Hys").reshape(-1, 36).mean(axis=0)
    # They differ only in the image's outermost pixels, which have no full neighbourhood.
    assert texture.oriented_gradients(grey, np.ones(grey.shape, bool)) == pytest.approx(theirs, abs=0.015)


def test_a_ramp_has_one_binary_pattern():
    ramp = np.add.outer(np.arange(12) * 10.0, np.arange(12)).astype(np.float32)
    assert texture.binary_patterns(ramp, np.ones(ramp.shape, bool)).tolist() == np.eye(10)[4].tolist()


def test_pixels_outside_the_mask_change_none_of_the_papers_descriptors():
    rng = np.random.default_rng(0)
    mask = np.hypot(*(np.indices((60, 60)) - 30)) < 18
    grey = rng.integers(60, 160, mask.shape, np.uint8)
    first = describe(grey, mask)
    second = describe(np.where(mask, grey, rng.integers(0, 256, mask.shape, np.uint8)), mask)
    for descriptor in PAPER_DESCRIPTORS:
        assert second[descriptor.name] == pytest.approx(first[descriptor.name]), descriptor.name
