"""Bitracking's appearance models: clean atoms from the key frames, beside atoms that follow the target.

`keys` holds the atoms of each key frame: the pass's own first, then the one it heads for, if any.
"""

from collections.abc import Sequence

import numpy as np

from engine.appearance import Appearance
from engine.arrays import Doubles, Floats
from engine.bitracking.clean import CleanAtoms, breed
from engine.features import Descriptor
from engine.omrndl.learning import Learner
from engine.presets import Settings
from engine.video import Frame

_VARIABLE_ATOMS = 5
_MOST_OUTLYING = 0.3
"""A result is occluded or wrong if the noise atoms carry more than this share of its values."""


class KeyFrameAppearance(Appearance):
    """The paper's: the atoms that follow are one stable template and a few recent results."""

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
        self._clean = CleanAtoms(keys, describe.weights, settings, rng)
        self._stable = keys[0][0]
        self._variable = breed(keys[0], np.concatenate(keys[:2]), _VARIABLE_ATOMS, rng)
        self._usage = np.zeros(_VARIABLE_ATOMS)
        self._use(self._atoms_for(keys[0][:1]))

    def _atoms_for(self, results: Floats) -> Floats:
        return np.concatenate([self._variable, self._stable[None], self._clean.select(results)])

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
        return self._atoms_for(results)


class AnchoredAppearance(Appearance):
    """The atoms that follow are learned, as OMRNDL's are. Each key frame's last atom is its mirror image."""

    def __init__(
        self,
        frame: Frame,
        pose: Doubles,
        describe: Descriptor,
        settings: Settings,
        rng: np.random.Generator,
        keys: Sequence[Floats],
    ) -> None:
        drawn = np.concatenate([key[[0, -1]] for key in keys])
        super().__init__(frame, pose, describe, settings, rng, drawn)
        self._clean = CleanAtoms(keys, describe.weights, settings, rng)
        ends = keys[:2]
        first = np.concatenate([key[: settings.object_atoms // len(ends)] for key in ends])
        self._learner = Learner(first, describe.parts, describe.weights, settings.coding)
        self._use(np.concatenate([first, self._clean.select(keys[0][:1])]))

    def _updated(self, results: Floats) -> Floats:
        self._learner.update(results, self._settings.forgetting, self._settings.learning_rounds)
        return np.concatenate([self._learner.atoms, self._clean.select(results)])
