"""The multi-kernel SVM of Eq. 20 and 21, with a linear kernel for each modality."""

from itertools import combinations

import numpy as np
import sklearn
from sklearn.svm import SVC


def mixtures(modalities: int, shares: tuple[float, ...]) -> np.ndarray:
    """Kernel weights by (mixture, modality): each modality in turn gets each share, and the others the rest."""
    if modalities == 1:
        return np.ones((1, 1))
    leading = np.eye(modalities)[: 1 if modalities == 2 else None]
    mixed = [share * own + (1 - share) * (1 - own) / (modalities - 1) for own in leading for share in shares]
    return np.vstack([np.full(modalities, 1 / modalities), *mixed]).round(9)


def fit(
    kernel: np.ndarray, y: np.ndarray, cost: float, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each training row's coefficient in each class's score, and the intercepts.

    LIBSVM fits each pair of classes; a class's score is the sum of its margins against the others.
    """
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        machine = SVC(C=cost, kernel="precomputed", class_weight="balanced").fit(kernel, y, weights)
    classes, supports = len(machine.classes_), y[machine.support_]
    coefficients, intercepts = np.zeros((len(y), classes)), np.zeros(classes)
    for pair, (a, b) in enumerate(combinations(range(classes), 2)):
        votes = (np.eye(classes)[a] - np.eye(classes)[b]) * (-1 if classes == 2 else 1)  # scikit-learn turns two round
        margin = machine.dual_coef_[b - 1] * (supports == a) + machine.dual_coef_[a] * (supports == b)
        coefficients[machine.support_] += np.outer(margin, votes)
        intercepts += machine.intercept_[pair] * votes
    return coefficients, intercepts
