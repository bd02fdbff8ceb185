"""The web page in headless Chromium, against a real service."""

import re

import av
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from service.formats import DEFAULT_TOLERANCE, FORMATS
from tests.e2e.clips import HEIGHT, WIDTH
from tests.e2e.editor import CHROMIUM_FLAGS, Editor
from tests.e2e.harness import PATIENCE, eventually, program

MARKUP = '<img src=x onerror="alert(1)"><b>&amp;'


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser, service):
    """On a dense screen. A script error, a breach of the security policy or a call to another host fails."""
    faults = []
    size = {"width": 1000, "height": 700}
    with browser.new_context(base_url=service.url, viewport=size, device_scale_factor=1.5) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda call: call.url.startswith("http://127.0.0.1:") or faults.append(call.url))
        yield page
    assert not faults


@pytest.fixture
def editor(page):
    return Editor(page)


@pytest.fixture
def untracked(page, editor, client, clip):
    page.goto(f"/#video={client.upload(clip.path)}")
    editor.shows(0)
    editor.measure(WIDTH, HEIGHT)


@pytest.fixture
def job(client, clip):
    return client.finished(client.submit(clip.request(0, 39), clip.path))


def keys_of(client, job, position=0):
    return {key["frame"]: key["box"] for key in client.job(job)["request"]["objects"][position]["keyframes"]}


def near(box):
    return pytest.approx(box, abs=0.5)


def test_upload_draw_track_correct_and_download(page, editor, client, clip, tmp_path):
    video = tmp_path / "<i>clip.mp4"
    video.write_bytes(clip.path.read_bytes())
    page.goto("/")
    editor.upload(video)
    editor.shows(0)
    editor.measure(WIDTH, HEIGHT)
    assert editor.scale.min() > 2

    editor.go_to(5)
    editor.draw(clip.box(5))
    page.fill("#objects input", MARKUP)
    page.click("#track")
    first = editor.result()
    assert keys_of(client, first) == {5: near(clip.box(5))}
    (tracked,) = client.trajectories(first)["objects"]
    assert tracked["label"] == MARKUP
    assert clip.mean_overlap(tracked["points"]) > 0.5

    editor.go_to(30)
    assert editor.box() == tracked["points"][30]["box"]
    editor.draw(clip.box(30))
    second = editor.result(after=first)
    assert client.job(second)["parent_id"] == first["id"]
    assert keys_of(client, second) == {5: near(clip.box(5)), 30: near(clip.box(30))}

    name, content = editor.download("csv")
    assert name.endswith(".csv")
    assert content == client.get(f"/v1/jobs/{second['id']}/trajectories?format=csv").content

    eventually(lambda: page.evaluate("location.hash").endswith("frame=30"))
    page.reload()
    editor.shows(30)
    assert editor.result() == second
    expect(page.locator("#objects input")).to_have_value(MARKUP)
    expect(page.locator("#video-name")).to_have_text(video.name)
    expect(page.locator("#editor img, #editor b")).to_have_count(0)

    page.get_by_role("link", name="Recent jobs").click()
    page.get_by_role("link", name=video.name).click()
    assert editor.result() == second


def test_boxes_are_adjusted_and_undone_and_outlive_a_reload(page, editor, untracked):
    editor.drag((60, 50), (20, 20))
    assert editor.box() == near([20, 20, 40, 30])
    editor.drag((40, 35), (50, 40))
    assert editor.box() == near([30, 25, 40, 30])
    editor.drag((70, 55), (90, 65))
    assert editor.box() == near([30, 25, 60, 40])
    editor.drag((30, 45), (10, 30))
    assert editor.box() == near([10, 25, 80, 40])
    page.keyboard.press("Control+z")
    assert editor.box() == near([30, 25, 60, 40])

    page.reload()
    editor.shows(0)
    assert editor.box() == near([30, 25, 60, 40])

    # Zooming keeps the picture's centre, or the point under the pointer, in place.
    page.keyboard.press("+")
    editor.draw([80, 60, 30, 15])
    assert editor.box() == near([80, 60, 20, 10])
    page.keyboard.press("0")
    page.mouse.move(*(editor.origin + editor.scale * (100, 80)))
    page.mouse.wheel(0, -100)
    editor.draw([100, 80, 30, 15])
    assert editor.box()[:2] == near([100, 80])
    assert editor.box()[2] < 28


