"""Installed outside the checkout, with no Redis on PATH, it does the job of the README's example."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from service.sample import sample_box
from tests.e2e.clips import overlap
from tests.e2e.harness import COMPILING, environment, expect, program

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, timeout=COMPILING, **options
    ).stdout


def wheel(folder):
    run(program("uv"), "build", "--quiet", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(_):
    program("git")
    return f"git+{ROOT.as_uri()}" if (ROOT / ".git").exists() else pytest.skip("needs a git checkout")


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_tracks_the_sample(source, launch, tmp_path):
    uv, home = program("uv"), tmp_path / "environment"
    (tmp_path / "locked.txt").write_text(
        run(uv, "export", "--frozen", "--no-hashes", "--no-emit-project", cwd=ROOT)
    )
    run(uv, "venv", "--quiet", "--python", sys.executable, home)
    run(uv, "pip", "install", "--quiet", "--python", home, "-c", "locked.txt", source(tmp_path), cwd=tmp_path)
    # Kernels that the checkout has compiled save a minute or two. numba ignores any that don't fit.
    [packages] = home.glob("lib/*/site-packages")
    for kernel in ROOT.glob("engine/**/__pycache__/*.nb[ci]"):
        (copy := packages / kernel.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(kernel, copy)

    keytrack, bare = home / "bin/keytrack", {"PATH": home / "bin"}
    box = run(keytrack, "sample", "sample.mp4", cwd=tmp_path, env=environment(**bare)).strip()
    service = launch.serve(command=[keytrack], **bare)
    assert any(
        Path(child.exe()).is_relative_to(packages) for child in service.process.children()
    )  # Its Redis.
    client = service.client
    job = expect(
        202,
        client.post("/v1/jobs", data={"box": box}, files={"video": (tmp_path / "sample.mp4").read_bytes()}),
    )
    points = client.trajectories(job)["objects"][0]["points"]
    assert np.mean([overlap(point["box"], sample_box(point["frame"])) for point in points]) > 0.5
    assert client.get("/").status_code == 200
