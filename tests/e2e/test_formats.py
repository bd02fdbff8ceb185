"""Sparse boxes from a labelling tool go in over HTTP, and a dense track for that tool comes out."""

import io
import json
import zipfile
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from engine.video import Video, index_video
from engine.video.writer import write_h264
from tests.e2e.clips import HEIGHT, WIDTH, overlap
from tests.e2e.harness import expect, refusal
from tests.service.formats import examples


def post(client, video, annotations):
    files = {"video": (video.name, video.read_bytes()), "annotations": ("export", annotations)}
    return client.post("/v1/jobs", files=files)


def track(client, video, annotations):
    job = client.finished(expect(202, post(client, video, annotations)))
    assert job["status"] == "succeeded", job
    return job


def download(client, job, format, **options):
    reply = client.get(job["links"]["trajectories"], params={"format": format, **options})
    assert reply.status_code == 200, reply.text
    return reply.content


def test_a_cvat_export_comes_back_dense_with_its_gap_id_label_and_attributes(client, clip):
    colour = '<attribute name="colour">red &amp; blue</attribute>'
    hidden = range(20, 25)
    boxes = "".join(
        examples.cvat_box(n, clip.box(n), colour, keyframe=int(n in (0, 20, 25)), outside=int(n == 20))
        for n in range(clip.frames)
        if n not in hidden[1:]
    )
    xml = examples.cvat_file(f'<track id="5" label="&lt;car&gt;">{boxes}</track>', size=(WIDTH, HEIGHT))
    job = track(client, clip.path, examples.zip_of({"annotations.xml": xml}))
    assert [key["frame"] for key in job["request"]["objects"][0]["keyframes"]] == [0, 20, 25]

    back = download(client, job, "cvat", tolerance=2)
    (element,) = ElementTree.fromstring(back).findall("track")
    assert element.attrib == {"id": "5", "label": "<car>"}
    assert {(a.get("name"), a.text) for a in element.iter("attribute")} == {("colour", "red & blue")}
    keys = examples.cvat_keys(back)
    points = client.trajectories(job)["objects"][0]["points"]
    dense = [point["box"] or [np.nan] * 4 for point in points]
    np.testing.assert_allclose(examples.shown_between(keys, clip.frames), dense, atol=2 + 1e-6, rtol=0)
    assert len(keys) < clip.frames / 2
    assert [point["frame"] for point in points if point["state"] == "absent"] == list(hidden)
    assert clip.mean_overlap([point for point in points if point["frame"] not in hidden]) > 0.5


@pytest.mark.parametrize(
    "edges",
    [np.arange(41) / 30, np.cumsum([0] + [1 / 30] * 20 + [1 / 10] * 20)],
    ids=["30 a second", "variable"],
)
def test_label_studio_at_its_default_rate_shows_each_box_on_its_own_picture(client, clip, tmp_path, edges):
    path = tmp_path / "retimed.mp4"
    with Video(clip.path) as video:
        write_h264(path, (frame.to_picture() for frame in video.forward(0, clip.frames - 1)), edges)
    index = index_video(path)
    drawn = {1: 0, 25: 30 if edges[-1] < 2 else 23}
    region = examples.label_studio_region([(n, clip.box(frame), True) for n, frame in drawn.items()], index)
    task = examples.label_studio_task(region)
    job = track(client, path, json.dumps([task]).encode())
    assert job["request"]["objects"][0]["keyframes"] == clip.keyframes(*drawn.values())

    (back,) = json.loads(download(client, job, "label-studio"))
    (ours,) = back["predictions"][0]["result"]
    assert (back["data"], ours["id"], ours["value"]["labels"]) == (task["data"], "Ab3", ["car"])
    pictures, shown = examples.label_studio_shows(ours, index)
    points = client.trajectories(job)["objects"][0]["points"]
    np.testing.assert_allclose(
        shown, [points[n]["box"] or [np.nan] * 4 for n in pictures], atol=2.001, rtol=0
    )
    np.testing.assert_allclose(shown[[0, 24]], [clip.box(frame) for frame in drawn.values()], atol=1e-4)
    assert np.nanmean([overlap(box, clip.box(n)) for n, box in zip(pictures, shown, strict=True)]) > 0.5


@pytest.fixture(scope="module")
def job(service, clip):
    rows = [f"{n};=car;{';'.join(map(str, clip.box(n)))},0" for n in (0, 30)]
    sheet = "\r\n".join(["\ufeffMy boxes", "", "Frame;Label;X;Y;Width;Height", *rows])
    return track(service.client, clip.path, sheet.encode())


@pytest.mark.parametrize("format", ["json", "csv"])
def test_our_own_export_posted_back_gives_the_same_trajectories(client, clip, job, format):
    again = track(client, clip.path, download(client, job, format))
    (first,), (second,) = (client.trajectories(each)["objects"] for each in (job, again))
    assert (first["label"], first["points"][30]["box"]) == ("=car", clip.box(30))
    assert second == first


@pytest.mark.parametrize(("format", "folder"), [("coco", "images/default"), ("yolo", "images/train")])
def test_a_training_set_ships_our_own_frames(client, clip, job, format, folder):
    archive = zipfile.ZipFile(io.BytesIO(download(client, job, format, start=29, end=30)))
    assert archive.testzip() is None
    pictures = [name for name in archive.namelist() if name.endswith(".jpg")]
    assert pictures == [f"{folder}/frame_0000{n}.jpg" for n in (29, 30)]
    picture = cv2.imdecode(np.frombuffer(archive.read(pictures[1]), np.uint8), cv2.IMREAD_COLOR)
    with Video(clip.path) as video:
        assert min(range(clip.frames), key=lambda n: cv2.norm(picture, video.frame(n).bgr())) == 30


def test_mistakes_are_problems_that_name_the_cause(client, clip, job):
    reply = post(client, clip.path, b"frame;x;y;w;h\n0;1,234;20;30;30")
    assert "line 2: x is '1,234'" in refusal(reply, 422, "invalid_annotations")
    reply = client.get(job["links"]["trajectories"], params={"format": "coco", "object": "bus"})
    assert "no object 'bus'" in refusal(reply, 422, "unknown_object")
