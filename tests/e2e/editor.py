"""The web page as a person uses it, in headless Chromium."""

from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import cv2
import numpy as np
from playwright.sync_api import expect

from tests.e2e.harness import eventually

STAGE_COLOUR = (16, 11, 9)
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Editor:
    def __init__(self, page):
        self.page = page

    def address(self):
        return dict(parse_qsl(urlsplit(self.page.url).fragment))

    def upload(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name="Choose a video").click()
        chooser.value.set_files(path)

    def shows(self, frame):
        expect(self.page.locator("#picture")).to_have_attribute("data-frame", str(frame))

    def ask_for(self, frame):
        self.page.fill("#frame", str(frame))
        self.page.keyboard.press("Enter")

    def go_to(self, frame):
        self.ask_for(frame)
        self.shows(frame)

    def look(self, selector="#picture"):
        """An element as it is on the screen: BGR, in device pixels."""
        return cv2.imdecode(
            np.frombuffer(self.page.locator(selector).screenshot(), np.uint8), cv2.IMREAD_COLOR
        )

    def measure(self, width, height):
        """Find the picture on the screen from its pixels, not from the page's arithmetic."""
        stage, seen = self.page.locator("#picture").bounding_box(), self.look()
        inner = seen[4:-4, 4:-4]  # A screenshot's edge may catch a neighbour.
        x, y, w, h = cv2.boundingRect((inner != STAGE_COLOUR).any(axis=2).astype(np.uint8))
        density = self.page.evaluate("devicePixelRatio")
        self.origin = np.array([stage["x"], stage["y"]]) + (np.array([x, y]) + 4) / density
        self.scale = np.array([w / width, h / height]) / density
        return inner[y : y + h, x : x + w]

    def drag(self, start, end):
        """Between two points in the video's pixels. It needs `measure` first."""
        self.page.mouse.move(*(self.origin + self.scale * start))
        self.page.mouse.down()
        self.page.mouse.move(*(self.origin + self.scale * end), steps=2)
        self.page.mouse.up()

    def draw(self, box):
        self.page.keyboard.down("Shift")
        self.drag(box[:2], np.add(box[:2], box[2:]))
        self.page.keyboard.up("Shift")

    def box(self):
        """The numbers beside the picture."""
        return [float(field.input_value()) for field in self.page.locator("#box-fields input").all()]

    def result(self, after=None):
        """Wait until a job other than `after` has its result on the screen. Returns {"id": ...}."""

        def look():
            ready = self.page.get_by_role("button", name="Up to date").is_visible()
            job = {"id": self.address().get("job")}
            return ready and job != after and job

        return eventually(look)

    def download(self, format):
        self.page.select_option("#format", format)
        with self.page.expect_download() as download:
            self.page.click("#download")
        return download.value.suggested_filename, Path(download.value.path()).read_bytes()
