import re
from xml.etree import ElementTree

import numpy as np
import pytest

from pellucid.errors import InputError
from pellucid.fca import Context, Lattice
from pellucid.fca.excerpts import excerpt
from pellucid.plots import hasse_layout
from pellucid.plots.hasse import Colouring, hasse_figure, lay_out
from pellucid.plots.hasse_files import hasse_dot, hasse_svg


@pytest.fixture(scope="module")
def lattice():
    return Lattice.from_context(np.random.default_rng(0).random((40, 9)) < 0.4)


def pairs(rows):
    return set(map(tuple, rows.tolist()))


def test_a_whole_small_lattice_is_drawn_with_exactly_its_covers(lattice):
    part = excerpt(lattice, most=500)
    assert pairs(part.edges) == pairs(lattice.covers) and part.is_cover.all()
    assert part.summary == f"Showing every concept ({len(lattice)})."


def test_an_iceberg_keeps_the_largest_and_says_what_it_hides(lattice):
    part = excerpt(lattice, most=20)
    hidden = np.delete(lattice.supports, part.concepts)
    assert lattice.supports[part.concepts].min() >= hidden.max() and part.is_cover.all()
    assert part.summary == (
        f"Showing 20 of {len(lattice)} concepts. None of the {len(hidden)} hidden has more than "
        f"{hidden.max()} cases."
    )
    assert np.array_equal(excerpt(lattice, min_support=8).concepts, np.flatnonzero(lattice.supports >= 8))


def test_edges_that_skip_hidden_concepts_are_told_apart(lattice):
    part = excerpt(lattice, most=12, pinned=np.flatnonzero(lattice.supports == 1)[:3])
    covers = pairs(lattice.covers)
    assert part.is_cover.tolist() == [tuple(edge) in covers for edge in part.concepts[part.edges].tolist()]
    assert not part.is_cover.all() and len(part.concepts) == 12


def test_a_focus_shows_what_lies_above_and_below(lattice):
    focus = int(np.flatnonzero(lattice.intents.sum(axis=1) == 2)[0])
    related = lattice.within(lattice.intents[focus]) | lattice.containing(lattice.intents[focus])
    assert np.array_equal(excerpt(lattice, most=500, focus=focus).concepts, np.flatnonzero(related))
    near = excerpt(lattice, most=6, focus=focus)
    assert f"{len(lattice) - 6} are hidden, {related.sum() - 6} of them further above" in near.summary
    with pytest.raises(InputError, match="numbered 0 to"):
        excerpt(lattice, focus=len(lattice))


def test_labels_above_a_node_spell_its_intent_and_nodes_do_not_touch(lattice):
    diagram = lay_out(excerpt(lattice, most=80))
    read = {node.concept: set(re.findall(r"m\d", " ".join(node.label))) for node in diagram.nodes}
    for edge in diagram.edges:
        assert edge.upper.y < edge.lower.y
        read[edge.lower.concept] |= read[edge.upper.concept]
    assert read == {concept: {f"m{at}" for at in lattice.intent(concept)} for concept in read}
    x, y, size = np.array([(node.x, node.y, node.diameter) for node in diagram.nodes]).T
    apart = np.hypot(x - x[:, None], y - y[:, None]) >= (size + size[:, None]) / 2
    assert (apart | np.eye(len(x), dtype=bool)).all()


def test_the_layout_untangles_a_tree():
    rng = np.random.default_rng(0)
    edges = np.array([(node, (node - 1) // 3) for node in range(1, 40)])
    layers = hasse_layout.layers_of(40, edges)
    tangled = rng.random(40)
    assert hasse_layout.crossings(tangled, layers, edges) > 50
    assert hasse_layout.crossings(hasse_layout.across(layers, edges, tangled), layers, edges) == 0


def test_users_text_stays_text():
    name = '<b>"\\N\x00&$%{x}'
    lattice = Lattice.from_context(Context.of([[1], [0], [0]], attributes=[name]))
    colouring = Colouring({"<i>": "#0072B2", "b": "#D55E00"}, np.array([[2, 1], [0, 1]]), np.array([0, 1]))
    diagram = lay_out(excerpt(lattice), colouring=colouring, marked=1)
    texts = [element.text for element in ElementTree.fromstring(hasse_svg(diagram)).iter()]
    assert name.replace("\x00", "\ufffd") in texts and "<i>" in texts
    assert 'xlabel="&lt;b&gt;&quot;\\\\N\ufffd&amp;$%{x}"' in hasse_dot(diagram)
    assert "c0 -> c1;" in hasse_dot(diagram)
    figure = hasse_figure(diagram)
    (nodes,) = (trace for trace in figure.data if trace.customdata)
    shown = "".join([*nodes.hovertext, figure.layout.annotations[0].text, figure.data[-2].name])
    assert not re.search(r"<[bi]>|\$|%\{", shown)
    assert list(nodes.customdata) == [[0], [1]] and nodes.marker.color[1] == "#D55E00"


def test_a_lattice_of_one_concept_is_drawn():
    assert hasse_svg(lay_out(excerpt(Lattice.from_context([[1]])))).count("<circle") == 1
