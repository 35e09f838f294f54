"""A score must not jump with rounding: not on a hyperedge's radius, not at a tie, and not on another processor."""

import numpy as np
import pytest
import torch

from cogcast.features.samples import Samples
from cogcast.hypergraph import knn
from cogcast.models import registry
from cogcast.models.chl.graphs import Space, StarHypergraph
from cogcast.models.hibmatch import bank

KINDS = ["hgnn_plus", "hgnn", "graph"]
CLOUDS = {
    "scattered": lambda rng: rng.normal(size=(40, 3)),
    "discrete": lambda rng: rng.integers(4, size=(40, 3)).astype(float),
    "crowded": lambda rng: 0.3 + 1e-3 * rng.normal(size=(40, 3)),  # like the embeddings of a young network
    "collapsed": lambda rng: 0.3 + 3e-5 * rng.normal(size=(40, 3)),
    "equal": lambda rng: np.full((40, 3), 0.3),
}


def cloud(name):
    return CLOUDS[name](np.random.default_rng(0))


def mixer(points, kind):
    """From new embeddings to the weight that a layer gives each of the bank's `points`."""
    vertices = bank.Bank(bank.as_samples(points, ["mri"]), 5, kind, 0, 0)

    def weights(new):
        features, mix = vertices.with_new(bank.as_samples(new, ["mri"]), torch.device("cpu"))
        return mix(torch.eye(len(features), len(points)))[len(points) :].numpy()

    return weights


def scorer(points, name):
    """From new rows to their probabilities, by a model that has learned from `points`."""
    options = {"k": 5, "epochs": 10} if name == "hgnn_plus" else {"spreads": (0.4,), "fidelities": (1.0,)}
    y = points[:, 0] > np.median(points[:, 0])
    return registry.model_class(name)(inner_folds=2, **options).fit(points, y).predict_proba


def greatest_jump(score, points):
    """Walk from person to person, halve each walk toward its greatest change, and see how much change is left."""
    start, end = points[:-1], points[1:]
    for _ in range(45):
        middle = (start + end) / 2
        at_start, at_middle, at_end = np.split(score(np.vstack([start, middle, end])), 3)
        early = np.abs(at_middle - at_start).max(axis=1) > np.abs(at_end - at_middle).max(axis=1)
        start, end = np.where(early[:, None], start, middle), np.where(early[:, None], middle, end)
    return np.abs(at_end - at_start).max()


def change_by_rounding(score, points):
    """For new people who equal the training people, and so lie on radii and ties, but for single precision."""
    errors = np.random.default_rng(1).uniform(-2e-7, 2e-7, (10, *points.shape))
    return np.abs(score(np.vstack(points * (1 + errors))) - np.tile(score(points), (10, 1))).max()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", ["scattered", "discrete", "crowded", "collapsed"])
def test_a_new_embedding_is_attached_without_a_jump(shape, kind):
    points = cloud(shape)
    assert greatest_jump(mixer(points, kind), points) < 1e-6


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", ["scattered", "discrete", "equal"])
def test_rounding_changes_nothing_for_an_embedding_of_the_bank(shape, kind):
    points = cloud(shape)
    assert change_by_rounding(mixer(points, kind), points) < 1e-6


@pytest.mark.parametrize("name", ["hgnn_plus", "chl", "mhl", "csl"])
@pytest.mark.parametrize("shape", ["scattered", "discrete"])  # these models standardise, which undoes a collapse
def test_a_new_person_is_scored_without_a_jump(shape, name):
    points = cloud(shape)
    probabilities = scorer(points, name)
    assert greatest_jump(probabilities, points) < 1e-6
    assert change_by_rounding(probabilities, points) < 1e-5


@pytest.mark.parametrize("name", ["chl", "mhl", "csl"])
def test_a_person_who_moves_far_from_everyone_is_scored_without_a_jump(name):
    points = cloud("scattered")
    fitted = registry.model_class(name)(inner_folds=2, spreads=(0.1,)).fit(points, points[:, 0] > 0)
    assert greatest_jump(fitted.predict_proba, points * np.tile([1, 30], 20)[:, None]) < 1e-6


def test_those_who_tie_share_the_last_places():
    training = Samples.of(np.array([[0.5], [1], [-1], [1], [-1], *np.arange(2.0, 9)[:, None]]))
    own, _ = knn.Hypergraph.of(training, 3).attach(training, Samples.of(np.zeros((1, 1))))
    np.testing.assert_allclose(own.toarray(), [[1, 0.25, 0.25, 0.25, 0.25, *[0] * 7]])


def test_the_training_hyperedges_do_not_depend_on_the_last_bits_of_a_product():
    """Shifting all points changes those bits, as another processor does, and leaves each difference exactly as it is."""
    step = np.round(np.sqrt(0.250000005) * 2**46) / 2**46  # its square lies halfway between two of 8 decimals
    points = step * np.arange(40.0)[:, None]
    first, second = (knn.Hypergraph.of(Samples.of(points + shift), 2) for shift in (0, 64))
    np.testing.assert_array_equal(first.members, second.members)


def test_chls_hypergraph_of_many_features_does_not_depend_on_their_order():
    """Another processor sums them in another order."""
    points = np.random.default_rng(0).integers(2, size=(40, 1200)) / 3
    first, second = (StarHypergraph([Space(rows)], 0.9, 0.4).incidence for rows in (points, points[:, ::-1].copy()))
    np.testing.assert_allclose(first, second, atol=1e-9)
