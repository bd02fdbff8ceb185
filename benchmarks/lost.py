"""Does the tracker say when its target is gone, and find it again when it returns?"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from benchmarks import options
from benchmarks.clips import ClipError
from benchmarks.lost_cases import KINDS, kind_of
from benchmarks.metrics import RIGHT_OVERLAP, overlap, runs
from benchmarks.protocols import Trial, one_box
from benchmarks.runner import Entry, run_entries
from benchmarks.scores import in_group, score
from benchmarks.tables import Row, number, print_table, save_json
from benchmarks.trackers import Keytrack
from engine.trajectory import State

FRAMES_TO_NOTICE = 5
FRAMES_TO_RECOVER = 10


@dataclass(frozen=True)
class Verdict:
    noticed: bool
    """One of the first 5 hidden frames is marked lost or interpolated."""
    recovered: bool
    """One of the first 10 frames that show any of the target again is marked tracked, with a right box."""

    @property
    def passed(self) -> bool:
        return self.noticed and self.recovered


def judge(trial: Trial) -> Verdict:
    trajectory = trial.run.trajectory
    [gap] = runs(~trial.clip.visible)
    unseen = np.isin(trajectory.states, [State.LOST, State.INTERPOLATED])
    held = (trajectory.states == State.TRACKED) & (
        overlap(trajectory.boxes, trial.clip.truth) >= RIGHT_OVERLAP
    )
    return Verdict(
        bool(unseen[gap][:FRAMES_TO_NOTICE].any()), bool(held[gap.stop :][:FRAMES_TO_RECOVER].any())
    )


def figures(trials: Sequence[Trial]) -> dict[str, float]:
    verdicts = [judge(trial) for trial in trials]
    return {
        "cases": len({trial.clip.name for trial in trials}),
        "noticed": float(np.mean([verdict.noticed for verdict in verdicts])),
        "recovered": float(np.mean([verdict.recovered for verdict in verdicts])),
        "both": float(np.mean([verdict.passed for verdict in verdicts])),
        **score(trials).figures(),
    }


def main(
    cases: options.Folder,
    subset: options.Subset = "all",
    preset: options.Preset = "tuned",
    params: options.ParamsJson = "{}",
    seeds: options.Seeds = 1,
    workers: options.Workers = 1,
    output: options.Output = options.RESULTS,
) -> None:
    """Score the cases that benchmarks.make_lost_cases wrote, from their first box."""
    entry = Entry(one_box, Keytrack("omrndl", preset, options.parse_params(params)), seeds)
    with options.open_clips(cases, subset) as clips:
        for clip in clips:
            if len(runs(~clip.visible)) != 1:
                raise ClipError(f"{clip.name} doesn't lose its target once. Run benchmarks.make_lost_cases.")
        trials = run_entries({preset: entry}, clips, workers)[preset]

    groups = {kind: [trial for trial in trials if kind_of(trial.clip) == kind] for kind in KINDS}
    groups |= {group: in_group(trials, group) for group in ("tune", "check", "all")}
    summary = {name: figures(members) for name, members in groups.items() if members}
    verdicts = [{"case": trial.clip.name, **asdict(judge(trial))} for trial in trials]
    for test in ("noticed", "recovered"):
        failed = dict.fromkeys(str(verdict["case"]) for verdict in verdicts if not verdict[test])
        print(f"Not {test}: {','.join(failed) or 'none'}\n")
    print_table(f"Lost targets, {preset}", [_row(name, values) for name, values in summary.items()])
    save_json(output / "lost.json", {"preset": preset, "summary": summary, "verdicts": verdicts})


def _row(name: str, values: dict[str, float]) -> Row:
    return {
        "Group": name,
        "Cases": str(values["cases"]),
        f"Says so within {FRAMES_TO_NOTICE} frames": number(values["noticed"], ".1%"),
        f"Has it again within {FRAMES_TO_RECOVER}": number(values["recovered"], ".1%"),
        "Both": number(values["both"], ".1%"),
        "AUC": number(values["auc"], ".3f"),
        "Tracked but off target": number(values["off_target"], ".1%"),
        "Confidence AUROC": number(values["auroc"], ".3f"),
    }


if __name__ == "__main__":
    options.run_command(main)
