import cvxpy as cp
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from studies import synthetic

from cogcast.demo import disease
from cogcast.evaluation import fitting
from cogcast.models.chl import solver
from cogcast.models.chl.graphs import Space, StarHypergraph
from cogcast.models.chl.models import CHL

RNG = np.random.default_rng(0)
Y = np.eye(2)[np.arange(30) % 2] * (np.arange(30) < 24)[:, None]
POINTS = [[RNG.normal(size=(30, 5)) + Y[:, :1] for _ in range(spaces)] for spaces in (1, 2)]
ALPHAS, FIDELITY, MU, SPREAD = np.array([0.3, 0.7]), 0.5, 0.003, 0.3


def incidence(spaces):
    """Eq. 1."""
    apart = [cdist(points, points) for points in spaces]
    means = [distances.sum() / (30 * 29) for distances in apart]
    radii = [np.maximum(mean, np.sort(distances, axis=0)[5]) for distances, mean in zip(apart, means, strict=True)]
    return np.hstack(
        [np.exp(-d / (SPREAD * mean)) * (d <= radius) for d, mean, radius in zip(apart, means, radii, strict=True)]
    )


def theta(H, w):
    scaled = H / np.sqrt(H.sum(axis=1, keepdims=True))
    return scaled @ np.diag(w / H.sum(axis=0)) @ scaled.T


@pytest.fixture
def problems():
    graphs = [StarHypergraph([Space(points) for points in spaces], 1, SPREAD) for spaces in POINTS]
    return solver.Problems(graphs, ALPHAS[:, None], np.array([FIDELITY]))


def test_relevance_matches_cvxpy(problems):
    found, weights = problems.learn(Y, MU, rounds=1)
    delta = np.eye(30) - sum(
        a * theta(incidence(spaces), w[:, 0]) for a, spaces, w in zip(ALPHAS, POINTS, weights, strict=True)
    )
    F = cp.Variable((30, 2))
    problem = cp.Problem(
        cp.Minimize(sum(cp.quad_form(F[:, k], cp.psd_wrap(delta)) for k in range(2)) + FIDELITY * cp.sum_squares(F - Y))
    )
    best = problem.solve(cp.CLARABEL)
    F.value = found[:, 0]
    assert problem.objective.value == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("modality", [0, 1])
def test_hyperedge_weights_match_cvxpy(problems, modality):
    F, H = problems.learn(Y, MU, rounds=0)[0], incidence(POINTS[modality])
    w = cp.Variable(H.shape[1])
    gains = np.array([np.trace(F[:, 0].T @ theta(H, unit) @ F[:, 0]) for unit in np.eye(H.shape[1])])
    problem = cp.Problem(
        cp.Minimize(MU * cp.sum_squares(w) - ALPHAS[modality] * gains @ w), [H @ w == H.sum(axis=1), w >= 0]
    )
    best = problem.solve(cp.CLARABEL)
    w.value = problems.graphs[modality].reweigh(F, ALPHAS[[modality]] / (2 * MU))[:, 0]
    assert problem.objective.value == pytest.approx(best, rel=1e-6)
    np.testing.assert_allclose(H @ w.value, H.sum(axis=1), atol=1e-5)
    assert (w.value == 0).any() == bool(modality)  # with one space the step is void; with two, a bound is reached


@pytest.mark.parametrize("evenness", [0.05, 1])
def test_fusion_matches_cvxpy(evenness):
    roughness, rho = np.array([3.0, 1.0, 1.1, 9.0]), cp.Variable(4)
    problem = cp.Problem(
        cp.Minimize(roughness @ rho + evenness * roughness.mean() * cp.sum_squares(rho)), [cp.sum(rho) == 1, rho >= 0]
    )
    best = problem.solve(cp.CLARABEL)
    rho.value = solver.fusion_weights(roughness, evenness)
    assert problem.objective.value == pytest.approx(best, rel=1e-6)


def test_an_attached_person_solves_their_line_of_the_joint_problem(problems):
    found, weights = problems.learn(Y, MU, rounds=1)
    new = [[RNG.normal(size=(1, 5)) for _ in spaces] for spaces in POINTS]
    apart = [
        [space.distances_from(row) for space, row in zip(graph.spaces, rows, strict=True)]
        for graph, rows in zip(problems.graphs, new, strict=True)
    ]
    line = np.zeros(31)
    for alpha, graph, rows, w in zip(ALPHAS, problems.graphs, apart, weights, strict=True):
        H = np.block([[graph.incidence, np.vstack(graph._own(rows)).T], [graph._joined(rows), np.ones((1, len(rows)))]])
        w = np.r_[w[:, 0], np.ones(len(rows))]
        degrees = np.r_[graph.degrees, H[30] @ w]  # those of the training people stay as they were
        line += alpha * (H[30] * w / H.sum(axis=0)) @ H.T / np.sqrt(degrees[30] * degrees)
    expected = line[:30] @ found[:, 0] / (1 + FIDELITY - line[30])
    np.testing.assert_allclose(problems.attach(apart, found, weights)[0, 0], expected)


def test_the_papers_way_is_labelled_transductive(tmp_path):
    data = synthetic(tmp_path, disease.invent(90), {"kind": "conversion"}, modalities=["amyloid", "clinical"])
    alone, together = (
        fitting.labelled("chl", "main", CHL(inner_folds=2, spreads=(0.4,), transductive=way), data)
        for way in (False, True)
    )
    assert set(together["experiment"]) == {"transductive"}
    assert 0.8 < alone["p_pMCI"].corr(together["p_pMCI"]) < 1
