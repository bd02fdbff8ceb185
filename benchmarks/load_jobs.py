"""The jobs that the load and scaling benchmarks submit, and a way behind the API."""

from benchmarks.served import Client, Document, Service
from service.backend import Backend
from service.cli.private_redis import socket_path
from service.sample import sample_box
from service.settings import Settings


def upload_sample(client: Client) -> str:
    return str(client.post("/v1/videos", content=client.get("/v1/sample").content).json()["id"])


def sample_request(video_id: str, start: int, frames: int, objects: int = 1) -> Document:
    target = {"keyframes": [{"frame": start, "box": sample_box(start)}]}
    return {"video_id": video_id, "start": start, "end": start + frames - 1, "objects": [target] * objects}


def backend_of(service: Service) -> Backend:
    return Backend(Settings(data=service.data, redis=f"unix://{socket_path(service.data)}", storage=None))
