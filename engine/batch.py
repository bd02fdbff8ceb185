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

_STRETCH = 1.5
"""A leg ends once it is this many times its longest span: short to hold, yet few legs share a frame."""

Lessons = dict[int, set[Trackers]]
"""Key frames, each with the trackers that have to study it."""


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

    def __init__(self, works: Sequence[Work], video: Video) -> None:
        self.works = works
        self.first, self.last = _ends_of(works)
        self.worth_holding = _worth_holding(works, video)
        self.lessons: Lessons = {}
        self.held_until = self.last
        self.forward = Sweep([work.forward for work in works if work.forward], backward=False)
        self.most_backward = len(_backward(works))

    def hold(self, video: Video) -> bool:
        return self.worth_holding and video.hold(self.first, self.held_until)

    def spare_backward(self) -> int:
        """Drop the backward passes that the forward sweep made needless. Returns the frames saved."""
        for work in self.works:
            if work.forward and work.backward:
                work.stand_in = work.trackers.stand_in(work.span, work.forward)
                work.backward = None if work.stand_in else work.backward
        return self.most_backward - len(_backward(self.works))


def _ends_of(works: Sequence[Work]) -> tuple[int, int]:
    """The first and last frame that works in rising order read."""
    return works[0].ends()[0], max(work.ends()[1] for work in works)


def _worth_holding(works: Sequence[Work], video: Video) -> bool:
    first, last = _ends_of(works)
    return any(work.forward and work.backward for work in works) and video.can_hold(last + 1 - first)


def _legs_of(works: Sequence[Work], video: Video) -> list[_Leg]:
    """Legs overlap only after one that is held, so the frames that they share are decoded once."""
    groups: list[list[Work]] = []
    start = reach = longest = -1
    for work in sorted(works, key=Work.ends):
        first, last = work.ends()
        longest = max(longest, last - first)
        if first >= reach or (last - start > _STRETCH * longest and _worth_holding(groups[-1], video)):
            groups.append([])
            start, reach, longest = first, last, last - first
        groups[-1].append(work)
        reach = max(reach, last)
    return [_Leg(group, video) for group in groups]


def _backward(works: Sequence[Work]) -> Sweep:
    return Sweep([work.backward for work in works if work.backward], backward=True)


def _plan_lessons(legs: Sequence[_Leg], video: Video) -> Lessons:
    """Gives each key frame to the first leg that needs it, if that can hold it too. Returns the others."""
    planned: Lessons = {}
    early: Lessons = {}
    end, decoded_until = max(leg.last for leg in legs), -1
    for leg in legs:
        reach = max(leg.last, decoded_until, min(leg.first + video.frames_in_memory - 1, end))
        at_hand = range(leg.first, reach + 1) if leg.worth_holding else range(0)
        for work in leg.works:
            for number in work.trackers.keys_needed(work.span):
                if number not in planned:
                    (leg.lessons if number in at_hand else early)[number] = planned[number] = set()
                planned[number].add(work.trackers)
        if leg.worth_holding:
            # Frames that an earlier leg held ahead stay, because decoding them again would take a seek.
            leg.held_until = decoded_until = max(leg.last, decoded_until, *leg.lessons)
    return early


def _study(lessons: Lessons, video: Video) -> Iterator[None]:
    for number, students in sorted(lessons.items()):
        frame = video.frame(number)
        for trackers in students:
            trackers.study(frame)
        yield


class Batch:
    """Reads the key frames that no leg holds, then each leg forward.

    A held leg goes backward at once, and the rest at the end.
    """

    def __init__(self, works: Sequence[Work], video: Video) -> None:
        self._video = video
        self._legs = _legs_of(works, video)
        self._early_lessons = _plan_lessons(self._legs, video)

    def __len__(self) -> int:
        in_legs = sum(len(leg.lessons) + len(leg.forward) + leg.most_backward for leg in self._legs)
        return len(self._early_lessons) + in_legs

    def run(self) -> Iterator[None]:
        """Yields for each frame that it reads or is spared."""
        video = self._video
        yield from _study(self._early_lessons, video)
        postponed: list[_Leg] = []
        for leg in self._legs:
            held = leg.hold(video)
            yield from _study(leg.lessons, video)
            yield from leg.forward.run(video)
            yield from repeat(None, leg.spare_backward())
            if held:
                yield from _backward(leg.works).run(video)
            else:
                postponed.append(leg)
        for leg in reversed(postponed):
            yield from _backward(leg.works).run(video)
        for trackers in {work.trackers for leg in self._legs for work in leg.works}:
            trackers.forget()
