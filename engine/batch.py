"""Tracking many spans in an order that decodes little."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat

from engine.settle import Sightings
from engine.spans import Span
from engine.sweep import Pass, Sweep
from engine.trackers import Trackers
from engine.trajectory import Trajectory
from engine.video import Video


@dataclass
class Work:
    """A span that has to be tracked, and where its points go."""

    span: Span
    trackers: Trackers
    trajectory: Trajectory
    forward: Pass | None
    backward: Pass | None
    stand_in: Sightings | None = None
    """What replaces a backward pass that turned out to be needless."""

    def ends(self) -> tuple[int, int]:
        """The first and last frame that it reads. Two passes read the same ones."""
        either = self.forward or self.backward
        assert either
        return either.ends()


class _Leg:
    """Spans that overlap. If they are tracked both ways, the video can hold their frames in between."""

    def __init__(self, works: Sequence[Work]) -> None:
        self.works = works
        self._first, self._last = works[0].ends()[0], max(work.ends()[1] for work in works)
        self.forward = Sweep([work.forward for work in works if work.forward], backward=False)
        self.most_backward = len(_backward(works))

    def hold(self, video: Video) -> bool:
        both_ways = any(work.forward and work.backward for work in self.works)
        return both_ways and video.hold(self._first, self._last)

    def spare_backward(self) -> int:
        """Drop the backward passes that the forward sweep made needless. Returns the frames saved."""
        for work in self.works:
            if work.forward and work.backward:
                work.stand_in = work.trackers.stand_in(work.span, work.forward)
                work.backward = None if work.stand_in else work.backward
        return self.most_backward - len(_backward(self.works))


def _legs_of(works: Sequence[Work]) -> list[_Leg]:
    groups: list[list[Work]] = []
    reach = -1
    for work in sorted(works, key=Work.ends):
        first, last = work.ends()
        if first >= reach:
            groups.append([])
        groups[-1].append(work)
        reach = max(reach, last)
    return list(map(_Leg, groups))


def _backward(works: Sequence[Work]) -> Sweep:
    return Sweep([work.backward for work in works if work.backward], backward=True)


class Batch:
    """Reads the key frames, then each leg forward. A held leg goes backward at once, the rest at the end."""

    def __init__(self, works: Sequence[Work]) -> None:
        self._students: dict[int, set[Trackers]] = {}
        for work in works:
            for number in work.trackers.keys_needed(work.span):
                self._students.setdefault(number, set()).add(work.trackers)
        self._legs = _legs_of(works)

    def __len__(self) -> int:
        return len(self._students) + sum(len(leg.forward) + leg.most_backward for leg in self._legs)

    def run(self, video: Video) -> Iterator[None]:
        """Yields for each frame that it reads or is spared."""
        # Most of a short job's key frames lie in its first leg.
        self._legs[0].hold(video)
        for number, students in sorted(self._students.items()):
            frame = video.frame(number)
            for trackers in students:
                trackers.study(frame)
            yield
        postponed: list[_Leg] = []
        for leg in self._legs:
            held = leg.hold(video)
            yield from leg.forward.run(video)
            yield from repeat(None, leg.spare_backward())
            if held:
                yield from _backward(leg.works).run(video)
            else:
                postponed.append(leg)
        for leg in reversed(postponed):
            yield from _backward(leg.works).run(video)
        for trackers in set().union(*self._students.values()):
            trackers.forget()