def test_objects_come_and_go_and_are_marked_absent(page, editor, client, job):
    page.goto(f"/#job={job['id']}&frame=10")
    first = editor.result()
    editor.shows(10)
    page.keyboard.press("n")
    for field, value in zip(page.locator("#box-fields input").all(), (5, 6, 30, 20), strict=True):
        field.fill(str(value))
    page.keyboard.press("Enter")
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("a")
    expect(page.locator("#point-state")).to_have_text("Absent")
    second = editor.result(after=first)
    assert keys_of(client, second, 1) == {10: [5, 6, 30, 20], 19: None}
    assert client.trajectories(second)["objects"][0] == client.trajectories(first)["objects"][0]

    page.keyboard.press("Delete")
    third = editor.result(after=second)
    assert keys_of(client, third, 1) == {10: [5, 6, 30, 20]}

    page.get_by_role("button", name="Remove Object 1").click()
    page.get_by_role("button", name="Track the changes").click()
    assert [item["id"] for item in client.trajectories(editor.result(after=third))["objects"]] == ["2"]


def test_a_box_waits_for_its_own_picture(page, editor, job):
    held = []
    page.route(re.compile(r"/frames/25\b"), lambda route: held.append(route))
    page.goto(f"/#job={job['id']}")
    editor.result()
    editor.shows(0)
    before = editor.look()[100:]  # Below the note that says a frame is loading.

    editor.ask_for(25)
    expect(page.locator("#loading")).to_be_visible()
    assert (editor.look()[100:] == before).all()

    eventually(lambda: page.title() and held)[0].continue_()
    editor.shows(25)
    assert (editor.look()[100:] != before).any()


def test_a_rotated_variable_rate_video_that_no_browser_plays(page, editor, tmp_path):
    path, ticks = tmp_path / "turned.mov", [0, 1, 2, 9, 10, 30, 31, 32]
    with av.open(path, "w") as output:
        stream = output.add_stream("prores", rate=25, width=96, height=64, pix_fmt="yuv422p10le")
        stream.set_display_rotation(-90)
        for number, tick in enumerate(ticks):
            pixels = np.full((64, 96, 3), 50 + 25 * number, np.uint8)
            pixels[:16, :16] = (255, 0, 0)
            picture = av.VideoFrame.from_ndarray(pixels, "rgb24")
            picture.pts = tick
            output.mux(stream.encode(picture))
        output.mux(stream.encode())
    page.goto("/")
    editor.upload(path)
    editor.shows(0)
    for number in (5, 3):
        editor.go_to(number)
        seen = editor.measure(64, 96)
        assert editor.scale[0] == pytest.approx(editor.scale[1], rel=0.01)
        assert np.median(seen) == pytest.approx(50 + 25 * number, abs=6)
        assert seen[20, -20].tolist() == pytest.approx([0, 0, 255], abs=40)
        expect(page.locator("#time")).to_have_text(f"0:{ticks[number] / 25:06.3f}")

    page.keyboard.press("Space")
    editor.shows(7)
    expect(page.locator("#play")).to_have_attribute("aria-label", "Play")


