"""OpenCV's CSRT and KCF, run in a process and an environment that uv makes for them."""

import json
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from benchmarks.clips import Clip
from benchmarks.trackers import Run, plain_trajectory
from engine.task import Target
from engine.trajectory import State


@cache
def _process() -> subprocess.Popen[str]:
    """Started once. It ends with this process, when its input closes."""
    command = ["uv", "run", "--quiet", "--script", str(Path(__file__).with_name("peer_process.py"))]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@dataclass(frozen=True)
class Peer:
    """Tracks forward from the first key frame. Where it reports failure, its last box is kept and scored."""

    name: Literal["CSRT", "KCF"]

    def run(self, clip: Clip, target: Target, seed: int) -> Run:
        first = min(target.keyframes)
        request = {"name": self.name, "video": str(clip.video), "frame": first, "box": clip.box(first)}
        process = _process()
        assert process.stdin and process.stdout
        print(json.dumps(request), file=process.stdin, flush=True)
        if not (line := process.stdout.readline()):
            raise RuntimeError(f"{self.name} stopped on {clip.name}. Its message is above.")
        reply = json.loads(line)
        trajectory = plain_trajectory(np.vstack([np.full((first, 4), np.nan), reply["boxes"]]), target)
        trajectory.states[~np.array([False] * first + reply["found"])] = State.LOST
        return Run(trajectory, reply["tracking"], reply["total"])
