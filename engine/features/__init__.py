"""Describing poses in one or more non-negative modalities."""

from collections.abc import Callable, Mapping
from itertools import accumulate, pairwise

import numpy as np

from engine.arrays import Doubles, Floats, kernel
from engine.features.colour import colour
from engine.features.hog import BINS, hog
from engine.features.lbp import lbp
from engine.features.patches import CELL, Grid, Patches
from engine.task import ModalityName
from engine.video import Frame

_BATCH = 40
"""Poses described at a time, so that their patches stay in the processor's cache."""
_MODALITIES: dict[ModalityName, tuple[Callable[[Patches], Floats], int]] = {
    "intensity": (lambda patches: patches.luma.astype(np.float32), CELL * CELL),
    "lbp": (lbp, 16),
    "hog": (hog, BINS),
    "colour": (colour, 6),
}
"""Each modality's function, and how many values it gives for a cell."""


@kernel("void(f4[:, ::1], f4[:, ::1], i8)")
def _store_unit_rows(values: Floats, out: Floats, start: int) -> None:
    for n in range(len(values)):
        row, target = values[n], out[n, start:]
        energy = np.float32(1e-8)
        for i in range(len(row)):
            energy += row[i] * row[i]
        gain = np.float32(1) / np.sqrt(energy)
        for i in range(len(row)):
            target[i] = row[i] * gain


class Descriptor:
    """Turns poses into samples: the modalities side by side, each of unit length."""

    def __init__(self, modalities: Mapping[ModalityName, float], grid: Grid) -> None:
        names = sorted(modalities)
        lengths = [_MODALITIES[name][1] * grid[0] * grid[1] for name in names]
        self._grid = grid
        self._functions = [_MODALITIES[name][0] for name in names]
        self.parts = [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]
        """Where each modality lies in a sample."""
        self.weights: Floats = np.repeat([modalities[name] for name in names], lengths).astype(np.float32)
        """For each value of a sample, its modality's weight."""

    def __call__(self, frame: Frame, poses: Doubles) -> Floats:
        samples = np.empty((len(poses), len(self.weights)), np.float32)
        for first in range(0, len(poses), _BATCH):
            rows = samples[first : first + _BATCH]
            patches = Patches(frame, poses[first : first + _BATCH], self._grid)
            for function, part in zip(self._functions, self.parts, strict=True):
                _store_unit_rows(function(patches).reshape(len(rows), -1), rows, part.start)
        return samples
