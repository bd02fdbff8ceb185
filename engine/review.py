"""Finding the spans where one more box would help most."""

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Doubles
from engine.trajectory import Reason, Review, State

DOUBTFUL = 0.2
"""The expected error from which a frame is listed."""
LOOSENESS = 0.7
"""What a box can mend in a frame outside its doubtful span, for each unit of overlap that the passes lack."""
_LONGEST_LULL = 5
"""Doubtful frames this close together are one span."""
_LEAST_SEVERITY = 1.0


def reviews(first: int, states: NDArray[np.uint8], confidence: Doubles, agreement: Doubles) -> list[Review]:
    """The doubtful spans among frames from `first` on. `agreement` is the two passes' overlap, or 1."""
    # Two right boxes overlap by about 0.8, and two that overlap by less than 0.3 are on different things.
    dissent = np.clip((0.8 - agreement) / 0.5, 0, 1) / 2
    risk = np.maximum(1 - confidence, dissent)
    doubtful = np.flatnonzero(risk >= DOUBTFUL)
    looseness, found = np.cumsum(LOOSENESS * (1 - agreement)), []
    for run in np.split(doubtful, np.flatnonzero(np.diff(doubtful) > _LONGEST_LULL) + 1):
        total = np.cumsum(risk[run])
        if not len(run) or (total[-1] < _LEAST_SEVERITY and (states[run] == State.TRACKED).all()):
            continue
        causes: dict[Reason, float] = {
            "lost": (states[run] == State.LOST).sum(),
            "interpolated": (states[run] == State.INTERPOLATED).sum(),
            "passes_disagree": dissent[run][states[run] == State.TRACKED].sum(),
            "low_confidence": (1 - confidence[run])[states[run] == State.TRACKED].sum(),
        }
        # A box mends both sides of itself, so it goes where there is as much to mend before it as after.
        excess = looseness[-1] - looseness[run[-1]] - looseness[run[0]]
        middle = run[min(np.searchsorted(total, (total[-1] + excess) / 2), len(run) - 1)]
        start, end, frame = (first + int(row) for row in (run[0], run[-1], middle))
        found.append(Review(start, end, frame, max(causes, key=causes.__getitem__), float(total[-1])))
    return found
