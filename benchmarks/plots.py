"""Success and precision plots, overall and by attribute."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from benchmarks.metrics import ERROR_THRESHOLDS, OVERLAP_THRESHOLDS, Values
from benchmarks.runner import Trials
from benchmarks.scores import Scores, score

ATTRIBUTES = {
    "BC": "Background clutter",
    "DEF": "Deformation",
    "FM": "Fast motion",
    "IPR": "In-plane rotation",
    "IV": "Illumination variation",
    "LR": "Low resolution",
    "MB": "Motion blur",
    "OCC": "Occlusion",
    "OPR": "Out-of-plane rotation",
    "OV": "Out of view",
    "SV": "Scale variation",
}
_COLUMNS = 4
_LINE_STYLES = ("-", "--", ":", "-.")


@dataclass(frozen=True)
class _Curve:
    name: str
    x_label: str
    thresholds: ArrayLike
    values: Callable[[Scores], Values]
    figure_name: str
    figure: Callable[[Scores], float]


_CURVES = (
    _Curve("success", "IoU above", OVERLAP_THRESHOLDS, lambda s: s.success, "AUC", lambda s: s.auc),
    _Curve(
        "precision",
        "Centre error within, in pixels",
        ERROR_THRESHOLDS,
        lambda s: s.precision,
        "At 20 px",
        lambda s: s.precision_at_20,
    ),
)


def draw_plots(trials: Trials, folder: Path, prefix: str) -> None:
    """Writes PREFIX.png and, if the clips have attributes, a sheet of each curve with a plot for each."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    for position, curve in enumerate(_CURVES, 1):
        _draw(figure.add_subplot(1, 2, position), curve, curve.name.capitalize(), trials)
    figure.savefig(folder / f"{prefix}.png")

    tags = sorted({tag for members in trials.values() for trial in members for tag in trial.clip.attributes})
    rows = math.ceil(len(tags) / _COLUMNS)
    for curve in _CURVES if tags else ():
        figure = Figure(figsize=(4 * _COLUMNS, 3.4 * rows), layout="constrained")
        for position, tag in enumerate(tags, 1):
            tagged = {
                name: [trial for trial in members if tag in trial.clip.attributes]
                for name, members in trials.items()
            }
            _draw(figure.add_subplot(rows, _COLUMNS, position), curve, ATTRIBUTES.get(tag, tag), tagged)
        figure.savefig(folder / f"{prefix}-{curve.name}-by-attribute.png")


def _draw(axes: Axes, curve: _Curve, title: str, trials: Trials) -> None:
    """A tracker has the same colour in every plot, and the legend is ranked."""
    scores = [(name, score(members)) for name, members in trials.items()]
    for place, (name, scored) in sorted(enumerate(scores), key=lambda item: -curve.figure(item[1][1])):
        label = f"{curve.figure(scored):.3f}  {name}"
        style = _LINE_STYLES[place % len(_LINE_STYLES)]
        axes.plot(curve.thresholds, curve.values(scored), f"C{place}", linestyle=style, label=label)
    clips = len({trial.clip.name for members in trials.values() for trial in members})
    title = f"{title}, {clips} clip{'s' * (clips > 1)}"
    axes.set(title=title, xlabel=curve.x_label, ylabel="Share of frames", ylim=(0, 1.01), xmargin=0)
    axes.grid(alpha=0.3)
    axes.legend(title=curve.figure_name, fontsize="small")
