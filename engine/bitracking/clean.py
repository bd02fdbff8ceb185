"""The non-polluted atoms: key frames' patches and their offspring, which tracking errors never reach."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.coding import Dictionary
from engine.presets import Settings

_OFFSPRING_PER_KEY = 5
_SELECTED_ATOMS = 10


def breed(mothers: Floats, fathers: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Random blends, each of one mother and one father."""
    share = rng.random((count, 1), np.float32)
    mothers, fathers = (pool[rng.integers(len(pool), size=count)] for pool in (mothers, fathers))
    return np.asarray(fathers + share * (mothers - fathers))


class CleanAtoms:
    def __init__(
        self, keys: Sequence[Floats], weights: Floats, settings: Settings, rng: np.random.Generator
    ) -> None:
        self._weights, self._settings, self._rng = weights, settings, rng
        self._originals = np.concatenate(keys)
        self._offspring = breed(self._originals, self._originals, _OFFSPRING_PER_KEY * len(keys), rng)

    def select(self, results: Floats) -> Floats:
        """Step I: code recent results over all the atoms, and return the few that they use."""
        atoms = np.concatenate([self._originals, self._offspring])
        if not self._settings.two_step:
            return atoms
        usage = Dictionary(atoms, self._weights, self._settings.coding).sketch(results).sum(axis=0)
        unused = usage[len(self._originals) :] == 0
        self._offspring[unused] = breed(self._originals, self._originals, int(unused.sum()), self._rng)
        best = np.argsort(usage)[-_SELECTED_ATOMS:]
        return np.asarray(atoms[best[usage[best] > 0]])
