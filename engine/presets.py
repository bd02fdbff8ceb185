"""Each engine's presets, and how a request's `params` change them."""

from dataclasses import dataclass, field, replace
from typing import Literal

from engine.coding import Coding
from engine.task import EngineName, ModalityName, Motion, Params, PresetName

ModelName = Literal["learned", "keyframes", "anchored", "first_frame"]
"""OMRNDL's dictionary, bitracking's, the two in one, or the plain L1 tracker's that bitracking rivals."""


@dataclass(frozen=True)
class Settings:
    """What tells one tracker from another. Switches that no preset turns off serve the ablations."""

    model: ModelName
    modalities: dict[ModalityName, float]
    particles: int
    motion: tuple[float, ...]
    """Deviations of a particle's step, in the order of `Motion`'s fields."""
    coding: Coding = field(default_factory=Coding)
    forgetting: float = 0.99
    object_atoms: int = 20
    background_atoms: int = 100
    contenders: int = 20
    """How many of the best particles under least squares are coded again under the Huber loss."""
    learning_rounds: int = 10
    """Most rounds of one dictionary update. 0 freezes the object atoms."""
    two_step: bool = True
    fusion: Literal["none", "closest", "best_path"] = "none"
    """How a forward and a backward pass between two boxes are joined. `none` makes no backward pass."""
    guided: bool = False
    """Whether particles come from a response map. Then `motion` gives the probes that refine the best one."""
    key_windows: bool = False
    """Whether the response map learns from the neighbouring key frames too."""
    redetect: bool = True
    use_dictionary: bool = True
    """Without it, a guided tracker has only its response map, and so a fixed size."""
    background_refresh: int = 100
    """How many background atoms an update replaces."""


_PAPER = Settings(
    "learned", {"intensity": 1, "lbp": 1}, particles=400, motion=(5, 5, 0.01, 0.005, 0.002, 0.001)
)
_TUNED = Settings(
    "learned",
    {"hog": 1, "colour": 0.26},
    particles=4,
    motion=(3.5, 3.5, 0.12, 0.18, 0.1, 0),
    coding=Coding(sparsity=0.015, threshold=0.04, max_rounds=0),
    object_atoms=6,
    background_atoms=40,
    background_refresh=8,
    learning_rounds=1,
    guided=True,
)
_PRESETS: dict[tuple[EngineName, PresetName], Settings] = {
    ("omrndl", "paper"): _PAPER,
    ("omrndl", "tuned"): _TUNED,
    ("bitracking", "paper"): replace(
        _PAPER,
        model="keyframes",
        modalities={"intensity": 1},
        background_atoms=0,
        background_refresh=0,
        fusion="closest",
    ),
    ("bitracking", "tuned"): replace(_TUNED, model="anchored", key_windows=True, fusion="best_path"),
}


def settings_for(engine: EngineName, preset: PresetName, params: Params) -> Settings:
    base = _PRESETS[engine, preset]
    motion = dict(zip(Motion.model_fields, base.motion, strict=True))
    if params.motion:
        motion |= params.motion.model_dump(exclude_none=True)
    return replace(
        base,
        motion=tuple(motion.values()),
        coding=replace(base.coding, **params.model_dump(include={"sparsity", "solver"}, exclude_none=True)),
        **params.model_dump(include={"particles", "modalities", "forgetting"}, exclude_none=True),
    )
