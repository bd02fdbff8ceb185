"""The correction loop: are `review`'s frames the best ones for more boxes, and is refining cheap?"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Annotated

import typer

from benchmarks import options
from benchmarks.clips import Clip
from benchmarks.protocols import Trial, between_keys, key_frames, nearest, refined
from benchmarks.runner import run_jobs
from benchmarks.scores import score
from benchmarks.tables import number, print_table, save_json
from benchmarks.trackers import Keytrack, Tracker
from engine.task import EngineName

Adviser = Callable[[Trial], int | None]
"""Names the frame for the next box, or none."""


def where_review_points(trial: Trial) -> int | None:
    """The worst doubt. A user can't draw a target that is hidden, so those frames are passed over."""
    free = between_keys(trial.clip, trial.target)
    return next((doubt.frame for doubt in trial.run.trajectory.review if free[doubt.frame]), None)


def middle_of_longest_span(trial: Trial) -> int | None:
    free = between_keys(trial.clip, trial.target)
    spans = pairwise(sorted(trial.target.keyframes))
    first, last = max(spans, key=lambda span: span[1] - span[0], default=(0, 0))
    return nearest(free, (first + last) // 2) if free.any() else None


def add_boxes(tracker: Tracker, trial: Trial, seed: int, adviser: Adviser, most: int) -> Trial:
    """Adds true boxes one at a time, refining after each."""
    clip = trial.clip
    for _ in range(most):
        if (frame := adviser(trial)) is None:
            break
        target = refined(clip, trial.target, trial.run.trajectory, frame)
        trial = Trial(clip, target, tracker.run(clip, target, seed), between_keys(clip, target))
    return trial


def compare(most: int, tracker: Tracker, clip: Clip, seed: int) -> dict[str, Trial]:
    """From a box every 100 frames: boxes by `review`, and as many by span, all scored on the same frames."""
    start = key_frames(tracker, clip, seed)
    by_review = add_boxes(tracker, start, seed, where_review_points, most)
    added = len(by_review.target.keyframes) - len(start.target.keyframes)
    by_span = add_boxes(tracker, start, seed, middle_of_longest_span, added)
    trials = {"none": start, "where review points": by_review, "middle of the longest span": by_span}
    return {name: replace(trial, scored=by_review.scored & by_span.scored) for name, trial in trials.items()}


def refining_seconds(tracker: Tracker, clip: Clip, seed: int) -> dict[str, float]:
    """Seconds for the whole job, and for one more box in the middle of the clip, decoding included."""
    whole = key_frames(tracker, clip, seed)
    keys = sorted(whole.target.keyframes)
    middle = nearest(whole.scored, (keys[len(keys) // 2 - 1] + keys[len(keys) // 2]) // 2)
    one_span = add_boxes(tracker, whole, seed, lambda _: middle, 1)
    return {"whole": whole.run.total_seconds, "one_span": one_span.run.total_seconds}


def main(
    folder: options.Folder,
    boxes: Annotated[int, typer.Option(min=1, help="The most boxes to add to a clip.")] = 2,
    engine: EngineName = "bitracking",
    preset: options.Preset = "tuned",
    params: options.ParamsJson = "{}",
    subset: options.Subset = "all",
    seeds: options.Seeds = 1,
    workers: options.Workers = 1,
    output: options.Output = options.RESULTS,
) -> None:
    """Add boxes where `review` points and in the longest spans, then time refining the longest clip."""
    tracker = Keytrack(engine, preset, options.parse_params(params))
    with options.open_clips(folder, subset) as clips:
        jobs = [partial(compare, boxes, tracker, clip, seed) for clip in clips for seed in range(seeds)]
        comparisons = run_jobs(jobs, workers)
        longest = max(clips, key=lambda clip: clip.frames)
        [seconds] = run_jobs([partial(refining_seconds, tracker, longest, 0)], workers=1)

    scores = {name: score([trials[name] for trials in comparisons]) for name in comparisons[0]}
    rows = [
        {
            "Boxes added": name,
            "Boxes in all": number(scored.boxes, ".4g"),
            "AUC": number(scored.auc, ".4f"),
            "Gain": number(scored.auc - scores["none"].auc, "+.4f"),
            "Centre error": number(scored.centre_error, ".1f"),
        }
        for name, scored in scores.items()
    ]
    print_table(f"Up to {boxes} more boxes for each of {len(clips)} clips, {engine} {preset}", rows)
    print(
        f"Refining one span of {longest.name} took {seconds['one_span']:.2f} s, which is "
        f"{seconds['one_span'] / seconds['whole']:.1%} of the whole job's {seconds['whole']:.2f} s.\n"
    )
    added = {name: {"boxes": scored.boxes, "auc": scored.auc} for name, scored in scores.items()}
    save_json(output / "corrections.json", {"added": added, "refine": {"clip": longest.name, **seconds}})


if __name__ == "__main__":
    options.run_command(main)
