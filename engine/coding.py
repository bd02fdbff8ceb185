"""Robust non-negative sparse coding, shared by both engines.

For each sample `x` (m values) and atoms `D` (r by m), find the code `v >= 0` that minimises

    sum_k weights_k * huber(x_k - (v D)_k) + sparsity * sum(v)

where `huber` is `e**2 / 2` up to `threshold` and linear beyond. That is Eq 15 of OMRNDL. It is also the
L1 tracker's objective once its noise atoms are minimised out, with `threshold` as their penalty.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Doubles, Floats, kernel
from engine.task import SolverName

_MOST_ROUNDS = 200
_MOST_CHAINED = 16
"""A few samples are near copies, whose codes are good starts for each other. A cloud of particles is not."""
_RIDGE = 1e-5
"""Added to the Gram matrix's diagonal, in proportion: atoms may be copies or blends of each other."""


@dataclass(frozen=True)
class Coding:
    sparsity: float = 0.01
    threshold: float = 0.01
    """Residuals beyond this count as outliers. Infinity gives least squares."""
    solver: SolverName = "fast"
    tolerance: float = 1e-3
    """Stop when a round lowers the objective by less than this share."""
    max_rounds: int = _MOST_ROUNDS
    """Of reweighting. With 0, the fast solver's codes are those of least squares."""


@kernel("void(f4[:, ::1], i8[::1], i8, i8, f8[:, ::1])")
def _extend_factor(gram: Floats, active: NDArray[np.int64], first: int, size: int, factor: Doubles) -> None:
    """Rows `first` to `size` of the active atoms' Cholesky factor. The diagonal is stored inverted."""
    for i in range(first, size):
        for j in range(i + 1):
            value = np.float64(gram[active[i], active[j]])
            floor = _RIDGE * value + 1e-12
            for k in range(j):
                value -= factor[i, k] * factor[j, k]
            factor[i, j] = value * factor[j, j] if j < i else 1 / math.sqrt(max(value, 0.0) + floor)


@kernel("void(f8[:, ::1], i8, f8[::1])")
def _solve_in_place(factor: Doubles, size: int, values: Doubles) -> None:
    for i in range(size):
        value = values[i]
        for k in range(i):
            value -= factor[i, k] * values[k]
        values[i] = value * factor[i, i]
    for i in range(size - 1, -1, -1):
        value = values[i] = values[i] * factor[i, i]
        for k in range(i):
            values[k] -= factor[i, k] * value


@kernel("void(f4[:, ::1], f4[:, ::1], f4[:, ::1], b1)")
def _active_set(gram: Floats, targets: Floats, codes: Floats, chain: bool) -> None:
    """Minimise `v G v / 2 - target . v` over `v >= 0` for each row.

    It starts from `codes` or, with `chain`, from the answer for the row before.
    """
    atoms = len(gram)
    active, factor = np.empty(atoms, np.int64), np.empty((atoms, atoms))
    free, slope = np.empty(atoms), np.empty(atoms, np.float32)
    for n in range(len(codes)):
        code, target, size, factored = codes[n], targets[n], 0, 0
        if chain and n > 0:
            for j in range(atoms):
                code[j] = codes[n - 1, j]
        for j in range(atoms):
            if code[j] > 0:
                active[size] = j
                size += 1
        enough = 1e-4 * target.max()
        for _ in range(4 * atoms):
            _extend_factor(gram, active, factored, size, factor)
            for i in range(size):
                free[i] = target[active[i]]
            _solve_in_place(factor, size, free)
            # Walk towards the unconstrained answer until the first coefficient reaches zero.
            step, blocker = 1.0, -1
            for i in range(size):
                if free[i] < 0 and code[active[i]] < step * (code[active[i]] - free[i]):
                    step, blocker = code[active[i]] / (code[active[i]] - free[i]), i
            for i in range(size):
                code[active[i]] = max(code[active[i]] + step * (free[i] - code[active[i]]), 0.0)
            if blocker >= 0:
                code[active[blocker]] = 0
                size, factored = size - 1, blocker
                for i in range(blocker, size):
                    active[i] = active[i + 1]
                continue
            for j in range(atoms):
                slope[j] = target[j]
            for i in range(size):
                row, value = gram[active[i]], code[active[i]]
                for j in range(atoms):
                    slope[j] -= value * row[j]
            for i in range(size):
                slope[active[i]] = 0
            best, steepest = -1, max(enough, 0.0)
            for j in range(atoms):
                if slope[j] > steepest:
                    best, steepest = j, slope[j]
            if best < 0:
                break
            active[size], factored, size = best, size, size + 1


