import numpy as np
import pytest

from pellucid.plots.heatmaps import NO_EVIDENCE, heatmap_figure, overlay
from pellucid.vision.checks import faithfulness, mask_agreement

IMAGE = np.random.default_rng(0).integers(0, 256, (60, 90, 3), np.uint8)
CORNER = np.outer(np.linspace(1, 0, 60), np.linspace(1, 0, 90)) ** 4


def test_overlays_run_from_violet_to_yellow():
    colours = overlay(IMAGE, CORNER, opacity=1)
    assert colours[0, 0].tolist() == [253, 231, 37]
    assert colours[-1, -1].tolist() == [68, 1, 84]


def test_the_figure_lays_a_small_map_over_the_whole_image():
    figure = heatmap_figure(IMAGE.repeat(30, 0).repeat(30, 1), CORNER, "<b>x</b>")
    heat, steps = figure.data[1], figure.layout.sliders[0].steps
    assert heat.x0 + (heat.z.shape[1] - 0.5) * heat.dx == pytest.approx(figure.layout.xaxis.range[1])
    assert "<" not in heat.colorbar.title.text
    assert [steps[0].args[0], steps[-1].args[0]] == [{"opacity": 0}, {"opacity": 1}]
    assert len(figure.to_json()) < 400_000


def test_an_all_negative_map_says_so_and_colours_nothing():
    figure = heatmap_figure(IMAGE, -CORNER)
    assert (len(figure.data), figure.layout.annotations[0].text) == (1, NO_EVIDENCE)
    assert np.array_equal(overlay(IMAGE, -CORNER), IMAGE)


def test_a_true_map_beats_a_random_one_and_a_wrong_map_does_not():
    image = np.zeros((60, 90), np.uint8)
    image[:15, :20] = 255

    def score(heat):
        return faithfulness(
            image, heat, lambda each: map(np.mean, (e[:15, :20] for e in each)), np.random.default_rng(0)
        )

    assert score(CORNER).score > 100
    assert score(CORNER[::-1, ::-1]).score < 0


def test_mask_agreement_by_hand():
    mask = np.array([[True, False], [False, False]])
    found = mask_agreement(np.array([[3.0, 1.0], [0.0, 0.0]]), mask)
    assert (found.heat_inside, found.area, found.peak_inside) == (0.75, 0.25, True)
    assert mask_agreement(np.zeros((2, 2)), mask) is None
