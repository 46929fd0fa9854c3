import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from pellucid.cases import Case
from pellucid.errors import InputError
from pellucid.fca.scaling import Scaling, case_columns


def test_cuts_with_labels_are_those_of_an_entropy_tree():
    rng = np.random.default_rng(0)
    values = rng.normal(14, 3, 200).astype(np.float32)
    labels = np.digitize(values + rng.normal(0, 1, 200), [12, 16])
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=4).fit(values[:, None], labels).tree_
    thresholds = np.sort(tree.threshold[tree.feature == 0])
    table = Scaling.fit({"radius": values}, labels, cuts=3).apply({"radius": values})
    assert np.array_equal(table[:, ::2], values[:, None] > thresholds)


def test_cuts_without_labels_are_quantiles_with_short_names():
    scaling = Scaling.fit({"radius": [13.1, 14.1234, 14.2871, 19.0]})
    assert scaling.names == ["radius ≥ 14.2", "radius < 14.2"]
    assert Scaling.fit({"n": range(9)}, cuts=2).names[::2] == ["n ≥ 3", "n ≥ 6"]


def test_missing_and_unseen_values_have_no_attribute():
    frame = pd.DataFrame({"age": pd.array([30, 60, None], "Int64"), "shape": ["oval", None, "round"]})
    scaling = Scaling.fit(frame, given_cuts={"age": [50]})
    assert scaling.apply(frame).astype(int).tolist() == [[0, 1, 1, 0], [1, 0, 0, 0], [0, 0, 0, 1]]
    assert not scaling.apply(case_columns([Case("a", values={"shape": "odd"})], frame.columns)).any()


def test_constant_empty_and_rare_values_give_no_attribute():
    columns = {"same": [1, 1, 1], "none": [None] * 3, "word": ["a", "a", "b"], "n": [1, 2, 3]}
    assert Scaling.fit(columns, [0, 1, 1], min_count=2).names == ["word is a"]


def test_unusable_columns_are_named():
    scaling = Scaling.fit({"age": [30, 60]})
    with pytest.raises(InputError, match=r"'age' must hold numbers.*'old'"):
        scaling.apply({"age": ["old"]})
    with pytest.raises(InputError, match="'age' is missing"):
        scaling.apply({"size": [1]})


def test_switching_keeps_a_column_consistent():
    scaling = Scaling.fit({"age": [1], "shape": ["oval", "round"]}, given_cuts={"age": [25, 50]})

    def row(age, shape):
        return scaling.apply({"age": [age], "shape": [shape]})[0]

    def switched(start, name):
        return scaling.switched(start, scaling.names.index(name)).tolist()

    assert switched(row(20, "oval"), "age ≥ 50") == row(60, "oval").tolist()
    assert switched(row(60, "oval"), "age ≥ 50") == row(30, "oval").tolist()
    assert switched(row(20, "oval"), "shape is round") == row(20, "round").tolist()
    assert switched(row(20, "oval"), "shape is oval") == row(20, None).tolist()


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(st.tuples(st.floats() | st.none(), st.integers(0, 2)), min_size=1), st.booleans())
def test_names_state_their_cuts_exactly_whatever_the_row_order(rows, supervised):
    def fit(rows):
        values, labels = zip(*rows, strict=True)
        return Scaling.fit({"x": values}, labels if supervised else None, cuts=3)

    scaling = fit(rows)
    assert scaling == fit(rows[::-1]) == Scaling.from_json(json.loads(json.dumps(scaling.to_json())))
    values = np.array([value for value, _ in rows], float)
    table = scaling.apply({"x": values})
    assert table.any(axis=0).all()
    for place, name in list(enumerate(scaling.names))[::2]:
        assert np.array_equal(table[:, place], values >= float(name.removeprefix("x ≥ ")))
