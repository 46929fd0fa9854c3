import csv
import doctest
import re
import subprocess
import sys
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from pellucid.documents import Document
from pellucid.errors import InputError, LimitError
from pellucid.fca import Context, Lattice, construction, lattice, read_context, scaling, stability

PAPER_TABLE_1 = pd.DataFrame(
    [[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 0, 0], [1, 1, 0, 1], [1, 1, 1, 0], [1, 0, 1, 0]],
    index=range(1, 7),
    columns=list("abcd"),
)
# Widths on both sides of each kernel's range: the transform, then one, two and more words.
WIDTHS = [1, 3, 9, 16, 17, 40, 64, 65, 128, 150]


def random_table(seed, attributes, most_objects=9):
    rng = np.random.default_rng([seed, attributes])
    table = rng.random((rng.integers(1, most_objects + 1), attributes)) < rng.uniform(0.05, 0.95)
    return table[rng.integers(len(table), size=len(table) + 2)] if seed % 2 else table


def named(built):
    context = built.context
    return [
        (
            frozenset(context.objects[row] for row in built.extent(concept)),
            frozenset(context.attributes[column] for column in built.intent(concept)),
        )
        for concept in range(len(built))
    ]


def assert_equals_concepts(table):
    built = Lattice.from_context(table)
    ours, theirs = named(built), built.to_concepts()

    def pair(concept):
        return frozenset(concept.extent), frozenset(concept.intent)

    assert len(ours) == len(theirs) and set(ours) == set(map(pair, theirs))
    assert built.supports.tolist() == [len(extent) for extent, _ in ours]
    edges = {(pair(lower), pair(upper)) for lower in theirs for upper in lower.upper_neighbors}
    assert len(built.covers) == len(edges)
    assert {(ours[lower], ours[upper]) for lower, upper in built.covers} == edges
    assert (built.covers[:, 0] > built.covers[:, 1]).all()


def test_the_papers_table_1():
    concepts = named(Lattice.from_context(PAPER_TABLE_1))
    assert (frozenset("2345"), frozenset("ab")) in concepts
    assert (frozenset("5"), frozenset("abc")) in concepts
    assert_equals_concepts(PAPER_TABLE_1)


@pytest.mark.parametrize("attributes", WIDTHS)
def test_random_contexts_equal_concepts(attributes):
    for seed in range(8):
        assert_equals_concepts(random_table(seed, attributes, most_objects=7))


@pytest.mark.parametrize("attributes", [65, 128, 300])
def test_wide_contexts_are_the_same_without_transposing(attributes, monkeypatch):
    for seed in range(8):
        table, least = random_table(seed, attributes), seed // 4
        transposed = Lattice.from_context(table, least)
        expected = (
            transposed.intents.tolist(),
            transposed.supports.tolist(),
            sorted(transposed.covers.tolist()),
        )
        with monkeypatch.context() as patch:
            patch.setattr(construction, "_is_flat", lambda *_: False)
            direct = Lattice.from_context(table, least)
            assert (
                direct.intents.tolist(),
                direct.supports.tolist(),
                sorted(direct.covers.tolist()),
            ) == expected


def test_more_objects_than_a_word_holds():
    assert_equals_concepts(np.random.default_rng(0).random((140, 18)) < 0.1)


@pytest.mark.parametrize("copies", [1, 20], ids=["narrow", "wide"])
@pytest.mark.parametrize(
    ("table", "supports"),
    [
        pytest.param([[1, 0, 1]], [1, 0], id="one object"),
        pytest.param([[1], [0], [1]], [3, 2], id="one attribute"),
        pytest.param([[1, 0], [1, 0], [0, 1], [1, 0]], [4, 3, 1, 0], id="duplicate rows"),
        pytest.param([[1, 0], [1, 1]], [2, 1], id="an attribute that all share"),
        pytest.param([[1, 1], [1, 1]], [2], id="full"),
        pytest.param([[0, 0], [0, 0]], [2, 0], id="blank"),
    ],
)
def test_edge_cases(table, supports, copies):
    table = np.repeat(table, copies, axis=1)
    assert Lattice.from_context(table).supports.tolist() == supports
    assert_equals_concepts(table)


@pytest.mark.parametrize(("shape", "implications"), [((0, 0), 0), ((3, 0), 0), ((0, 3), 1), ((0, 70), 1)])
def test_a_context_without_cells_has_one_concept(shape, implications):
    built = Lattice.from_context(np.zeros(shape))
    assert (built.supports.tolist(), len(built.covers)) == ([shape[0]], 0)
    assert built.intents.all() and len(built.implications()) == implications
    assert built.stability().tolist() == [[1, 1]]


def test_every_count_of_the_public_contexts(real_data):
    with (real_data / "contexts/expected.csv").open() as file:
        expected = list(csv.DictReader(file))
    assert len(expected) == 13
    for row in expected:
        built = Lattice.from_context(read_context(real_data / "contexts" / row["file"]))
        assert (len(built), len(built.covers)) == (int(row["concepts"]), int(row["covers"])), row
        if row["implications"]:
            assert len(built.implications()) == int(row["implications"]), row


@pytest.mark.parametrize("attributes", [12, 30, 70, 150])
def test_row_order_changes_nothing_and_an_iceberg_is_the_top_of_the_lattice(attributes):
    rng = np.random.default_rng(attributes)
    table = rng.random((70, attributes)) < 4 / attributes
    whole, shuffled = Lattice.from_context(table), Lattice.from_context(rng.permutation(table))
    assert np.array_equal(whole.intents, shuffled.intents)
    assert np.array_equal(whole.covers, shuffled.covers)
    for least in (1, 3, 70):
        iceberg, kept = Lattice.from_context(table, least), np.flatnonzero(whole.supports >= least)
        assert np.array_equal(iceberg.intents, whole.intents[kept])
        above = whole.covers[np.isin(whole.covers[:, 0], kept)]
        assert sorted(kept[iceberg.covers].tolist()) == sorted(above.tolist())
        assert iceberg.implications() == [rule for rule in whole.implications() if rule.support >= least]


