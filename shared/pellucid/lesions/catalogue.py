"""The descriptors by name: the Choquet paper's 18, and what else BI-RADS reads in a mass."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Descriptor:
    name: str
    family: Literal["texture", "shape", "surroundings"]
    length: int
    meaning: str
    symbol: str = ""  # the paper's, for those that it has


DESCRIPTORS = (
    Descriptor("contrast", "texture", 1, "squared difference between neighbouring pixels", "Ct"),
    Descriptor("correlation", "texture", 1, "how well a pixel foretells its neighbour", "Cr"),
    Descriptor("energy", "texture", 1, "how few pairs of grey levels make up the lesion", "Eg"),
    Descriptor("homogeneity", "texture", 1, "how alike neighbouring pixels are", "Hg"),
    Descriptor("entropy", "texture", 1, "disorder of neighbouring grey levels", "Ep"),
    Descriptor("autocorrelation", "texture", 1, "how bright pairs of neighbours are", "Ac"),
    Descriptor("cluster prominence", "texture", 1, "weight of unusually bright or dark patches", "CP"),
    Descriptor("cluster shade", "texture", 1, "whether those patches are bright or dark", "CS"),
    Descriptor("dissimilarity", "texture", 1, "difference between neighbouring pixels", "Ds"),
    Descriptor("maximum probability", "texture", 1, "share of the commonest pair of grey levels", "MP"),
    Descriptor("variance", "texture", 1, "spread of grey levels", "Vr"),
    Descriptor("LBP", "texture", 10, "local binary patterns: shares of spots, edges and flat areas", "LBP"),
    Descriptor("HOG", "texture", 36, "histogram of oriented gradients: directions of inner edges", "HOG"),
    Descriptor("heterogeneity", "texture", 2, "coarse and fine unevenness of the inside"),
    Descriptor("bright specks", "texture", 2, "small bright spots inside, such as calcifications"),
    Descriptor("compactness", "shape", 1, "area for its perimeter; 1 for a circle", "Cp"),
    Descriptor("roundness", "shape", 1, "the inverse of compactness; larger when ragged", "Rd"),
    Descriptor("eccentricity", "shape", 1, "long axis over short axis", "Ec"),
    Descriptor("Zernike moments", "shape", 25, "the shape as a sum of patterns on a disc", "ZM"),
    Descriptor("GFD", "shape", 36, "generic Fourier descriptor: the shape's radial and angular waves", "GFD"),
    Descriptor("concavity", "shape", 2, "area and length of the outline's hollows"),
    Descriptor("angularity", "shape", 2, "corners and notches of the outline"),
    Descriptor("departure from an oval", "shape", 1, "how far the outline strays from its own ellipse"),
    Descriptor("lobulation", "shape", 4, "waves of the outline, from broad lobes to fine ones"),
    Descriptor("orientation", "shape", 1, "height over width; above 0 when taller than wide"),
    Descriptor("size", "shape", 2, "longest diameter and height, by the pixel spacing"),
    Descriptor("brightness", "surroundings", 3, "grey levels inside, against the neighbourhood's range"),
    Descriptor("contrast with surroundings", "surroundings", 2, "how much brighter it is than nearby tissue"),
    Descriptor("margin sharpness", "surroundings", 4, "how abruptly the lesion ends"),
    Descriptor("spiculation", "surroundings", 3, "lines that run outwards from the margin"),
    Descriptor("halo", "surroundings", 3, "a rim brighter than the tissue beyond it"),
    Descriptor("posterior features", "surroundings", 4, "shadowing or enhancement behind the lesion"),
)
PAPER_DESCRIPTORS = tuple(descriptor for descriptor in DESCRIPTORS if descriptor.symbol)
