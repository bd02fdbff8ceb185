"""The tables and saved figures of one protocol."""

import re
from collections.abc import Sequence

import numpy as np

from benchmarks.clips import FACTS_FILE, GROUPS, Clip
from benchmarks.protocols import ProtocolName, Trial
from benchmarks.runner import Trials
from benchmarks.scores import Scores, in_group, score
from benchmarks.tables import Row, number, print_table

Figures = dict[str, dict[str, dict[str, float]]]
"""By group or clip, then by tracker, then by the figure's name."""

_RECORDED_COLUMNS: dict[ProtocolName, str] = {
    "one-box": "csrt|kcf|nano|published_.+",
    "key-frames": "keys_.+",
    "effort": "boxes_.+",
}


def report(
    protocol: ProtocolName, trials: Trials, clips: Sequence[Clip], csrt: Sequence[Trial]
) -> dict[str, Figures]:
    """Prints the figures by clip and by group. `csrt` holds CSRT's single pass, if it ran."""
    groups = {group: members for group in GROUPS if (members := [c for c in clips if c.belongs_to(group)])}
    by_clip = _compare(f"{protocol}, by clip", protocol, trials, {clip.name: [clip] for clip in clips}, csrt)
    by_group = _compare(f"{protocol}, overall", protocol, trials, groups, csrt)
    columns = [column for column in clips[0].facts if re.fullmatch(_RECORDED_COLUMNS[protocol], column)]
    rows = [
        {"Column": column, **{group: _recorded(protocol, column, groups[group]) for group in groups}}
        for column in columns
    ]
    print_table(f"{protocol}, as recorded in {FACTS_FILE}", rows)
    return {"groups": by_group, "clips": by_clip}


def cells(protocol: ProtocolName, scores: Scores, csrt: Scores | None = None) -> Row:
    """A tracker's figures, and its speeds as multiples of CSRT's."""
    if protocol == "effort":
        return {"Boxes drawn": number(scores.boxes, ".4g"), "AUC": number(scores.auc, ".3f")}
    return {
        "AUC": number(scores.auc, ".3f"),
        "Within 20 px": number(scores.precision_at_20, ".3f"),
        "Centre error": number(scores.centre_error, ".1f"),
        "Off target": number(scores.off_target, ".1%"),
        "AUROC": number(scores.auroc, ".3f"),
        "Frames/s": number(scores.tracking_fps, ".0f"),
        "Times CSRT": number(scores.tracking_fps / csrt.tracking_fps, ".1f", "x") if csrt else "",
        "Frames/s from the file": number(scores.total_fps, ".0f"),
        "Times CSRT from the file": number(scores.total_fps / csrt.total_fps, ".1f", "x") if csrt else "",
    }


def _compare(
    title: str, protocol: ProtocolName, trials: Trials, groups: dict[str, list[Clip]], csrt: Sequence[Trial]
) -> Figures:
    figures: Figures = {group: {} for group in groups}
    rows = []
    for group, members in groups.items():
        heading = f"{group} ({len(members)})" if group in GROUPS else group
        reference = score(in_group(csrt, group)) if csrt else None
        for name, runs in trials.items():
            scores = score(in_group(runs, group))
            figures[group][name] = scores.figures()
            rows.append({"Clips": heading, "Tracker": name, **cells(protocol, scores, reference)})
    print_table(title, rows)
    return figures


def _recorded(protocol: ProtocolName, column: str, clips: Sequence[Clip]) -> str:
    """A peer's boxes in all or its mean AUC, if it has a number for every clip."""
    try:
        figures = np.array([float(clip.facts.get(column, "")) for clip in clips])
    except ValueError:
        return ""
    return number(figures.sum(), "g") if protocol == "effort" else number(figures.mean(), ".3f")
