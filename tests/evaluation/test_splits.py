from itertools import islice

import numpy as np
import pytest
from sklearn.model_selection import StratifiedGroupKFold

from pellucid.evaluation.groups import class_counts, join, number
from pellucid.evaluation.splits import (
    deal,
    distinct_deals,
    even,
    inner_splits,
    permute_by_group,
    stratified_sample,
)


def unequal_patients(count, seed, classes=2):
    """A fifth of the cases have another label than their patient's."""
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(count), np.ceil(rng.lognormal(1.8, 0.7, count)).astype(int))
    return (groups + (rng.random(len(groups)) < 0.2)) % classes, groups, rng


def imbalance(labels, folds):
    counts = class_counts(labels, folds, labels.max() + 1)
    return np.abs(counts / counts.sum(axis=0) - 1 / len(counts)).mean()


@pytest.mark.parametrize(("patients", "classes"), [(16, 2), (40, 3), (160, 6), (3000, 2)])
def test_folds_keep_patients_whole_and_hold_every_class(patients, classes):
    labels, groups, rng = unequal_patients(patients, 0, classes)
    folds = deal(labels, groups, even(5), rng)
    assert len(set(zip(groups, folds, strict=True))) == patients
    assert class_counts(labels, folds, classes).min() > 0
    assert imbalance(labels, folds) < 0.5 / patients + 0.003


def test_sixteen_patients_balance_as_well_as_in_scikit_learn():
    ours, theirs = [], []
    for seed in range(15):
        labels, groups, rng = unequal_patients(16, seed)
        ours.append(imbalance(labels, deal(labels, groups, even(5), rng)))
        folds = np.empty_like(labels)
        for fold, (_, test) in enumerate(StratifiedGroupKFold(5).split(labels, labels, groups)):
            folds[test] = fold
        theirs.append(imbalance(labels, folds))
    assert np.mean(ours) <= np.mean(theirs)


def test_a_hold_out_takes_its_share_of_each_class():
    labels = np.repeat([0, 1], [74, 91])
    folds = deal(labels, np.arange(165), np.array([0.25, 0.75]), np.random.default_rng(0))
    assert class_counts(labels, folds, 2)[0] == pytest.approx([74 / 4, 91 / 4], abs=1)


def test_repeats_are_different_partitions():
    labels, groups, rng = unequal_patients(16, 1)
    deals = list(islice(distinct_deals(labels, groups, even(5), rng), 20))
    assert len({tuple(number(folds.tolist())) for folds in deals}) == 20


def test_repeats_end_when_the_partitions_run_out():
    labels = np.array([0, 0, 1, 1])
    assert len(list(distinct_deals(labels, np.arange(4), even(2), np.random.default_rng(0)))) == 2


def test_free_groups_fill_in_around_fixed_ones():
    fixed = np.array([0, 0, 0, -1, -1, -1])
    folds = deal(np.zeros(6, int), np.arange(6), even(2), np.random.default_rng(0), fixed)
    assert folds.tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("seed", range(20))
def test_inner_splits_always_train_on_every_class(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(6, size=12)
    labels = np.append(groups[:-1] % 2, 2)
    splits = inner_splits(labels, groups, 4, rng)
    assert splits
    for train, test in splits:
        assert set(labels[train]) == set(labels)
        assert len(test)
        assert not set(groups[train]) & set(groups[test])


def test_shuffled_labels_stay_with_whole_patients():
    _, groups, rng = unequal_patients(30, 0)
    labels = (groups < 10).astype(int)
    shuffled = permute_by_group(labels, groups, rng)
    pairs = set(zip(groups, shuffled, strict=True))
    assert (len(pairs), sum(label for _, label in pairs)) == (30, 10)
    assert not np.array_equal(shuffled, labels)


def test_a_sample_keeps_a_rare_class():
    labels = np.repeat([0, 1, 2], [600, 399, 1])
    assert np.bincount(labels[stratified_sample(labels, 51, np.random.default_rng(0))]).tolist() == [
        30,
        20,
        1,
    ]


def test_links_join_groups_transitively():
    assert join(np.array([0, 0, 1, 2, 3, 4]), [[4, 3], [3, 1]]).tolist() == [0, 0, 1, 0, 0, 2]
