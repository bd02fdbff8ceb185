"""Bitracking's appearance model: atoms from the key frames, which tracking errors never reach."""

from collections.abc import Sequence

import numpy as np

from engine.appearance import Appearance
from engine.arrays import Doubles, Floats
from engine.coding import Dictionary
from engine.features import Descriptor
from engine.presets import Settings
from engine.video import Frame

_OFFSPRING_PER_KEY = 5
_VARIABLE_ATOMS = 5
_SELECTED_ATOMS = 10
_MOST_OUTLYING = 0.3
"""A result is occluded or wrong if the noise atoms carry more than this share of its values."""


class KeyFrameAppearance(Appearance):
    """`keys` holds the atoms of each key frame: the pass's own first, then the one it heads for, if any."""

    def __init__(
        self,
        frame: Frame,
        pose: Doubles,
        describe: Descriptor,
        settings: Settings,
        rng: np.random.Generator,
        keys: Sequence[Floats],
    ) -> None:
        super().__init__(frame, pose, describe, settings, rng, drawn=np.array([key[0] for key in keys]))
        self._originals = np.concatenate(keys)
        self._offspring = self._breed(self._originals, self._originals, _OFFSPRING_PER_KEY * len(keys))
        self._stable = keys[0][0]
        self._variable = self._breed(keys[0], np.concatenate(keys[:2]), _VARIABLE_ATOMS)
        self._usage = np.zeros(_VARIABLE_ATOMS)
        self._use(self._select(keys[0][:1]))

    def _breed(self, mothers: Floats, fathers: Floats, count: int) -> Floats:
        share = self._rng.random((count, 1), np.float32)
        mothers, fathers = (pool[self._rng.integers(len(pool), size=count)] for pool in (mothers, fathers))
        return np.asarray(fathers + share * (mothers - fathers))

    def _select(self, results: Floats) -> Floats:
        """Step I: code recent results over all clean atoms, and keep the few that they use."""
        clean = np.concatenate([self._originals, self._offspring])
        if self._settings.two_step:
            usage = (
                Dictionary(clean, self.describe.weights, self._settings.coding).sketch(results).sum(axis=0)
            )
            best = np.argsort(usage)[-_SELECTED_ATOMS:]
            clean = clean[best[usage[best] > 0]]
            unused = usage[len(self._originals) :] == 0
            self._offspring[unused] = self._breed(self._originals, self._originals, int(unused.sum()))
        return np.concatenate([self._variable, self._stable[None], clean])

    def _updated(self, results: Floats) -> Floats:
        verdict = self._verdict(results, self._dictionary.sketch(results))
        self._usage = 0.8 * self._usage + verdict.codes[:, :_VARIABLE_ATOMS].sum(axis=0)
        best = int(np.argmin(verdict.errors))
        residual = results[best] - verdict.codes[best] @ self._dictionary.atoms
        if np.mean(np.abs(residual) > self._settings.coding.threshold) < _MOST_OUTLYING:
            keep = np.float32(self._settings.forgetting ** len(results))
            self._stable = keep * self._stable + (1 - keep) * results[best]
            idle = np.argmin(self._usage)
            self._variable[idle], self._usage[idle] = results[best], np.median(self._usage)
        return self._select(results)
