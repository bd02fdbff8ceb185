"""`keytrack track`, in its own process and against a server."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import av
import pytest

from service.cli.client import Client
from service.cli.main import main
from service.cli.outputs import replacing
from service.errors import KeytrackError
from tests.e2e.harness import COMPILING, KEYTRACK, environment, eventually, free_port

BOX = "64,44,32,32"


@pytest.fixture
def track(clip, tmp_path, monkeypatch, capfd):
    """Runs the command in this process, on a copy of the clip named clip.mp4. Gives (status, out, err)."""
    (tmp_path / "clip.mp4").write_bytes(clip.path.read_bytes())
    monkeypatch.chdir(tmp_path)
    for name in set(os.environ) - set(environment()):
        monkeypatch.delenv(name)

    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["keytrack", "track", *arguments.split(" ")])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code or 0, *capfd.readouterr()

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)


def output_of(ending):
    status, out, err = ending
    assert (status, err) == (0, "")
    return out


def error_of(ending):
    status, out, err = ending
    assert status and not out
    assert err.startswith("Error: ") and err.count("\n") == 1, err
    return err


def test_a_pipe_gets_only_the_result_and_a_terminal_gets_a_bar(clip):
    ours, terminal = pty.openpty()
    command = [KEYTRACK, "track", clip.path, "--box", BOX]
    variables = environment(TERM="xterm")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=variables) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as screen:
            while piece := screen.read(4096):
                shown += piece
        (tracked,) = json.loads(process.communicate(timeout=COMPILING)[0])["objects"]
    assert process.returncode == 0
    assert b"Tracking" in shown and b"100%" in shown
    assert len(tracked["points"]) == clip.frames
    assert clip.mean_overlap(tracked["points"]) > 0.5


def test_a_server_gives_the_same_files(track, service, clip, tmp_path):
    rows = [",".join(map(str, [frame, *clip.box(frame)])) for frame in (8, 30)]
    (tmp_path / "keys.csv").write_text("\r\n".join(["frame,x,y,width,height", *rows]), "utf-8-sig")
    job = "clip.mp4 --keyframes keys.csv --seed 3 --start 2 --end 35"
    output_of(track(f"{job} -o here.csv --preview here.mp4"))
    output_of(track(f"{job} -o there.csv --preview there.mp4 --server {service.url}/#job=1"))
    for suffix in ("csv", "mp4"):
        assert (tmp_path / f"here.{suffix}").read_bytes() == (tmp_path / f"there.{suffix}").read_bytes()
    assert len((tmp_path / "here.csv").read_text().splitlines()) == 1 + 34
    with av.open(tmp_path / "here.mp4") as preview:
        assert sum(1 for _ in preview.decode(video=0)) == 34

    thinned = f"{job} --format cvat --tolerance 8"
    keys = [output_of(track(thinned + where)).count("<box ") for where in ("", f" --server {service.url}")]
    assert keys[0] == keys[1] < 10


@pytest.mark.parametrize(
    "typed",
    [
        "clip.mp4 --box -4,44.5,32,32",
        "clip.mp4 --box -4, 44.5, 32, 32",
        "--box -4 44.5 32 32 clip.mp4",
        "clip.mp4 --box=-4 44.5 32 32",
        "clip.mp4 --box [ -4, 44.5, 32, 32 ]",
        "clip.mp4 --box (-4;44.5;32;32) -o -",
    ],
)
def test_a_box_as_people_type_it(track, typed):
    (tracked,) = json.loads(output_of(track(f"{typed} --end 0")))["objects"]
    assert tracked["points"][0]["box"] == [-4, 44.5, 32, 32]


def test_several_labelled_boxes_on_the_first_frame_of_the_range(track):
    ending = track(
        f"clip.mp4 --box {BOX} --box 1,2,30,40 --label a --label b --start 7 --end 8 --preset paper"
    )
    result = json.loads(output_of(ending))
    assert result["preset"] == "paper"
    firsts = [
        (item["label"], item["points"][0]["frame"], item["points"][0]["box"]) for item in result["objects"]
    ]
    assert firsts == [("a", 7, [64, 44, 32, 32]), ("b", 7, [1, 2, 30, 40])]


def test_options_outrank_a_request_file(track, clip, tmp_path):
    (tmp_path / "request.json").write_text(json.dumps(clip.request(0, engine="omrndl", end=3)))
    result = json.loads(output_of(track("clip.mp4 --keyframes request.json --engine bitracking")))
    assert (result["engine"], len(result["objects"][0]["points"])) == ("bitracking", 4)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("clip.mp4", "either --box"),
        (f"clip.mp4 --box {BOX} --keyframes keys.csv", "either --box"),
        (f"missing.mp4 --box {BOX}", "'missing.mp4': No such file"),
        (f". --box {BOX}", "not a file"),
        (f"keys.csv --box {BOX}", "video"),
        ("clip.mp4 --keyframes missing.csv", "'missing.csv': No such file"),
        ("clip.mp4 --keyframes keys.csv --frame 3", "go with --box"),
        ("clip.mp4 --box 1,2,3", "four numbers"),
        ("clip.mp4 --box 500,2,30,40", "outside the 160 x 120 picture"),
        (f"clip.mp4 --box {BOX} --frame 40", "frames 0 to 39"),
        (f"clip.mp4 --box {BOX} --engine csrt", "'omrndl' or 'bitracking'"),
        (f"clip.mp4 --box {BOX} --format xls", "'csv'"),
        (f"clip.mp4 --box {BOX} --tolerance -1", "0 or more"),
        (f"clip.mp4 --box {BOX} --label a --label b", "one for each --box"),
        (f"clip.mp4 --box {BOX} --object 2", "no object '2'"),
        (f"clip.mp4 --box {BOX} --box {BOX} --format otb", "--object"),
        (f"clip.mp4 --box {BOX} -o out.txt", "mot or otb"),
        (f"clip.mp4 --box {BOX} -o out.mp4", "--preview"),
        (f"clip.mp4 --box {BOX} -o nowhere/out.csv", "No such file"),
        (f"clip.mp4 --box {BOX} -o link.csv", "is also the video"),
        (f"clip.mp4 --box {BOX} -o out.csv --preview ./clip.mp4", "is also the video"),
        ("clip.mp4 --keyframes keys.csv -o keys.csv", "is also the file of key frames"),
    ],
)
def test_a_mistake_gets_one_line_and_touches_no_file(track, tmp_path, arguments, words):
    (tmp_path / "keys.csv").write_text(f"frame,x,y,width,height\n0,{BOX}\n")
    (tmp_path / "link.csv").symlink_to("clip.mp4")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert words in error_of(track(arguments))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_output_is_replaced_whole_or_not_at_all(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.write_text("old")
    real.chmod(0o600)
    link.symlink_to(real)
    with pytest.raises(KeyboardInterrupt), replacing(link) as draft:
        draft.write_text("ha")
        raise KeyboardInterrupt
    assert real.read_text() == "old"

    with replacing(link) as draft:
        draft.write_text("new")
    assert (real.read_text(), real.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)
    assert set(tmp_path.iterdir()) == {real, link}


@pytest.mark.parametrize("address", ["http://", "ftp://127.0.0.1", "127.0.0.1:99999", "127.0.0.1:x"])
def test_an_impossible_address_is_refused_before_any_call(address):
    with pytest.raises(KeytrackError, match="expected an address"):
        Client(address, None)


def test_a_server_that_is_not_there(track, service):
    assert "No answer from" in error_of(track(f"clip.mp4 --box {BOX} --server 127.0.0.1:{free_port()}"))
    assert "/docs" in error_of(track(f"clip.mp4 --box {BOX} --server {service.url}/docs"))


def test_the_key_is_sent_and_an_interruption_cancels_the_job(track, launch):
    service = launch.serve(workers=0, KEYTRACK_API_KEY="a-key-for-this-test")
    arguments = f"clip.mp4 --box {BOX} -o out.json --server {service.url}"
    assert "KEYTRACK_API_KEY" in error_of(track(arguments))

    for interruption in (signal.SIGINT, signal.SIGTERM):
        command = launch.run(KEYTRACK, "track", *arguments.split(), KEYTRACK_API_KEY="a-key-for-this-test")
        (job_id,) = eventually(lambda: service.client.listed(status="queued"))
        command.process.send_signal(interruption)
        assert command.process.wait(30) == 128 + interruption
        assert command.log.strip() == ""
        assert service.client.job({"id": job_id})["status"] == "canceled"
    assert not (launch.folder / "out.json").exists()


def test_help_loads_nothing_heavy():
    variables = environment(PYTHONPROFILEIMPORTTIME=1)
    done = subprocess.run([KEYTRACK, "track", "--help"], capture_output=True, text=True, env=variables)
    assert "--keyframes" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "av", "cv2", "numba", "httpx", "redis"}
