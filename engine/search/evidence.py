"""The log odds that a particle is the target: one logistic model over all the cues.

It picks among particles, decides whether to learn or to search again, and becomes the point's confidence.
The weights began as a logistic regression on real clips and were then tuned in the running tracker.
"""

import math
from typing import NamedTuple

BIAS = 5.3
STRENGTH, STRENGTH_CHANGE = 2.1, 1.35
CONTRAST, CONTRAST_CHANGE = 4.7, 1.7
ERROR_CHANGE, LIKENESS = 1.8, 2.9
DISTANCE = 2.15
FLOOR = 0.01
"""Added to a strength, so that its logarithm is finite."""
RATE = 0.047
"""How fast the target's usual cues follow its latest."""


class Cues(NamedTuple):
    """A particle's strength and contrast in its `Window`, and its error and likeness in its `Verdict`."""

    strength: float
    contrast: float
    error: float
    likeness: float


class Evidence:
    """Targets differ in how well they ever match, so three cues also count against their usual level."""

    def __init__(self, contrast: float, use_dictionary: bool) -> None:
        self._usual = Cues(0.55, 0.9 * contrast, 0.15, 1.0)
        self._use_dictionary, self._seen = use_dictionary, 0

    def odds(self, cues: Cues, distance: float) -> float:
        """`distance` is from the expected place, in units of how far off that may be."""
        usual, strength = self._usual, max(cues.strength, 0) + FLOOR
        odds = (
            BIAS
            + STRENGTH * math.log(strength)
            + STRENGTH_CHANGE * math.log(strength / (max(usual.strength, 0) + FLOOR))
            + CONTRAST * cues.contrast
            + CONTRAST_CHANGE * math.log((max(cues.contrast, 0) + 0.05) / (max(usual.contrast, 0) + 0.05))
            - DISTANCE * math.log1p(distance**2)
        )
        if self._use_dictionary:
            odds += LIKENESS * (cues.likeness - 0.75) - ERROR_CHANGE * (cues.error - usual.error - 0.1)
        return odds

    def clarity(self, cues: Cues) -> float:
        """The filter's strength as a share of its usual level, from 0 to 1."""
        return min(max(cues.strength, 0) / max(self._usual.strength, FLOOR), 1)

    def learn(self, cues: Cues, weight: float) -> None:
        self._seen += 1
        rate = weight * max(RATE, 1 / (self._seen + 3))
        self._usual = Cues(*(old + rate * (new - old) for old, new in zip(self._usual, cues, strict=True)))
