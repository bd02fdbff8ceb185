"""Runs trackers over clips, in worker processes whose thread pools are set to one."""

import operator
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import get_context
from typing import TypeVar

from benchmarks.clips import Clip
from benchmarks.machine import single_threaded
from benchmarks.protocols import Procedure, Trial
from benchmarks.tables import with_progress
from benchmarks.trackers import Run, Tracker

Name = TypeVar("Name")
Outcome = TypeVar("Outcome")
Trials = Mapping[str, Sequence[Trial]]
"""By the tracker's name."""


@dataclass(frozen=True)
class Entry:
    """One row of a comparison."""

    procedure: Procedure
    tracker: Tracker
    seeds: int = 1


def run_entries(
    entries: Mapping[Name, Entry], clips: Sequence[Clip], workers: int
) -> dict[Name, list[Trial]]:
    """Each entry's trials, by clip and then by seed. Times are kept only if one worker had the core.

    Entries take turns clip by clip, so that a machine whose speed drifts treats them alike.
    """
    turns = [(name, clip, seed) for clip in clips for name in entries for seed in range(entries[name].seeds)]
    jobs = [partial(entries[name].procedure, entries[name].tracker, clip, seed) for name, clip, seed in turns]
    trials: dict[Name, list[Trial]] = {name: [] for name in entries}
    for (name, _, _), trial in zip(turns, run_jobs(jobs, workers), strict=True):
        trials[name].append(trial if workers == 1 else replace(trial, run=Run(trial.run.trajectory)))
    return trials


def run_jobs(jobs: Sequence[Callable[[], Outcome]], workers: int) -> list[Outcome]:
    """What each job returns, in order. A single worker is kept to one core."""
    with single_threaded(pinned=workers == 1), ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        return list(with_progress(pool.map(operator.call, jobs), "Tracking", len(jobs)))
