"""The web page in Chromium, timed until its canvas or its button shows the outcome."""

import shutil
from functools import partial

from playwright.sync_api import Page, sync_playwright

from benchmarks.served import PATIENCE_SECONDS
from benchmarks.timings import floors
from benchmarks.timings.bench import Bench, Findings, Timing
from benchmarks.timings.floors import Floor, seconds_for
from benchmarks.timings.formats import long_job
from benchmarks.timings.inputs import HD, MINUTE

_STEPS = 30


def page(bench: Bench) -> Findings:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(base_url=bench.service.url, viewport={"width": 1600, "height": 1000})
        tab.set_default_timeout(1000 * PATIENCE_SECONDS / 10)
        for visit in (_upload_and_step, _track, _open_long_job):
            yield from visit(bench, tab)


def _upload_and_step(bench: Bench, tab: Page) -> Findings:
    blank = Floor("opening /healthz", seconds_for(partial(tab.goto, "/healthz"), 3))

    def open_home() -> None:
        tab.goto("/")
        _until(tab, "#home:not([hidden])")

    yield Timing("Opening the page", "page", seconds_for(open_home), blank)

    footage = bench.footage(HD, MINUTE)

    def upload() -> None:
        tab.set_input_files("#file", footage.path)
        _until_frame(tab, 0)

    yield Timing(f"Upload to first picture, {footage}", "page", seconds_for(upload), floors.copying(footage))

    def step() -> None:
        for frame in range(1, _STEPS + 1):
            tab.keyboard.press("ArrowRight")
            _until_frame(tab, frame)

    yield Timing(
        f"{_STEPS} steps forward, {footage}",
        "page",
        seconds_for(step),
        floors.pictures(footage, range(_STEPS)),
    )

    def jump() -> None:
        tab.keyboard.press("End")
        _until_frame(tab, footage.frames - 1)

    yield Timing(
        f"A jump to the end, {footage}",
        "page",
        seconds_for(jump),
        floors.pictures(footage, [footage.frames - 1]),
    )


def _track(bench: Bench, tab: Page) -> Findings:
    footage = bench.footage(HD)
    box = ",".join(map(str, footage.truth(0)[0]))
    tab.goto("/healthz")
    tab.goto(f"/#video={bench.video_id(footage)}&box={box}")
    _until_frame(tab, 0)

    def track() -> None:
        tab.click("#track")
        _until_result(tab)

    yield Timing(f"Track to result, {footage}", "page", seconds_for(track), bench.decoding(footage))


def _open_long_job(bench: Bench, tab: Page) -> Findings:
    footage, job_id = long_job(bench)
    floor = Floor("fetching it over HTTP", seconds_for(partial(bench.client.trajectories, job_id)))
    tab.goto("/healthz")

    def open_job() -> None:
        tab.goto(f"/#job={job_id}")
        _until_result(tab)
        _until_frame(tab, 0)

    yield Timing(f"Opening a job of {footage.frames:,} points", "page", seconds_for(open_job), floor)


def _until_frame(tab: Page, frame: int) -> None:
    _until(tab, f'#picture[data-frame="{frame}"]')


def _until_result(tab: Page) -> None:
    _until(tab, "#downloads:not([hidden])")


def _until(tab: Page, selector: str) -> None:
    """Looks at every screen refresh. Playwright's own locators look ever more rarely, which adds time."""
    tab.wait_for_function("selector => document.querySelector(selector) !== null", arg=selector)
