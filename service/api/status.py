"""Routes for the operator's probes."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from service.api import openapi
from service.api.context import Shared
from service.api.problems import documented
from service.errors import KeytrackError

router = APIRouter(tags=["Operations"])


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@router.get("/readyz", responses=documented(service_unavailable="One of them doesn't."))
def readiness(context: Shared) -> dict[str, str | int]:
    """Redis, storage and at least one worker answer."""
    context.backend.identity()
    workers = context.backend.queue.live_workers()
    if not workers:
        raise KeytrackError("no_worker", "No worker is ready yet. Jobs are accepted, and wait for one.", 503)
    return {"status": "ready", "workers": workers}


@router.get("/metrics", response_class=Response, responses=openapi.files("Prometheus text.", "text/plain"))
def metrics(context: Shared) -> Response:
    """Queue depth, waiting and running times, speed and failures, for the whole service."""
    return Response(generate_latest(context.backend.metrics), media_type=CONTENT_TYPE_LATEST)
