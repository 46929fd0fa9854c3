import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from pellucid.logistic import fit_logistic, log_softmax


@pytest.mark.parametrize("classes", [2, 4])
def test_counted_rows_fit_as_scikit_learn_fits_them_repeated(classes):
    random = np.random.default_rng(classes)
    rows, counts = random.random((30, 6)) < 0.4, random.poisson(1.5, (30, classes))
    row, label = np.nonzero(counts)
    repeats = counts[row, label]
    peer = LogisticRegression(C=0.5, tol=1e-10).fit(rows[row.repeat(repeats)], label.repeat(repeats))
    design = np.column_stack([rows, np.ones(30)])
    weights = fit_logistic(design, counts, 4 if classes == 2 else 2)  # it gives two classes one weight
    assert np.exp(log_softmax(design @ weights)) == pytest.approx(peer.predict_proba(rows), abs=2e-3)
