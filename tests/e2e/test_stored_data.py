"""Data that an earlier release stored still opens, whole.

stored/format-1 is the data folder of a real run on a generated clip, less the video file itself, and
replies.json is what the API said of it then. Neither may ever be regenerated: add a folder for a new format.
"""

import json
import shutil
from pathlib import Path

from tests.e2e.harness import expect

STORED = Path(__file__).parent / "stored" / "format-1"


def assert_holds(now, then, place):
    """A later release may add fields."""
    if isinstance(then, dict):
        for name in then:
            assert_holds(now[name], then[name], f"{place}.{name}")
    elif isinstance(then, list):
        for position, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{place}[{position}]")
    else:
        assert now == then, place


def test_format_1(launch):
    shutil.copytree(STORED / "data", launch.folder / "data")
    client = launch.serve(workers=0).client
    for path, then in json.loads((STORED / "replies.json").read_text()).items():
        assert_holds(expect(200, client.get(path)), then, path)

    # Refining needs the stored index and request.
    [parent] = client.listed(status="succeeded", limit=1)
    change = {"id": "square", "keyframes": [{"time": 0.2, "box": None}]}
    child = expect(202, client.post(f"/v1/jobs/{parent}/refine", json={"objects": [change]}))
    assert [key["frame"] for key in child["request"]["objects"][0]["keyframes"]] == [0, 3, 4, 5, 7]
