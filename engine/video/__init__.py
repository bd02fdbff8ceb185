"""Videos as numbered pictures: an index made once, then exact reading in either direction."""

from engine.video.errors import Limits, VideoError
from engine.video.frame import Frame
from engine.video.index import VideoIndex
from engine.video.video import MEMORY_BYTES, Video, index_video

__all__ = ["MEMORY_BYTES", "Frame", "Limits", "Video", "VideoError", "VideoIndex", "index_video"]