def test_one_click_goes_to_the_worst_doubt(page, editor, client, clip):
    request = {"objects": [{"keyframes": clip.keyframes(0)}] * 2}
    job = client.submit(request, clip.path)
    # The engines have no doubts about this clip, so the result is given some.
    result = client.trajectories(job)
    mild, grave = result["objects"]
    mild["review"] = [{"start": 2, "end": 18, "frame": 9, "reason": "low_confidence", "severity": 3}]
    grave["review"] = [{"start": 20, "end": 29, "frame": 24, "reason": "lost", "severity": 10}]
    for point in grave["points"][20:30]:
        point.update(box=None, state="lost", confidence=0)
    page.route(f"**/{job['id']}/trajectories", lambda route: route.fulfill(json=result))
    page.goto(f"/#job={job['id']}")
    first = editor.result()
    editor.shows(0)
    editor.measure(WIDTH, HEIGHT)

    page.get_by_role("button", name="most needs a box").click()
    editor.shows(24)
    expect(page.locator("#point-state")).to_have_text("Lost")
    lanes = editor.look("#lanes")
    red = np.flatnonzero((lanes == (0x69, 0x63, 0xFF)).all(axis=2).any(axis=0))
    editor.draw(clip.box(24))
    assert keys_of(client, editor.result(after=first), 1).keys() == {0, 24}

    for column, frame in ((red[0] + 4, 20), (red[-1] - 4, 29)):
        page.locator("#lanes").click(position={"x": column / 1.5, "y": 10})
        editor.shows(frame)


def test_every_format_downloads_and_a_deleted_video_keeps_its_result(page, editor, client, job):
    page.goto(f"/#job={job['id']}")
    editor.result()
    offered = page.locator("#format option").evaluate_all("options => options.map(option => option.value)")
    assert offered == [*FORMATS, "preview"]
    expect(page.locator("[name=tolerance]")).to_have_attribute("placeholder", f"{DEFAULT_TOLERANCE:g}")
    for format, facts in FORMATS.items():
        name, content = editor.download(format)
        assert name.endswith(facts.suffix) and content
    assert editor.download("preview")[1] == client.get(job["links"]["preview"]).content

    client.delete(job["links"]["video"]).raise_for_status()
    page.reload()
    expect(page.locator("#stage-message")).to_contain_text("deleted")
    assert editor.download("json")[1] == client.get(job["links"]["trajectories"]).content
    page.select_option("#format", "yolo")
    page.click("#download")
    expect(page.locator("#notice")).to_contain_text("deleted")


def test_errors_are_in_plain_words(page, editor, client):
    page.goto("/#job=nothing")
    expect(page.locator("#notice")).to_have_text(client.get("/v1/jobs/nothing").json()["detail"])

    dropped = page.evaluate_handle(
        "() => { const data = new DataTransfer(); data.items.add(new File(['hi'], 'a.mp4')); return data; }"
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    refused = client.post("/v1/videos", files={"video": ("a.mp4", b"hi")})
    expect(page.locator("#notice")).to_have_text(refused.json()["detail"])

    page.context.set_offline(True)
    page.click("#sample")
    expect(page.locator("#notice")).to_contain_text("The server does not answer")


def test_the_picture_returns_after_an_outage(page, editor, untracked):
    page.context.set_offline(True)
    editor.ask_for(30)
    expect(page.locator("#stage-message")).to_contain_text("The server does not answer")
    page.context.set_offline(False)
    editor.shows(30)


def test_it_asks_for_the_key_and_a_waiting_job_can_be_canceled(page, editor, launch):
    service = launch.serve(workers=0, KEYTRACK_API_KEY="a-key-for-this-test")
    page.goto(service.url)
    for key in ("wrong", "a-key-for-this-test"):
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(page.locator("#key-error")).to_have_text("That is not this server's key." * (key == "wrong"))

    page.click("#sample")
    editor.shows(0)
    page.click("#track")
    expect(page.locator("#job-text")).to_have_text("Waiting for a worker…")
    page.reload()
    page.click("#cancel")
    expect(page.locator("#job-status")).to_have_text("Canceled")
    expect(page.locator("#track")).to_be_enabled()
