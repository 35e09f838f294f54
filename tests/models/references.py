"""The papers' objectives, transcribed for cvxpy."""

import cvxpy as cp
import numpy as np
from sklearn.neighbors import kneighbors_graph

from cogcast.models.thm2tfs import solver


def laplacian(rows, k):
    """Eq. 1 to 8 of THM2TFS."""
    incidence = kneighbors_graph(rows, k, include_self=True).toarray().T
    scaled = incidence / np.sqrt(incidence.sum(axis=1, keepdims=True))
    return np.eye(len(rows)) - scaled @ np.diag(1 / incidence.sum(axis=0)) @ scaled.T


def thm2tfs(X, Y, laplacians, beta, smoothness, mu):
    """Eq. 13 with Eq. 11, and its variable of regions by (modality, visit, output). X is (modality, visit, row, region)."""
    (modalities, visits, _, regions), outputs = X.shape, Y.shape[1]
    W = cp.Variable((regions, modalities * visits * outputs))
    terms = [beta * cp.sum(cp.norm(W, 2, axis=1))]
    for m, t, c in np.ndindex(modalities, visits, outputs):
        column = (m * visits + t) * outputs + c
        rough = X[m, t].T @ laplacians[m][t] @ X[m, t]
        terms += [
            cp.sum_squares(Y[:, c] - X[m, t] @ W[:, column]) / 2,
            smoothness * cp.quad_form(W[:, column], cp.psd_wrap(rough)),
        ]
        terms += [mu * cp.norm1(W[:, column] - W[:, column - outputs])] * (t > 0)
    return cp.Problem(cp.Minimize(sum(terms))), W


def thm2tfs_by_cogcast(X, Y, laplacians, beta, smoothness, mu, **options):
    transposed = X.swapaxes(2, 3)
    quadratics = transposed @ X + 2 * smoothness * transposed @ np.array(laplacians) @ X
    problem = solver.Problem(
        list(quadratics), np.concatenate(transposed @ Y, axis=1), np.tile(np.arange(X.shape[3]), len(X))
    )
    weights = problem.solve(np.array([beta]), np.array([mu]), **options)[:, :, 0]
    return weights.reshape(X.shape[1], len(X), X.shape[3], -1).transpose(2, 1, 0, 3).reshape(X.shape[3], -1)
