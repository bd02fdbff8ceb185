"""OMRNDL's appearance model: object atoms that are learned online from the tracker's own results."""

import numpy as np

from engine.appearance import Appearance, disturbed
from engine.arrays import Doubles, Floats
from engine.features import Descriptor
from engine.omrndl.learning import Learner
from engine.presets import Settings
from engine.video import Frame


class LearnedAppearance(Appearance):
    def __init__(
        self, frame: Frame, pose: Doubles, describe: Descriptor, settings: Settings, rng: np.random.Generator
    ) -> None:
        atoms = disturbed(frame, pose, describe, settings.object_atoms)
        super().__init__(frame, pose, describe, settings, rng, drawn=atoms[:1])
        self._learner = Learner(atoms, describe.parts, describe.weights, settings.coding)
        self._use(atoms)

    def _updated(self, results: Floats) -> Floats:
        self._learner.update(results, self._settings.forgetting, self._settings.learning_rounds)
        return self._learner.atoms
