"""Finding the spans where one more box would help most."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from engine.arrays import Doubles
from engine.trajectory import Reason, Review, State

DOUBTFUL = 0.2
"""The expected error from which a frame is listed."""
_LONGEST_LULL = 5
"""Doubtful frames this close together are one span."""
_LEAST_SEVERITY = 1.0


def reviews(first: int, states: NDArray[np.uint8], confidence: Doubles, agreement: Doubles) -> list[Review]:
    """The doubtful spans among frames from `first` on. `agreement` is the passes' overlap, or 1."""
    looseness = _looseness(agreement)
    risk, loose_so_far = np.minimum(1 - confidence + looseness, 1), np.cumsum(looseness)
    doubtful = np.flatnonzero(risk >= DOUBTFUL)
    found = []
    for run in np.split(doubtful, np.flatnonzero(np.diff(doubtful) > _LONGEST_LULL) + 1):
        total, tracked = np.cumsum(risk[run]), run[states[run] == State.TRACKED]
        if not len(run) or (total[-1] < _LEAST_SEVERITY and len(tracked) == len(run)):
            continue
        causes: dict[Reason, float] = {
            "lost": (states[run] == State.LOST).sum(),
            "interpolated": (states[run] == State.INTERPOLATED).sum(),
            "passes_disagree": (1 - agreement[tracked]).sum() / 2,
            "low_confidence": (1 - confidence[tracked]).sum(),
        }
        # A box mends both sides of itself, so it goes where there is as much to mend before it as after.
        excess = loose_so_far[-1] - loose_so_far[run[-1]] - loose_so_far[run[0]]
        middle = run[min(np.searchsorted(total, (total[-1] + excess) / 2), len(run) - 1)]
        start, end, frame = (first + int(row) for row in (run[0], run[-1], middle))
        found.append(Review(start, end, frame, max(causes, key=causes.__getitem__), float(total[-1])))
    return found


def _looseness(agreement: Doubles) -> Doubles:
    """The error to expect of a box that is on the target.

    It is half of what the passes' overlap lacks, until they are on different things. Near a key frame it is
    less, since one pass has only just left the user's box.
    """
    progress = (np.arange(len(agreement)) + 0.5) / len(agreement)
    lack = gaussian_filter1d(np.minimum(1 - agreement, 0.5), 5, mode="nearest")
    return np.asarray(lack * np.sqrt(progress * (1 - progress)))
