"""What `keytrack track` was told, and the request and format that it amounts to."""

from dataclasses import dataclass
from pathlib import Path

from engine.video import VideoIndex
from service.errors import KeytrackError, quote
from service.formats import FORMATS, MAX_ANNOTATION_BYTES, ExportOptions, FormatName, read_annotations
from service.request import JobRequest, Plan, parse_box

_VIDEO_SUFFIXES = {".mp4", ".mov", ".mkv", ".webm", ".avi", ".gif"}


def bad_usage(detail: str) -> KeytrackError:
    return KeytrackError("invalid_request", detail)


@dataclass(frozen=True)
class Order:
    """Options that contradict each other raise `KeytrackError`."""

    video: Path
    boxes: list[str]
    labels: list[str]
    frame: int | None
    keyframes: Path | None
    settings: dict[str, int | str]
    """Fields of the request. They outrank those in the file of key frames."""
    server: str | None
    output: Path | None
    format: FormatName | None
    export: ExportOptions
    preview: Path | None

    def __post_init__(self) -> None:
        if bool(self.boxes) == bool(self.keyframes):
            raise bad_usage("Give either --box X,Y,W,H or --keyframes FILE.")
        if self.keyframes and (self.labels or self.frame is not None):
            raise bad_usage("--frame and --label go with --box. A file of key frames has its own.")
        if len(self.labels) not in (0, 1, len(self.boxes)):
            raise bad_usage(f"Give one --label, or one for each --box, but not {len(self.labels)}.")

    def request(self, index: VideoIndex) -> JobRequest:
        if self.keyframes:
            with self.keyframes.open("rb") as file:
                request = read_annotations(file.read(MAX_ANNOTATION_BYTES + 1), index)
            return JobRequest.parse(request.model_dump() | self.settings | {"video_id": None})
        frame = self.settings.get("start", 0) if self.frame is None else self.frame
        labels = self.labels or [""]
        objects = [
            {
                "label": labels[position % len(labels)] or None,
                "keyframes": [{"frame": frame, "box": parse_box(text)}],
            }
            for position, text in enumerate(self.boxes)
        ]
        return JobRequest.parse(self.settings | {"objects": objects})

    def chosen_format(self) -> FormatName:
        """The format that was named, or else the one that the output's suffix stands for."""
        suffix = self.output.suffix.lower() if self.output else ""
        if suffix in _VIDEO_SUFFIXES:
            raise bad_usage(
                f"--output takes the trajectories. For a {suffix} video with boxes, use --preview."
            )
        fitting = [name for name, format in FORMATS.items() if format.suffix == suffix]
        if self.format or not fitting or "json" in fitting:
            return self.format or "json"
        if len(fitting) > 1:
            raise bad_usage(f"A {suffix} file can be {' or '.join(fitting)}. Name one with --format.")
        return fitting[0]

    def check_export(self, plan: Plan) -> None:
        """Refuse now what the export would refuse only once all the tracking is done."""
        ids = [item.id for item in plan.objects]
        if self.export.object not in (None, *ids):
            raise bad_usage(f"--object: there is no object {quote(self.export.object)}, only {quote(ids)}.")
        if self.format == "otb" and self.export.object is None and len(ids) > 1:
            raise bad_usage(f"An OTB file holds one object. Name one of {quote(ids)} with --object.")
