"""The plain L1 tracker's dictionary, which bitracking's paper sets out to improve on. No preset uses it."""

import numpy as np

from engine.appearance import Appearance, disturbed
from engine.arrays import Doubles, Floats
from engine.features import Descriptor
from engine.presets import Settings
from engine.video import Frame

_TEMPLATES = 10
_NOVEL = 0.98
"""A result whose cosine with every template is below this replaces the least used one."""


class FirstFrameAppearance(Appearance):
    def __init__(
        self, frame: Frame, pose: Doubles, describe: Descriptor, settings: Settings, rng: np.random.Generator
    ) -> None:
        templates = disturbed(frame, pose, describe, _TEMPLATES)
        super().__init__(frame, pose, describe, settings, rng, drawn=templates[:1])
        self._usage = np.zeros(_TEMPLATES)
        self._use(templates)

    def _updated(self, results: Floats) -> Floats:
        templates = self._objects.copy()
        self._usage += self._dictionary.sketch(results)[:, :_TEMPLATES].sum(axis=0)
        if (templates @ (results[-1] * self._shares)).max() < _NOVEL:
            idle = np.argmin(self._usage)
            templates[idle], self._usage[idle] = results[-1], np.median(self._usage)
        return templates