def test_counts_of_classes_and_groups():
    rng = np.random.default_rng(1)
    built = Lattice.from_context(rng.random((150, 7)) < 0.5)
    labels, patients = rng.integers(3, size=150), rng.choice(list("abcdefghij"), 150)
    extents = [built.extent(concept) for concept in range(len(built))]
    assert built.class_counts(labels, 4).tolist() == [
        np.bincount(labels[rows], minlength=4).tolist() for rows in extents
    ]
    assert np.array_equal(built.class_counts(np.array(list("xyz"))[labels]), built.class_counts(labels))
    assert built.group_counts(patients).tolist() == [len(set(patients[rows])) for rows in extents]


def subsets(members):
    return [chosen for size in range(len(members) + 1) for chosen in combinations(members, size)]


def test_implications_are_the_pseudo_intents_by_definition():
    for seed in range(60):
        table = random_table(seed, 7)
        basis = {}
        for premise in map(frozenset, subsets(range(7))):
            rows = table[table[:, list(premise)].all(axis=1)]
            closure = frozenset(np.flatnonzero(rows.all(axis=0)).tolist())
            if closure != premise and all(basis[known][0] <= premise for known in basis if known < premise):
                basis[premise] = (closure, len(rows))
        assert {
            frozenset(rule.premise): (frozenset(rule.premise + rule.conclusion), rule.support)
            for rule in Lattice.from_context(table).implications()
        } == basis


@pytest.mark.parametrize("attributes", [4, 40])
def test_stability_by_definition(attributes, monkeypatch):
    for seed in range(6):
        built = Lattice.from_context(random_table(seed, attributes, most_objects=6))
        table, exact = built.context.table, []
        for concept, intent in enumerate(built.intents):
            keeps = [
                (table[list(rows)].all(axis=0) == intent).all() for rows in subsets(built.extent(concept))
            ]
            exact.append(float(Fraction(int(sum(keeps)), len(keeps))))
        assert built.stability() == pytest.approx(np.column_stack([exact, exact]))
        with monkeypatch.context() as patch:
            patch.setattr(stability, "EXACT_UP_TO", 0)
            low, high = built.stability().T
        assert (low <= exact).all() and (high >= exact).all()


def test_stability_of_few_objects_with_many_neighbours():
    halves = [[member in chosen for chosen in combinations(range(6), 3)] for member in range(6)]
    assert Lattice.from_context(halves).stability([0]).tolist() == [[22 / 64, 22 / 64]]


@pytest.mark.parametrize("attributes", [14, 40, 300, 500])
def test_a_refusal_suggests_a_minimum_support_that_works(attributes):
    table = np.random.default_rng(0).random((200, attributes)) < 0.5
    with pytest.raises(LimitError, match="more than 500 concepts") as refusal:
        Lattice.from_context(table, max_concepts=500)
    support, size = map(int, re.search(r"min_support=(\d+)\) leaves (\d+)", str(refusal.value)).groups())
    assert 1 < len(Lattice.from_context(table, support, max_concepts=500)) == size


def test_an_exponential_lattice_is_refused_at_the_default_limit():
    with pytest.raises(LimitError, match="1,048,576 concepts"):
        Lattice.from_context(~np.eye(60, dtype=bool))


def test_too_many_implications_are_refused():
    with pytest.raises(LimitError, match="minimum support"):
        Lattice.from_context(np.eye(8)).implications(limit=5)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([1, 0], "1 dimensions"),
        ([[1, 0], [1]], "differ in length"),
        ([[1, 2]], "'m1' of object 'g0' is 2"),
        ([[np.nan]], "is nan"),
        ([["0"]], "is '0'"),
        (pd.DataFrame({"a": pd.array([True, None], "boolean")}), "'a' of object '1'"),
    ],
)
def test_what_is_no_context_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        Lattice.from_context(table)


@pytest.mark.parametrize("least", [-1, 0.5, 7])
def test_an_impossible_minimum_support_is_refused(least):
    with pytest.raises(InputError, match="from 0 to 6"):
        Lattice.from_context(PAPER_TABLE_1, least)


def test_conversion_to_and_from_concepts():
    context = Context.of(PAPER_TABLE_1)
    assert Context.of(context.to_concepts()) == context
    with pytest.raises(InputError, match="'a' names 2"):
        Context.of([[1]], ["a"], ["a"]).to_concepts()


def test_a_stored_lattice_is_the_same_and_is_read_without_numba():
    built = Lattice.from_context(random_table(2, 70), min_support=1)
    content = built.to_document().to_bytes()
    loaded = Lattice.from_document(Document.from_bytes(content))
    assert named(loaded) == named(built) and np.array_equal(loaded.covers, built.covers)
    script = """if True:
        import sys
        from pellucid.documents import Document
        from pellucid.fca import Lattice
        lattice = Lattice.from_document(Document.from_bytes(sys.stdin.buffer.read()))
        lattice.intents, lattice.extent(0), lattice.stability([0])
        print({"numba", "sklearn", "pandas"} & set(sys.modules))"""
    done = subprocess.run([sys.executable, "-c", script], input=content, capture_output=True, check=True)
    assert done.stdout.strip() == b"set()"


@pytest.mark.parametrize("module", [lattice, scaling, stability])
def test_examples_in_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
