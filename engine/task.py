"""What a caller asks of the engine. Importing this module loads no compiled code."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from engine.trajectory import KeyFrames, Trajectory

EngineName = Literal["omrndl", "bitracking"]
PresetName = Literal["tuned", "paper"]
ModalityName = Literal["intensity", "lbp", "hog", "colour"]
SolverName = Literal["fast", "multiplicative"]


class _Overrides(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Motion(_Overrides):
    """Standard deviations of a particle's step in one frame. Larger values search wider but more thinly."""

    x: float | None = Field(None, ge=0, le=200, description="Horizontal translation, in pixels.")
    y: float | None = Field(None, ge=0, le=200, description="Vertical translation, in pixels.")
    scale: float | None = Field(None, ge=0, le=0.5, description="Logarithm of the size.")
    aspect: float | None = Field(None, ge=0, le=0.5, description="Logarithm of width over height.")
    rotation: float | None = Field(None, ge=0, le=0.5, description="Rotation, in radians.")
    skew: float | None = Field(None, ge=0, le=0.5, description="Shear, as a slope.")


class Params(_Overrides):
    """The papers' own settings. One that is left out keeps the preset's value."""

    particles: int | None = Field(None, ge=1, le=5000, description="Candidates judged in each frame.")
    modalities: dict[ModalityName, Annotated[float, Field(ge=0.01, le=100)]] | None = Field(
        None, min_length=1, description="The features that describe a candidate, each with its weight."
    )
    motion: Motion | None = None
    sparsity: float | None = Field(None, ge=0, le=0.2, description="Weight of the code's L1 norm.")
    forgetting: float | None = Field(
        None, gt=0, le=1, description="The share of its past that the model keeps at each update."
    )
    solver: SolverName | None = Field(None, description="How sparse codes are found.")


@dataclass(frozen=True)
class Earlier:
    """An object's key frames and result in a task with the same settings."""

    keyframes: KeyFrames
    trajectory: Trajectory


@dataclass(frozen=True)
class Target:
    """One object to follow. It has at least one box, and key frames may lie outside the task's range."""

    id: str
    keyframes: KeyFrames
    earlier: Earlier | None = None
    """Spans whose key frames have not changed are copied from here, not tracked again."""


@dataclass(frozen=True)
class Task:
    targets: Sequence[Target]
    start: int
    end: int
    """The last frame to report, inclusive."""
    engine: EngineName = "omrndl"
    preset: PresetName = "tuned"
    params: Params = field(default_factory=Params)
    seed: int = 0
