"""Videos in storage: `videos/<id>/` holds the file as it was sent, its index and its record."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from engine.video import MEMORY_BYTES, Video, VideoIndex
from service.errors import KeytrackError, quote
from service.storage import Storage
from service.storage.record import Record, is_id, new_id, now
from service.storage.scratch import Scratch


class VideoRecord(Record):
    """Written last and deleted first, so a video exists exactly as long as its record."""

    id: str
    name: str | None
    """The client's file name. It is only ever shown."""
    width: int
    height: int
    frames: int
    fps: float
    duration: float
    pixel_aspect: float
    warnings: list[str]
    created_at: datetime


def video_deleted(video_id: str) -> KeytrackError:
    return KeytrackError("video_deleted", f"This needs the video {video_id}, which has been deleted.", 410)


class VideoStore:
    def __init__(self, storage: Storage, scratch: Scratch) -> None:
        self._storage = storage
        self._scratch = scratch

    def create(self, path: Path, name: str | None, index: VideoIndex) -> VideoRecord:
        """Store a file from the scratch area, or nothing at all."""
        video = VideoRecord(
            id=new_id(),
            name=name,
            width=index.width,
            height=index.height,
            frames=index.frames,
            fps=index.fps,
            duration=index.duration,
            pixel_aspect=index.pixel_aspect,
            warnings=index.warnings,
            created_at=now(),
        )
        try:
            self._storage.move_in(f"videos/{video.id}/data", path)
            self._storage.create(f"videos/{video.id}/index.npz", index.to_bytes())
            video.create(self._storage, f"videos/{video.id}/video.json")
        except OSError:
            self.delete(video.id)
            raise
        return video

    def find(self, video_id: str) -> VideoRecord | None:
        return VideoRecord.load(self._storage, f"videos/{video_id}/video.json") if is_id(video_id) else None

    def get(self, video_id: str) -> VideoRecord:
        if video := self.find(video_id):
            return video
        raise KeytrackError("video_not_found", f"There is no video with the id {quote(video_id)}.", 404)

    def of_job(self, video_id: str) -> VideoRecord:
        """A video that is known to have existed."""
        if video := self.find(video_id):
            return video
        raise video_deleted(video_id)

    def index(self, video_id: str) -> VideoIndex:
        if content := self._storage.read(f"videos/{video_id}/index.npz"):
            return VideoIndex.from_bytes(content)
        raise video_deleted(video_id)

    @contextmanager
    def open(self, video_id: str, memory: int = MEMORY_BYTES) -> Iterator[Video]:
        """The video stays readable until it is closed, even if it is deleted meanwhile."""
        index = self.index(video_id)
        with self._scratch.folder() as folder:
            try:
                (folder / "video").hardlink_to(self._storage.local_path(f"videos/{video_id}/data"))
            except FileNotFoundError:
                raise video_deleted(video_id) from None
            with Video(folder / "video", index, folder, memory) as video:
                yield video

    def delete(self, video_id: str) -> None:
        self._storage.delete(f"videos/{video_id}/video.json")
        self._storage.delete_folder(f"videos/{video_id}")
