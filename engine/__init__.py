"""Frames and key frames in, trajectories out. Knows no HTTP, queue or storage."""
