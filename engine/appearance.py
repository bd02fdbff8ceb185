"""What the engines' dictionaries have in common: object atoms and background atoms that judge particles."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from engine.arrays import Doubles, Floats
from engine.coding import Dictionary
from engine.features import Descriptor
from engine.geometry import shifted
from engine.presets import Settings
from engine.video import Frame

UPDATE_EVERY = 5
"""Frames between updates of the atoms."""

_SHARPNESS = 5.0
"""Delta of OMRNDL's Eq 16."""
_ERROR_SHARPNESS = 500.0
"""How fast the L1 tracker's likelihood falls with the error."""


@dataclass(frozen=True)
class Verdict:
    """One row for each particle."""

    samples: Floats
    codes: Floats
    errors: Floats
    """The Huber loss that the object atoms alone leave, as a share of the sample's energy."""
    likeness: Floats
    """The cosine with the most similar box that the user drew."""
    log_weights: Floats
    """By Eq 16 of OMRNDL where there are background atoms, and else by the L1 tracker's likelihood."""


class Appearance(ABC):
    """A dictionary that follows one target. Subclasses say how the object atoms come about and change."""

    def __init__(
        self,
        frame: Frame,
        pose: Doubles,
        describe: Descriptor,
        settings: Settings,
        rng: np.random.Generator,
        drawn: Floats,
    ) -> None:
        self.describe, self._settings, self._rng = describe, settings, rng
        total = np.float32(sum(settings.modalities.values()))
        self._shares, self._error_scale = describe.weights / total, 2 / total
        self._drawn = drawn * self._shares
        self._background = self._sample_background(frame, pose, settings.background_atoms)
        self._results: list[Floats] = []

    def judge(self, frame: Frame, poses: Doubles) -> Verdict:
        samples = self.describe(frame, poses)
        contenders = self._settings.contenders
        if self._settings.coding.solver == "multiplicative" or len(poses) <= contenders:
            return self._verdict(samples, self._dictionary.encode(samples))
        codes = self._dictionary.sketch(samples)
        best = np.argsort(self._log_weights(samples, codes))[-contenders:]
        codes[best] = self._dictionary.encode(samples[best], codes[best])
        return self._verdict(samples, codes)

    def learn(self, frame: Frame, pose: Doubles, sample: Floats) -> None:
        """Take a frame's result. The atoms change once enough results have come in."""
        self._results.append(sample)
        if len(self._results) == UPDATE_EVERY:
            fresh = self._sample_background(frame, pose, self._settings.background_refresh)
            self._background = np.concatenate([fresh, self._background])[: self._settings.background_atoms]
            self._use(self._updated(np.array(self._results)))
            self._results.clear()

    @abstractmethod
    def _updated(self, results: Floats) -> Floats:
        """The object atoms to use after these results."""

    def _use(self, objects: Floats) -> None:
        self._objects = objects
        atoms = np.concatenate([objects, self._background])
        self._dictionary = Dictionary(atoms, self.describe.weights, self._settings.coding)
        self._signed_masses = self._dictionary.masses.copy()
        self._signed_masses[len(objects) :] *= -1

    def _verdict(self, samples: Floats, codes: Floats) -> Verdict:
        errors, likeness = self._errors(samples, codes), (samples @ self._drawn.T).max(axis=1)
        return Verdict(samples, codes, errors, likeness, self._log_weights(samples, codes, errors))

    def _errors(self, samples: Floats, codes: Floats) -> Floats:
        return self._dictionary.losses(samples, codes, len(self._objects)) * self._error_scale

    def _log_weights(self, samples: Floats, codes: Floats, errors: Floats | None = None) -> Floats:
        if len(self._background):
            return _SHARPNESS * (codes @ self._signed_masses)
        return -_ERROR_SHARPNESS * (self._errors(samples, codes) if errors is None else errors)

    def _sample_background(self, frame: Frame, pose: Doubles, count: int) -> Floats:
        """Patches around the target, at least a quarter of its size away on one axis."""
        if count == 0:
            return np.empty((0, len(self.describe.weights)), np.float32)
        offsets = self._rng.normal(0, 0.6, (count, 2))
        offsets *= np.maximum(0.25 / np.abs(offsets).max(axis=1, keepdims=True), 1)
        return self.describe(frame, shifted(pose, offsets * pose[2:4]))


def disturbed(frame: Frame, pose: Doubles, describe: Descriptor, count: int) -> Floats:
    """Samples at a pose and on a spiral of up to two pixels around it, the pose's own first."""
    turns = np.arange(count)
    reach = min(2.0, pose[2:4].min() / 16) * np.sqrt(turns / max(count - 1, 1))
    golden = turns * np.pi * (3 - np.sqrt(5))
    return describe(frame, shifted(pose, reach[:, None] * np.stack([np.cos(golden), np.sin(golden)], axis=1)))
