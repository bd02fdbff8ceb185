"""Online robust non-negative dictionary learning (Table 2 of the OMRNDL paper)."""

import math
from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, kernel
from engine.coding import Coding, Dictionary, huber_weights

_TOLERANCE = 1e-2


@kernel("void(f4[:, ::1], f4[:, :, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1])")
def _accumulate(a: Floats, b: Floats, samples: Floats, codes: Floats, trust: Floats) -> None:
    """Add the samples' terms of Eq 10 and 11."""
    for n in range(len(samples)):
        weights, sample = trust[n], samples[n]
        for i in range(codes.shape[1]):
            if codes[n, i] == 0:
                continue
            row, value = a[i], codes[n, i]
            for k in range(len(row)):
                row[k] += value * weights[k] * sample[k]
            for j in range(codes.shape[1]):
                row, product = b[i, j], value * codes[n, j]
                if product > 0:
                    for k in range(len(row)):
                        row[k] += product * weights[k]


@kernel("f4[:, ::1](f4[:, ::1], f4[:, ::1], f4[:, :, ::1])")
def _descend(atoms: Floats, a: Floats, b: Floats) -> Floats:
    """The gradient step of Eq 12, kept non-negative. Row sums of B bound its norm, so the step is safe."""
    count, length = atoms.shape
    out, slope, bound = np.empty_like(atoms), np.empty(length, np.float32), np.empty(length, np.float32)
    for i in range(count):
        for k in range(length):
            slope[k], bound[k] = -a[i, k], 1e-6
        for j in range(count):
            row, atom = b[i, j], atoms[j]
            for k in range(length):
                slope[k] += row[k] * atom[k]
                bound[k] += row[k]
        for k in range(length):
            out[i, k] = max(atoms[i, k] - slope[k] / bound[k], np.float32(0))
    return out


class Learner:
    """Object atoms (r, m), with the sums A (r, m) and B (r, r, m) that stand in for all past samples.

    Each feature has a B of its own, because each has its own Huber weights.
    """

    def __init__(self, atoms: Floats, parts: Sequence[slice], weights: Floats, coding: Coding) -> None:
        self.atoms, self._parts, self._weights, self._coding = atoms, parts, weights, coding
        # The first samples are the atoms themselves, each coded by itself alone.
        self._a = atoms.copy()
        self._b = np.repeat(np.eye(len(atoms), dtype=np.float32)[:, :, None], atoms.shape[1], axis=2)

    def update(self, samples: Floats, forgetting: float, max_rounds: int) -> None:
        previous, a, b = math.inf, self._a, self._b
        for _ in range(max_rounds):
            dictionary = Dictionary(self.atoms, self._weights, self._coding)
            codes = dictionary.encode(samples)
            current = dictionary.objective(samples, codes)
            if abs(previous - current) <= _TOLERANCE * current:
                break
            # Each round starts from the last update's sums, so a sample counts once.
            a, b = self._a * np.float32(forgetting), self._b * np.float32(forgetting)
            trust = huber_weights(samples - codes @ self.atoms, self._coding.threshold)
            _accumulate(a, b, samples, codes, trust)
            self.atoms, previous = self._project(_descend(self.atoms, a, b)), current
        self._a, self._b = a, b

    def _project(self, atoms: Floats) -> Floats:
        """Shrink each modality of each atom into the unit ball."""
        for part in self._parts:
            block = atoms[:, part]
            block /= np.sqrt(np.maximum(np.einsum("ij,ij->i", block, block), 1))[:, None]
        return atoms
