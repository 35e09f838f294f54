import cvxpy as cp
import numpy as np
import pytest
import references
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC
from studies import synthetic

from cogcast.demo import disease
from cogcast.evaluation import choices, fitting
from cogcast.features.samples import Samples
from cogcast.hypergraph import knn
from cogcast.models.thm2tfs import solver, svm
from cogcast.models.thm2tfs.models import THM2TFS


@settings(max_examples=40)
@given(st.lists(st.integers(-5, 5), min_size=2, max_size=7), st.floats(0, 4))
def test_total_variation_is_exact(values, penalty):
    x = cp.Variable(len(values))
    problem = cp.Problem(cp.Minimize(cp.sum_squares(x - np.array(values)) / 2 + penalty * cp.tv(x)))
    best = problem.solve(cp.CLARABEL)
    x.value = solver.total_variation(np.array(values, float), penalty)
    assert problem.objective.value <= best + 1e-7


@pytest.mark.parametrize(
    ("outputs", "penalties"), [(1, (25, 0.5, 3)), (1, (10, 0, 0)), (1, (15, 4, 0)), (3, (30, 1, 2))]
)
def test_the_solver_matches_cvxpy(outputs, penalties):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2, 1, 60, 12)) + 0.5 * rng.normal(size=(2, 3, 60, 12))
    Y = np.sign(X[0, 0, :, :outputs] + rng.normal(size=(60, outputs)))
    laplacians = [[references.laplacian(rows, 5) for rows in modality] for modality in X]
    problem, W = references.thm2tfs(X, Y, laplacians, *penalties)
    best = problem.solve(cp.CLARABEL)
    W.value = references.thm2tfs_by_cogcast(X, Y, laplacians, *penalties)
    assert problem.objective.value == pytest.approx(best, rel=1e-6)
    assert W.value.any()


def test_the_laplacian_is_the_papers():
    rows = np.random.default_rng(0).normal(size=(40, 3))
    np.testing.assert_allclose(
        knn.Hypergraph.of(Samples.of(rows), 5).laplacian(40).toarray(), references.laplacian(rows, 5), atol=1e-12
    )


def test_the_emptying_beta_is_where_selection_ends():
    rows = np.random.default_rng(0).normal(size=(3, 30, 8))
    problem, mu = (
        solver.Problem([rows.swapaxes(1, 2) @ rows], rows[:, :1].swapaxes(1, 2), np.arange(8) // 3),
        np.full(2, 0.2),
    )
    assert problem.solve(problem.emptying_beta(mu) * [0.99, 1.01], mu).any(axis=(0, 1, 3)).tolist() == [True, False]


@pytest.mark.parametrize("classes", [2, 3])
def test_class_scores_are_the_svms_margins(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=50)
    rows = rng.normal(size=(50, 4)) + np.eye(4)[y]
    coefficients, intercepts = svm.fit(rows @ rows.T, y, 1.0)
    margins = (
        SVC(kernel="linear", class_weight="balanced", decision_function_shape="ovo")
        .fit(rows, y)
        .decision_function(rows)
    )
    votes = [[-1, 1]] if classes == 2 else [[1, -1, 0], [1, 0, -1], [0, 1, -1]]
    np.testing.assert_allclose(rows @ rows.T @ coefficients + intercepts, margins.reshape(50, -1) @ votes, atol=1e-2)


def test_it_finds_the_planted_regions(tmp_path):
    people = disease.invent(240, shares=(0.5, 0, 0.5))
    data = synthetic(tmp_path, people, {"kind": "diagnosis", "visits": [0, 6]}, modalities=["t1"])
    fits = fitting.labelled("thm2tfs", "main", THM2TFS(inner_folds=3, sparsities=(0.5, 0.35)), data)
    shares = choices.selections(choices.of_folds(fits)).set_index("region")["share"]
    planted = {f"{name}_{side}" for name in ("Hippocampus", "Amygdala") for side in "LR"}
    assert shares[["Hippocampus_L", "Amygdala_L"]].tolist() == [1, 1]
    assert set(shares.index[shares > 0.5]) <= planted
