"""Putting a tracker together: an appearance model, and a search that it judges."""

import zlib
from functools import partial

import numpy as np

from engine.appearance import Appearance, disturbed
from engine.arrays import Floats
from engine.bitracking.baseline import FirstFrameAppearance
from engine.bitracking.model import AnchoredAppearance, KeyFrameAppearance
from engine.bitracking.second_pass import SecondPass, retraced, verified
from engine.features import Descriptor
from engine.features.patches import grid_for
from engine.geometry import pose_of
from engine.omrndl.model import LearnedAppearance
from engine.presets import Settings
from engine.search.blind import BlindSearch
from engine.search.guided import GuidedSearch
from engine.search.response import Example, example_of
from engine.settle import Sightings
from engine.spans import Key, Span
from engine.sweep import Pass, Tracker
from engine.task import Target
from engine.video import Frame

_CELLS = 64
"""About how many cells a particle's patch has: 32 by 32 pixels for a square target."""
_ATOMS_PER_KEY = 5
_DISTANT_KEYS = 2
"""How many key frames on either side, beyond its own, a span learns from."""
_MIRRORED = np.array([[1, 1, -1, 1, 1, 1]])
_FROM_ONE_FRAME = {"learned": LearnedAppearance, "first_frame": FirstFrameAppearance}
_FROM_KEY_FRAMES = {"keyframes": KeyFrameAppearance, "anchored": AnchoredAppearance}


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
        self._examples: dict[int, Example] = {}

    def keys_needed(self, span: Span) -> list[int]:
        """The key frames that `study` must see before the span's trackers are made."""
        if self._settings.model not in _FROM_KEY_FRAMES and not self._settings.key_windows:
            return []
        place = int(np.searchsorted(self._frames, span.first))
        return list(map(int, self._frames[max(place - 1 - _DISTANT_KEYS, 0) : place + 1 + _DISTANT_KEYS]))

    def study(self, frame: Frame) -> None:
        pose = self._poses[frame.number]
        atoms = disturbed(frame, pose, self._describe, _ATOMS_PER_KEY)
        if self._settings.model == "anchored":
            atoms = np.concatenate([atoms, self._describe(frame, pose * _MIRRORED)])
        self._atoms[frame.number] = atoms
        if self._settings.key_windows:
            self._examples[frame.number] = example_of(frame, pose)

    def forget(self) -> None:
        """Let go of what was studied."""
        self._atoms, self._examples = {}, {}

    def passes(self, span: Span) -> tuple[Pass | None, Pass | None]:
        """A span's forward and backward pass. The forward one has to run first."""
        before, after = span.before, span.after
        if before and after and self._settings.fusion != "none":
            return self._both_ways(span, before, after)
        if before:
            frames = range(before.frame + 1, span.last + 1)
            return Pass(before, frames, partial(self._make, span, before)), None
        assert after
        return None, Pass(after, range(span.lead, span.first - 1, -1), partial(self._make, span, after))

    def stand_in(self, span: Span, forward: Pass) -> Sightings | None:
        """What to take for a span's backward pass, if the finished forward one makes it needless."""
        assert span.after
        seen, far = forward.sightings(), self._poses[span.after.frame]
        return retraced(seen, far) if self._settings.fusion == "best_path" and verified(seen, far) else None

    def _both_ways(self, span: Span, before: Key, after: Key) -> tuple[Pass, Pass]:
        """Each runs on to the far key frame, which shows whether it held."""
        forward = Pass(before, range(before.frame + 1, after.frame + 1), partial(self._make, span, before))

        def begin_second(frame: Frame) -> Tracker:
            search = self._make(span, after, frame)
            return SecondPass(search, forward.sightings()) if isinstance(search, GuidedSearch) else search

        return forward, Pass(after, range(after.frame - 1, before.frame - 1, -1), begin_second)

    def _make(self, span: Span, origin: Key, frame: Frame) -> Tracker:
        settings, pose = self._settings, self._poses[origin.frame]
        rng = np.random.default_rng([*self._seed, origin.frame, origin is span.after])
        own = {key.frame for key in (span.before, span.after) if key}
        order = sorted(self.keys_needed(span), key=lambda n: (n not in own, abs(n - origin.frame)))
        model: Appearance
        if settings.model in _FROM_KEY_FRAMES:
            keys = [self._atoms[number] for number in order]
            model = _FROM_KEY_FRAMES[settings.model](frame, pose, self._describe, settings, rng, keys)
        else:
            model = _FROM_ONE_FRAME[settings.model](frame, pose, self._describe, settings, rng)
        if not settings.guided:
            return BlindSearch(frame, pose, model, settings, rng)
        examples = [self._examples[number] for number in order[1:]] if settings.key_windows else []
        return GuidedSearch(frame, pose, model, settings, examples)
