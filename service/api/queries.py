"""Query parameters. A name that a route doesn't know is an error, like an unknown field."""

from pydantic import Field

from service.api.frames import ImageFormat
from service.formats import DEFAULT_TOLERANCE, MAX_RATE, FormatName
from service.jobs.catalog import CURSOR_PATTERN
from service.jobs.records import Status
from service.request import FrameNumber, StrictModel


class PageQuery(StrictModel):
    limit: int = Field(default=50, ge=1, le=1000)
    cursor: str | None = Field(default=None, pattern=CURSOR_PATTERN, description="The last page's `next`.")


class JobsQuery(PageQuery):
    status: Status | None = None
    video_id: str | None = None


class WaitQuery(StrictModel):
    wait: float = Field(
        default=0, ge=0, le=60, description="Hold the reply for so many seconds, or until the job ends."
    )


class ExportQuery(StrictModel):
    format: FormatName = "json"
    object: str | None = Field(default=None, description="Only the object with this id.")
    start: FrameNumber | None = None
    end: FrameNumber | None = Field(default=None, description="The last frame, inclusive.")
    tolerance: float = Field(
        default=DEFAULT_TOLERANCE,
        ge=0,
        description="For `cvat` and `label-studio`: the pixels that thinning may cost.",
    )
    rate: float | None = Field(
        default=None, ge=1, le=MAX_RATE, description="For `label-studio`: the project's frame rate."
    )


class FrameQuery(StrictModel):
    format: ImageFormat = Field(default="jpeg", description="`png` is lossless, and slower.")
    width: int | None = Field(default=None, ge=1, description="Scale a wider picture down to this width.")