@kernel("Tuple((f4[:, ::1], f4[::1]))(f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[::1], f4)")
def _misfit(
    samples: Floats, codes: Floats, atoms: Floats, weights: Floats, threshold: float
) -> tuple[Floats, Floats]:
    """Residuals clipped at the threshold, and each sample's Huber loss."""
    clipped, losses = samples.copy(), np.empty(len(samples), np.float32)
    for n in range(len(samples)):
        residual = clipped[n]
        for j in range(len(atoms)):
            value, atom = codes[n, j], atoms[j]
            if value > 0:
                for k in range(len(residual)):
                    residual[k] -= value * atom[k]
        loss = np.float32(0)
        for k in range(len(residual)):
            inner = min(max(residual[k], -threshold), threshold)
            loss += weights[k] * inner * (residual[k] - np.float32(0.5) * inner)
            residual[k] = inner
        losses[n] = loss
    return clipped, losses


def huber_weights(residuals: Floats, threshold: float) -> Floats:
    """Eq 7: 1 within the threshold, and falling as one over the residual beyond it."""
    return np.reciprocal(np.maximum(np.abs(residuals) / np.float32(threshold), 1))


class Dictionary:
    """Atoms (r, m), ready to code samples (n, m) into codes (n, r)."""

    def __init__(self, atoms: Floats, weights: Floats, coding: Coding) -> None:
        self.atoms, self.weights, self.coding = atoms, weights, coding
        self._weighted = atoms * weights
        self._gram = self._weighted @ atoms.T
        self._threshold = min(coding.threshold, 1e6)
        self.masses: Floats = atoms @ weights
        """Each atom's weighted L1 norm."""

    def losses(self, samples: Floats, codes: Floats, atoms: int | None = None) -> Floats:
        """Each sample's Huber loss, without the sparsity term, when only the first `atoms` explain it."""
        return _misfit(samples, codes, self.atoms[:atoms], self.weights, self._threshold)[1]

    def objective(self, samples: Floats, codes: Floats) -> float:
        return float(self.losses(samples, codes).sum() + self.coding.sparsity * codes.sum())

    def sketch(self, samples: Floats) -> Floats:
        """The exact codes under least squares: a close and much cheaper start for `encode`."""
        codes = np.zeros((len(samples), len(self.atoms)), np.float32)
        targets = np.subtract((self._weighted @ samples.T).T, np.float32(self.coding.sparsity), order="C")
        _active_set(self._gram, targets, codes, len(samples) <= _MOST_CHAINED)
        return codes

    def encode(self, samples: Floats, sketch: Floats | None = None) -> Floats:
        if self.coding.solver == "multiplicative":
            return self._multiplicative(samples)
        return self._clipping(samples, self.sketch(samples) if sketch is None else sketch.copy())

    def _clipping(self, samples: Floats, codes: Floats) -> Floats:
        """Pull outliers in to the threshold and solve least squares again, on the same Gram matrix."""
        previous = math.inf
        for _ in range(self.coding.max_rounds):
            clipped, losses = _misfit(samples, codes, self.atoms, self.weights, self._threshold)
            current = float(losses.sum() + self.coding.sparsity * codes.sum())
            if previous - current <= self.coding.tolerance * current:
                break
            targets = codes @ self._gram + clipped @ self._weighted.T - np.float32(self.coding.sparsity)
            _active_set(self._gram, targets, codes, False)
            previous = current
        return codes

    def _multiplicative(self, samples: Floats) -> Floats:
        """Table 1: Eq 13, with the sparsity in its denominator, and Eq 14 in turn."""
        codes = np.full((len(samples), len(self.atoms)), 1 / len(self.atoms), np.float32)
        trust, fitted, previous = np.ones_like(samples), codes @ self.atoms, math.inf
        for _ in range(self.coding.max_rounds or _MOST_ROUNDS):
            gain = (trust * samples) @ self._weighted.T
            codes *= gain / ((trust * fitted) @ self._weighted.T + np.float32(self.coding.sparsity + 1e-12))
            # Denormal numbers would slow every later product a hundredfold.
            np.maximum(codes, 1e-12, out=codes)
            fitted = codes @ self.atoms
            trust = huber_weights(samples - fitted, self.coding.threshold)
            current = self.objective(samples, codes)
            if abs(previous - current) <= self.coding.tolerance * current:
                break
            previous = current
        return codes
