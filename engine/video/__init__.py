"""Videos as numbered pictures: an index made once, then exact reading in either direction."""

from engine.video.errors import Limits, VideoError
from engine.video.frame import Frame
from engine.video.index import VideoIndex
from engine.video.video import Video, index_video

__all__ = ["Frame", "Limits", "Video", "VideoError", "VideoIndex", "index_video"]
