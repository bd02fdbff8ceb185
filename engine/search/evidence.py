"""The log odds that a particle is the target: one logistic model over all the cues.

It picks among particles, decides whether to learn or to search again, and becomes the point's confidence.
The weights began as a logistic regression on real clips and were then tuned in the running tracker.
"""

import numpy as np

from engine.arrays import Doubles

BIAS = 5.3
STRENGTH, STRENGTH_CHANGE = 2.1, 1.35
CONTRAST, CONTRAST_CHANGE = 4.7, 1.7
ERROR_CHANGE, LIKENESS = 1.8, 2.9
DISTANCE = 2.15
FLOOR = 0.01
"""Added to a strength, so that its logarithm is finite."""
RATE = 0.047
"""How fast the target's usual cues follow its latest."""


class Evidence:
    """Cues are rows of: the filter's strength, the colour contrast, the dictionary's error, and likeness.

    Targets differ in how well they ever match, so three of these also count against their usual level.
    """

    def __init__(self, contrast: float, use_dictionary: bool) -> None:
        self._usual = np.array([0.55, 0.9 * contrast, 0.15, 1.0])
        self._use_dictionary, self._seen = use_dictionary, 0

    def odds(self, cues: Doubles, distances: Doubles) -> Doubles:
        """`distances` are from the expected place, in units of how far off that may be."""
        strength, contrast, error, likeness = cues.T
        strength = np.log(np.maximum(strength, 0) + FLOOR)
        usual_strength, usual_contrast, usual_error, _ = self._usual.tolist()
        odds: Doubles = (
            BIAS
            + STRENGTH * strength
            + STRENGTH_CHANGE * (strength - np.log(max(usual_strength, 0) + FLOOR))
            + CONTRAST * contrast
            + CONTRAST_CHANGE * np.log((np.maximum(contrast, 0) + 0.05) / (max(usual_contrast, 0) + 0.05))
            - DISTANCE * np.log1p(distances**2)
        )
        if self._use_dictionary:
            odds += LIKENESS * (likeness - 0.75) - ERROR_CHANGE * (error - usual_error - 0.1)
        return odds

    def clarity(self, cues: Doubles) -> float:
        """The filter's strength as a share of its usual level, from 0 to 1."""
        return float(min(max(cues[0], 0) / max(self._usual[0], FLOOR), 1))

    def learn(self, cues: Doubles, weight: float) -> None:
        self._seen += 1
        self._usual += weight * max(RATE, 1 / (self._seen + 3)) * (cues - self._usual)
