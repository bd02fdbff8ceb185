import numpy as np

from engine.coding import Coding, Dictionary, huber_weights
from engine.omrndl.learning import Learner

PARTS = [slice(0, 30), slice(30, 60)]
WEIGHTS = np.ones(60, np.float32)


def unit_atoms(values):
    return np.hstack(
        [values[:, part] / np.linalg.norm(values[:, part], axis=1, keepdims=True) for part in PARTS]
    )


def test_a_planted_dictionary_is_recovered_and_atoms_stay_feasible():
    rng = np.random.default_rng(0)
    truth = unit_atoms(rng.random((4, 60), np.float32) ** 5)
    start = unit_atoms(truth + 0.3 * rng.random((4, 60), np.float32))
    learner = Learner(start, PARTS, WEIGHTS, Coding(threshold=0.05))
    assert np.abs(start - truth).max() > 0.2
    for _ in range(80):
        samples = truth[rng.integers(4, size=5)] * rng.uniform(0.8, 1, (5, 1)).astype(np.float32)
        learner.update(samples, forgetting=0.9, max_rounds=5)
        assert learner.atoms.min() >= 0
        assert all(np.linalg.norm(learner.atoms[:, part], axis=1).max() <= 1 + 1e-5 for part in PARTS)
    np.testing.assert_allclose(learner.atoms, truth, atol=0.02)


def test_one_round_equals_the_papers_equations_written_out():
    rng = np.random.default_rng(1)
    atoms, samples = (unit_atoms(rng.random((count, 60), np.float32)) for count in (4, 5))
    codes = Dictionary(atoms, WEIGHTS, Coding()).encode(samples)
    trust = huber_weights(samples - codes @ atoms, Coding().threshold)
    expected = np.empty_like(atoms)
    for k in range(60):
        a = 0.9 * atoms[:, k] + (samples[:, k] * trust[:, k]) @ codes
        b = 0.9 * np.eye(4) + codes.T @ np.diag(trust[:, k]) @ codes
        expected[:, k] = np.maximum(atoms[:, k] - (atoms[:, k] @ b - a) / b.sum(axis=1), 0)
    for part in PARTS:
        expected[:, part] /= np.maximum(np.linalg.norm(expected[:, part], axis=1, keepdims=True), 1)
    learner = Learner(atoms, PARTS, WEIGHTS, Coding())
    learner.update(samples, forgetting=0.9, max_rounds=1)
    np.testing.assert_allclose(learner.atoms, expected, atol=1e-5)


def test_forgetting_lets_the_atoms_follow_a_change():
    rng = np.random.default_rng(2)
    old, new = (unit_atoms(rng.random((1, 60), np.float32)) for _ in range(2))
    distances = []
    for forgetting in (1.0, 0.5):
        learner = Learner(old, PARTS, WEIGHTS, Coding(threshold=1))
        for sample in [old] * 10 + [new] * 10:
            learner.update(sample, forgetting, max_rounds=3)
        distances.append(np.linalg.norm(learner.atoms - new))
    assert distances[1] < 0.1 * distances[0]
