"""The tuned tracker: follow the target, notice when it is in doubt, and find it again.

A weak match may be a changed target, which must be learned, or something else, which must not. The tracker
does not guess. It follows the match and keeps a copy of itself from before the doubt. The copy either
recognises what is being followed, or finds the target elsewhere and takes over.
"""

import copy
import math
from collections.abc import Sequence

from engine.appearance import Appearance
from engine.arrays import Doubles
from engine.geometry import overlap
from engine.presets import Settings
from engine.search.camera import Camera
from engine.search.hypothesis import Candidate, Hypothesis
from engine.search.response import Example
from engine.sweep import Sighting
from engine.video import Frame

DOUBT, SEARCH, FOLLOW = 1.0, 0.0, -1.6
"""Log odds below which the tracker keeps a copy, searches elsewhere too, and coasts."""
SURE = 3.0
"""Log odds from which a pose needs no second look."""
DROP = 4.0
"""A fall this far below the recent log odds is cause for doubt too."""
JUMP = 1.6
"""How much better a particle from another window must be."""
WINDOWS = 2
"""Further windows searched in a frame."""
CONFIRM, OVERRULE, MARGIN = 2.5, 1.0, 2.0
"""The copy's log odds that end the doubt, those that it needs to take over, and its lead in that case."""
PROBATION = 60
"""Frames followed after which the copy is too old to ask."""


class _Reserve:
    """The hypothesis as it was before the doubt. It learns nothing, and coasts."""

    def __init__(self, hypothesis: Hypothesis, bar: float) -> None:
        self.bar = bar
        """The log odds that started the doubt. A frame that it gives more is never taken back."""
        self.hypothesis = copy.deepcopy(hypothesis)
        self.hypothesis.motion.coast()
        self._age = 0
        self.unvouched = 0
        """Frames before this one that it has not vouched for."""
        self.followed = 0
        """Frames that the other hypothesis has followed since."""
        self.opinion = -math.inf
        """Its latest log odds for what the other hypothesis follows."""

    def challenge(self, frame: Frame, shift: Doubles, followed: Doubles | None) -> Candidate | None:
        """Spend one window, on the followed pose or elsewhere. Returns a clearly better place, if any."""
        self.hypothesis.motion.predict(shift)
        self._age, self.unvouched = self._age + 1, self.unvouched + 1
        self.followed += followed is not None
        if self.followed == 0:
            # Until the other has learned something, the two would only repeat each other's search.
            found = []
        elif followed is not None and self.followed % 3 == 1:
            found = [self.hypothesis.look(frame, followed)]
        elif self._age % 3 == 0:
            found = [self.hypothesis.look(frame, self.hypothesis.motion.expected)]
        else:
            found = self.hypothesis.search(frame, 1)
        for candidate in found:
            if followed is not None and overlap(candidate.pose, followed) > 0.2:
                self.opinion = candidate.odds
                if self.opinion > self.bar:
                    self.unvouched = -1
            elif candidate.odds > max(OVERRULE, self.opinion + MARGIN):
                return candidate
        self.hypothesis.motion.coast()
        return None


class GuidedSearch:
    def __init__(
        self,
        frame: Frame,
        pose: Doubles,
        model: Appearance,
        settings: Settings,
        examples: Sequence[Example],
    ) -> None:
        self._current = Hypothesis(frame, pose, model, settings, examples)
        self._reserve: _Reserve | None = None
        self._camera, self._redetect = Camera(frame), settings.redetect
        self._usual = DOUBT
        """The recent log odds, from frames without doubt."""
        self._odds = -math.inf

    @property
    def sure_of(self) -> Doubles | None:
        """The last pose, if it was clearly the target's and no doubt is pending."""
        return self._current.motion.last if self._odds > SURE and self._reserve is None else None

    def carry(self, pose: Doubles, shift: Doubles) -> Sighting:
        """Take a pose for the next frame without looking."""
        self._current.motion.predict(shift)
        self._current.motion.follow(pose, 1)
        return Sighting(pose, self._odds, shift, True)

    def step(self, frame: Frame, shift: Doubles | None = None) -> Sighting:
        """Either every step is given the scene's `shift`, or none is."""
        shift = self._camera.shift(frame) if shift is None else shift
        self._current.motion.predict(shift)
        best, retracted = self._best(frame), 0
        if reserve := self._reserve:
            rival = reserve.challenge(frame, shift, best.pose if best.odds >= FOLLOW else None)
            if rival:
                self._current, best, retracted = reserve.hypothesis, rival, reserve.unvouched
            confirmed = reserve.opinion > max(CONFIRM, reserve.bar + 1)
            if rival or confirmed or reserve.followed > PROBATION:
                self._reserve = None
        self._odds = best.odds
        bar = max(DOUBT, self._usual - DROP)
        if self._reserve is None and self._redetect and best.odds < bar:
            self._reserve = _Reserve(self._current, bar)
        if self._reserve is None:
            self._usual += 0.2 * (best.odds - self._usual)
        if best.odds < FOLLOW:
            self._current.motion.coast()
            return Sighting(self._current.motion.expected, best.odds, shift, False, retracted)
        return Sighting(self._current.follow(frame, best), best.odds, shift, True, retracted)

    def _best(self, frame: Frame) -> Candidate:
        best = self._current.look(frame, self._current.motion.expected, refine=True)
        if best.odds >= SEARCH or not self._redetect:
            self._current.stop_searching()
            return best
        for other in self._current.search(frame, WINDOWS):
            if other.odds > max(best.odds, FOLLOW) + JUMP:
                best = other
        return best
