import numpy as np
import pytest

from pellucid.lesions.shape import shape_descriptors

INVARIANT = {
    "compactness": 0.02,
    "roundness": 0.05,
    "eccentricity": 0.02,
    "Zernike moments": 0.02,
    "GFD": 0.02,
    "concavity": 0.15,
    "angularity": 0.15,
    "departure from an oval": 0.05,
    "lobulation": 0.2,
}


def blob(radius, turn=0.0, lobes=0.0, aspect=1.0):
    reach = round(radius * aspect * 1.6)
    rows, columns = np.indices((2 * reach, 2 * reach)) - reach + 0.3
    place = (columns + 1j * rows) * np.exp(-1j * turn)
    place = place.real / aspect + 1j * place.imag
    angle = np.angle(place)
    return abs(place) < radius * (1 + lobes * (np.cos(5 * angle) + 0.6 * np.sin(3 * angle + 1)))


@pytest.mark.parametrize("radius", [25, 50, 140])
@pytest.mark.parametrize("turn", [0.3, 1.0, np.pi / 2, 4.0])
def test_shape_descriptors_hold_under_rotation_and_scale(radius, turn):
    first = shape_descriptors(blob(70, 0, 0.18, 1.4), None)
    second = shape_descriptors(blob(radius, turn, 0.18, 1.4), None)
    for name, tolerance in INVARIANT.items():
        assert second[name] == pytest.approx(first[name], abs=tolerance), name


def test_lobes_move_the_descriptors_far_more_than_rotation_does():
    oval, lobed = (shape_descriptors(blob(50, 0, lobes, 1.4), None) for lobes in (0, 0.18))
    for name in INVARIANT.keys() - {"eccentricity"}:
        assert np.max(abs(oval[name] - lobed[name])) > 5 * INVARIANT[name], name


def test_a_disc_has_the_values_of_a_circle():
    found = shape_descriptors(blob(80), 0.25)
    assert found["compactness"] == pytest.approx(1, abs=0.005)
    assert found["eccentricity"] == pytest.approx(1, abs=0.005)
    assert np.exp(found["size"][0]) == pytest.approx(40, rel=0.01)
    assert found["Zernike moments"] == pytest.approx(np.eye(25)[0], abs=0.07)
    assert found["GFD"] == pytest.approx(np.eye(36)[0], abs=0.01)


def test_an_ellipse_has_its_axis_ratio_and_ramanujans_perimeter():
    found = shape_descriptors(blob(40, 0.7, aspect=2), None)
    perimeter = np.pi * (3 * 3 - np.sqrt(7 * 5))
    assert found["eccentricity"] == pytest.approx(2, rel=0.01)
    assert found["compactness"] == pytest.approx(4 * np.pi * 2 * np.pi / perimeter**2, rel=0.01)
    assert np.isnan(found["size"]).all()


def test_orientation_is_positive_when_taller_than_wide():
    wide, tall = (shape_descriptors(blob(30, turn, aspect=2), None)["orientation"] for turn in (0, np.pi / 2))
    assert (wide, tall) == pytest.approx((-np.log(2), np.log(2)), abs=0.02)
