"""Putting a tracker together: an appearance model, and a search that it judges."""

import zlib

import numpy as np

from engine.appearance import Appearance, disturbed
from engine.arrays import Floats
from engine.bitracking.baseline import FirstFrameAppearance
from engine.bitracking.model import KeyFrameAppearance
from engine.features import Descriptor
from engine.features.patches import grid_for
from engine.geometry import pose_of
from engine.omrndl.model import LearnedAppearance
from engine.presets import Settings
from engine.search.blind import BlindSearch
from engine.search.guided import GuidedSearch
from engine.spans import Key, Span
from engine.sweep import Tracker
from engine.task import Target
from engine.video import Frame

_CELLS = 64
"""About how many cells a particle's patch has: 32 by 32 pixels for a square target."""
_ATOMS_PER_KEY = 5
_DISTANT_KEYS = 2
"""How many key frames on either side, beyond its own, lend a span their atoms."""


class Trackers:
    """Makes the trackers of one target."""

    def __init__(self, target: Target, settings: Settings, seed: int) -> None:
        self._settings = settings
        self._seed = [seed % 2**64, zlib.crc32(target.id.encode())]
        self._poses = {frame: pose_of(box) for frame, box in sorted(target.keyframes.items()) if box}
        self._frames = np.array(list(self._poses))
        typical = np.median(list(self._poses.values()), axis=0)
        self._describe = Descriptor(settings.modalities, grid_for(typical, _CELLS))
        self._atoms: dict[int, Floats] = {}

    def keys_needed(self, span: Span) -> list[int]:
        """The key frames that `study` must see before the span's trackers are made."""
        if self._settings.model != "keyframes":
            return []
        place = int(np.searchsorted(self._frames, span.first))
        return list(map(int, self._frames[max(place - 1 - _DISTANT_KEYS, 0) : place + 1 + _DISTANT_KEYS]))

    def study(self, frame: Frame) -> None:
        self._atoms[frame.number] = disturbed(
            frame, self._poses[frame.number], self._describe, _ATOMS_PER_KEY
        )

    def make(self, span: Span, origin: Key, frame: Frame) -> Tracker:
        rng = np.random.default_rng([*self._seed, origin.frame, origin is span.after])
        pose = self._poses[origin.frame]
        model: Appearance
        if self._settings.model == "learned":
            model = LearnedAppearance(frame, pose, self._describe, self._settings, rng)
        elif self._settings.model == "first_frame":
            model = FirstFrameAppearance(frame, pose, self._describe, self._settings, rng)
        else:
            own = {key.frame for key in (span.before, span.after) if key}
            order = sorted(self.keys_needed(span), key=lambda n: (n not in own, abs(n - origin.frame)))
            keys = [self._atoms[number] for number in order]
            model = KeyFrameAppearance(frame, pose, self._describe, self._settings, rng, keys)
        if self._settings.guided:
            return GuidedSearch(frame, pose, model, self._settings)
        return BlindSearch(frame, pose, model, self._settings, rng)
