"""Figures over many trials."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks import metrics
from benchmarks.clips import Boxes, has_box
from benchmarks.metrics import Values
from benchmarks.protocols import Trial
from engine.trajectory import State


@dataclass(frozen=True)
class Scores:
    """Accuracy is a mean over clips and seeds. Speed and honesty pool all frames. NaN: not measured."""

    success: Values
    precision: Values
    centre_error: float
    """In pixels. Where the box is null the last one stands in, so that giving up can't lower the mean."""
    boxes: float
    """Key frames given, summed over the clips."""
    tracking_fps: float
    total_fps: float
    off_target: float
    """Of the frames marked tracked, the share with an IoU under 0.1 or with no target."""
    auroc: float
    """How well confidence tells right boxes from wrong ones. Key frames and null boxes are left out."""

    @property
    def auc(self) -> float:
        return float(self.success.mean())

    @property
    def precision_at_20(self) -> float:
        return float(self.precision[metrics.PRECISION_PIXELS])

    def figures(self) -> dict[str, float]:
        scalars = {name: value for name, value in vars(self).items() if isinstance(value, float)}
        return {"auc": self.auc, "precision_at_20": self.precision_at_20, **scalars}


def score(trials: Sequence[Trial]) -> Scores:
    successes, precisions, errors, overlaps = [], [], [], []
    for trial in trials:
        boxes, truth = trial.run.trajectory.boxes, trial.clip.truth
        overlaps.append(metrics.overlap(boxes, truth))
        successes.append(metrics.success_curve(overlaps[-1][trial.scored]))
        precisions.append(metrics.precision_curve(metrics.centre_error(boxes, truth)[trial.scored]))
        errors.append(metrics.centre_error(_hold_last(boxes), truth)[trial.scored].mean())

    overlap = np.concatenate(overlaps)
    states = np.concatenate([trial.run.trajectory.states for trial in trials])
    confidence = np.concatenate([trial.run.trajectory.confidence for trial in trials])
    tracked = overlap[states == State.TRACKED]
    judged = np.isin(states, [State.TRACKED, State.INTERPOLATED])
    clips = len({trial.clip.name for trial in trials})
    return Scores(
        success=np.mean(successes, axis=0),
        precision=np.mean(precisions, axis=0),
        centre_error=float(np.mean(errors)),
        boxes=sum(len(trial.target.keyframes) for trial in trials) * clips / len(trials),
        tracking_fps=len(states) / sum(trial.run.tracking_seconds for trial in trials),
        total_fps=len(states) / sum(trial.run.total_seconds for trial in trials),
        off_target=float(np.mean(tracked < metrics.OFF_TARGET_OVERLAP)) if len(tracked) else np.nan,
        auroc=metrics.auroc(confidence[judged], overlap[judged] >= metrics.RIGHT_OVERLAP),
    )


def in_group(trials: Sequence[Trial], group: str) -> list[Trial]:
    return [trial for trial in trials if trial.clip.belongs_to(group)]


def _hold_last(boxes: Boxes) -> Boxes:
    return boxes[np.maximum.accumulate(np.arange(len(boxes)) * has_box(boxes))]
