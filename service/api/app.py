"""The application: the guard in front, the routes behind it, and problems for errors."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from service.api import jobs, openapi, page, results, status, videos
from service.api.context import Context
from service.api.guard import Guard
from service.api.problems import reply_with_problems
from service.backend import Backend

_DESCRIPTION = """
Follows objects through video. Submit a video with a box or a few key frames, wait for the job, and fetch one
point a frame for each object.

Frames count from 0. A box is `[x, y, width, height]` in pixels from the top-left corner.
"""


def create_app(backend: Backend) -> FastAPI:
    context = Context(backend)
    app = FastAPIOffline(
        title="Keytrack",
        version=version("keytrack"),
        description=_DESCRIPTION,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        responses=openapi.COMMON_PROBLEMS,
        lifespan=context.lifespan,
    )
    app.state.context = context
    app.add_middleware(Guard, settings=backend.settings)
    reply_with_problems(app)
    for routes in (jobs, results, videos, status, page):
        app.include_router(routes.router)
    app.mount("/static", page.PageFiles(directory=page.STATIC))
    openapi.complete(app)
    return app
