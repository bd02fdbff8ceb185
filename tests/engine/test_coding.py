from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import huber

from engine.coding import Coding, Dictionary

EXACT = Coding(tolerance=1e-7, max_rounds=3000)


def planted(seed, atoms=12, length=200, samples=6):
    rng = np.random.default_rng(seed)
    dictionary = rng.random((atoms, length), np.float32) ** 4
    dictionary /= np.linalg.norm(dictionary, axis=1, keepdims=True)
    codes = np.zeros((samples, atoms), np.float32)
    for code in codes:
        code[rng.choice(atoms, 3, replace=False)] = rng.uniform(0.2, 0.6, 3)
    return rng, dictionary, codes


def noisy(seed):
    rng, atoms, codes = planted(seed)
    samples = codes @ atoms + np.abs(rng.normal(0, 0.01, (6, 200))).astype(np.float32)
    samples[:, :20] += 0.2
    return atoms, np.repeat(np.float32([0.5, 2]), 100), samples


@pytest.mark.parametrize("seed", range(5))
def test_the_fast_solver_reaches_the_multiplicative_solvers_objective(seed):
    atoms, weights, samples = noisy(seed)
    fast = Dictionary(atoms, weights, Coding())
    slow = Dictionary(atoms, weights, replace(EXACT, solver="multiplicative"))
    best = slow.objective(samples, slow.encode(samples))
    assert fast.objective(samples, fast.encode(samples)) == pytest.approx(best, rel=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_codes_equal_a_general_optimisers(seed):
    atoms, weights, samples = noisy(seed)

    def objective(code):
        return weights @ huber(EXACT.threshold, samples[0] - code @ atoms) + EXACT.sparsity * code.sum()

    naive = minimize(objective, np.full(12, 0.1), bounds=[(0, None)] * 12, tol=1e-13)
    dictionary = Dictionary(atoms, weights, EXACT)
    codes = dictionary.encode(samples[:1])
    np.testing.assert_allclose(codes[0], naive.x, atol=5e-3)
    assert dictionary.objective(samples[:1], codes) == pytest.approx(naive.fun, rel=1e-4)


@pytest.mark.parametrize("solver", ["fast", "multiplicative"])
def test_each_round_lowers_the_objective(solver):
    atoms, weights, samples = noisy(0)
    values = []
    for rounds in range(1, 7):
        dictionary = Dictionary(atoms, weights, Coding(solver=solver, tolerance=0, max_rounds=rounds))
        values.append(dictionary.objective(samples, dictionary.encode(samples)))
    assert (np.diff(values) <= 1e-7).all()
    assert values[-1] < values[0]


@pytest.mark.parametrize("solver", ["fast", "multiplicative"])
def test_a_planted_code_is_recovered_through_an_occlusion_that_misleads_least_squares(solver):
    _, atoms, codes = planted(1)
    samples = codes @ atoms
    samples[:, :20] += 0.4
    coding = replace(EXACT, sparsity=1e-3, threshold=2e-3, solver=solver)
    dictionary = Dictionary(atoms, np.ones(200, np.float32), coding)
    np.testing.assert_allclose(dictionary.encode(samples), codes, atol=0.02)
    assert np.abs(dictionary.sketch(samples) - codes).max() > 0.1


def test_repeated_blended_and_empty_atoms_fit_as_well_as_their_originals():
    _, atoms, codes = planted(2)
    samples, ones = np.vstack([codes @ atoms, np.zeros((1, 200), np.float32)]), np.ones(200, np.float32)
    crowded = np.vstack([atoms, atoms, (atoms + atoms[::-1]) / 2, np.zeros((1, 200), np.float32)])
    plain, other = Dictionary(atoms, ones, Coding()), Dictionary(crowded, ones, Coding())
    found = other.encode(samples)
    assert (found >= 0).all()
    assert not found[-1].any()
    assert other.objective(samples, found) == pytest.approx(
        plain.objective(samples, plain.encode(samples)), rel=1e-2
    )
