"""What each part of the trackers earns, and the two papers' own experiments."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

import typer

from benchmarks import options
from benchmarks.clips import GROUPS
from benchmarks.protocols import PROTOCOLS, ProtocolName, Trial
from benchmarks.report import cells
from benchmarks.runner import Entry, run_entries
from benchmarks.scores import in_group, score
from benchmarks.tables import Row, number, print_table, save_json
from benchmarks.trackers import Keytrack
from engine.task import EngineName, Params, PresetName


@dataclass(frozen=True)
class Variant:
    name: str
    protocol: ProtocolName
    engine: EngineName
    preset: PresetName
    changes: Mapping[str, object] = field(default_factory=dict)
    """Fields of `Params`, or else of the preset's `Settings`, where a dot reaches into a field."""

    def tracker(self) -> Keytrack:
        public = {name: value for name, value in self.changes.items() if name in Params.model_fields}
        private = {name: value for name, value in self.changes.items() if name not in public}
        return Keytrack(self.engine, self.preset, Params.model_validate(public), private)


def _modalities(**weights: float) -> Variant:
    name = ", ".join(f"{modality} {weight:g}" for modality, weight in weights.items())
    return Variant(name, "one-box", "omrndl", "paper", {"modalities": weights})


def _tuned(name: str, **changes: object) -> Variant:
    return Variant(name, "one-box", "omrndl", "tuned", changes)


_WEIGHTS = [(1, 1), (1, 2), (2, 1), (0.5, 2), (2, 0.5)]
"""One pair from {0.5, 1, 2} for each ratio."""
_BLIND_MOTION = {"x": 5, "y": 5, "scale": 0.01, "aspect": 0.005, "rotation": 0.002, "skew": 0.001}

EXPERIMENTS: dict[str, list[Variant]] = {
    "tuned": [
        _tuned("as shipped"),
        _tuned("HOG alone", modalities={"hog": 1}),
        _tuned("colour alone", modalities={"colour": 1}),
        _tuned("least squares for Huber", **{"coding.threshold": math.inf}),
        _tuned("no dictionary learning", learning_rounds=0),
        _tuned("no re-detection", redetect=False),
        _tuned("no dictionary", use_dictionary=False),
        _tuned("no response map", guided=False, particles=200, motion=_BLIND_MOTION),
    ],
    "key-frame-dictionary": [
        Variant("bitracking", "key-frames", "bitracking", "tuned"),
        Variant("no key windows", "key-frames", "bitracking", "tuned", {"key_windows": False}),
        Variant("OMRNDL's dictionary", "key-frames", "bitracking", "tuned", {"model": "learned"}),
        Variant("OMRNDL both ways", "key-frames", "omrndl", "tuned", {"fusion": "best_path"}),
    ],
    "modalities": [
        _modalities(intensity=1),
        _modalities(lbp=1),
        *(_modalities(intensity=intensity, lbp=lbp) for intensity, lbp in _WEIGHTS),
    ],
    "bitracking-dictionary": [
        Variant("constructed", "one-box", "bitracking", "paper"),
        Variant("plain L1 tracker's", "one-box", "bitracking", "paper", {"model": "first_frame"}),
    ],
    "bitracking-paper": [
        Variant("as published", "key-frames", "bitracking", "paper"),
        Variant("one pass", "key-frames", "bitracking", "paper", {"fusion": "none"}),
        Variant("one-step coding", "key-frames", "bitracking", "paper", {"two_step": False}),
    ],
}
"""The other variants of an experiment are compared with its first."""


def main(
    folder: options.Folder,
    experiments: Annotated[
        list[str] | None, typer.Argument(help=f"Any of {', '.join(EXPERIMENTS)}. By default, all.")
    ] = None,
    only: Annotated[list[str] | None, typer.Option(help="Run just this variant. May be repeated.")] = None,
    subset: options.Subset = "all",
    seeds: options.Seeds = 1,
    workers: options.Workers = 1,
    output: options.Output = options.RESULTS,
) -> None:
    """Run variants of the trackers on a folder of clips, and print a table for each experiment."""
    chosen = _choose(experiments or list(EXPERIMENTS), only or [])
    with options.open_clips(folder, subset) as clips:
        for experiment, variants in chosen.items():
            entries = {each.name: Entry(PROTOCOLS[each.protocol], each.tracker(), seeds) for each in variants}
            trials = run_entries(entries, clips, workers)
            baseline = score(trials[variants[0].name]).auc
            rows = [_row(variant, trials[variant.name], baseline) for variant in variants]
            print_table(f"{experiment}: {len(clips)} clips, {seeds} seed{'s' * (seeds > 1)}", rows)
            groups = [*GROUPS, *(clip.name for clip in clips)]
            figures = {
                name: {group: score(own).figures() for group in groups if (own := in_group(runs, group))}
                for name, runs in trials.items()
            }
            save_json(output / f"ablations-{experiment}.json", {"seeds": seeds, "variants": figures})


def _choose(experiments: list[str], only: list[str]) -> dict[str, list[Variant]]:
    """Stops at a misspelt name or field before any tracking is done."""
    if unknown := set(experiments) - set(EXPERIMENTS):
        raise typer.BadParameter(f"{min(unknown)!r} is not among {', '.join(EXPERIMENTS)}.")
    variants = [(experiment, variant) for experiment in experiments for variant in EXPERIMENTS[experiment]]
    names = [variant.name for _, variant in variants]
    if unknown := set(only) - set(names):
        raise typer.BadParameter(f"{min(unknown)!r} is not among {names}.", param_hint="--only")
    chosen: dict[str, list[Variant]] = {}
    for experiment, variant in variants:
        if not only or variant.name in only:
            variant.tracker().settings()
            chosen.setdefault(experiment, []).append(variant)
    return chosen


def _row(variant: Variant, trials: list[Trial], baseline: float) -> Row:
    scores = score(trials)
    row = {"Variant": variant.name, "AUC": "", "Change": number(scores.auc - baseline, "+.3f")}
    for group in GROUPS:
        if 0 < len(members := in_group(trials, group)) < len(trials):
            row[f"AUC, {group}"] = number(score(members).auc, ".3f")
    return {**row, **cells(variant.protocol, scores)}


if __name__ == "__main__":
    options.run_command(main)
