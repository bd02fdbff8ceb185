import numpy as np
import pytest

from engine.spans import absences_of, spans_of


@pytest.mark.parametrize("seed", range(200))
def test_every_frame_is_a_key_frame_absent_or_in_exactly_one_span(seed):
    rng = np.random.default_rng(seed)
    frames = rng.choice(30, rng.integers(1, 8), replace=False).tolist()
    keyframes = {
        frame: None if place and rng.random() < 0.4 else (0, 0, 1, 1) for place, frame in enumerate(frames)
    }
    start, end = sorted(rng.integers(30, size=2).tolist())
    boxes = sorted(frame for frame, box in keyframes.items() if box)
    absent = [frame for run in absences_of(keyframes, start, end) for frame in run]
    spans = spans_of(keyframes, start, end)
    tracked = [frame for span in spans for frame in range(span.first, span.last + 1)]

    assert sorted(absent + tracked + [n for n in boxes if start <= n <= end]) == list(range(start, end + 1))
    assert all(keyframes[max(key for key in frames if key <= frame)] is None for frame in absent)
    for span in spans:
        if span.before:
            assert span.before.frame == max(key for key in frames if key < span.first)
        else:
            assert span.after.frame == boxes[0]
