"""The parts of the OpenAPI document that FastAPI can't infer, since the routes read their own bodies."""

from typing import Any, get_args

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from engine.task import EngineName, PresetName
from service.api.problems import Problem, documented
from service.formats import FORMATS
from service.formats.trajectories import Trajectories
from service.jobs.refine import RefineRequest
from service.request import JobRequest

Document = dict[str, Any]
_FILE = {"type": "string", "format": "binary"}


def _reference(name: str) -> Document:
    return {"$ref": f"#/components/schemas/{name}"}


def _body(content: Document) -> Document:
    return {"requestBody": {"required": True, "content": content}}


def _form(**properties: Document) -> Document:
    return {"schema": {"type": "object", "properties": properties, "additionalProperties": False}}


def files(description: str, *media_types: str) -> dict[int | str, Document]:
    return {200: {"description": description, "content": {name: {"schema": _FILE} for name in media_types}}}


VIDEO_BODY = _body({"multipart/form-data": _form(video=_FILE), "application/octet-stream": {"schema": _FILE}})
JOB_BODY = _body(
    {
        "multipart/form-data": _form(
            video=_FILE,
            box={
                "type": "string",
                "description": "`x,y,width,height` of one object.",
                "examples": ["70,51,107,87"],
            },
            frame={
                "type": "integer",
                "minimum": 0,
                "description": "The frame that `box` is on.",
                "default": 0,
            },
            request={
                "type": "string",
                "description": "In place of `box`: the JSON request.",
                "examples": [""],
            },
            annotations=_FILE
            | {"description": "In place of `box`: key frames from CVAT, Label Studio, CSV or MOT."},
            video_id={"type": "string", "description": "In place of `video`.", "examples": [""]},
            engine={"type": "string", "enum": get_args(EngineName)},
            preset={"type": "string", "enum": get_args(PresetName)},
        ),
        "application/json": {
            "schema": _reference("JobRequest"),
            "example": {
                "video_id": "5f1c0e7a9b3d4c2e8a6f0b1d",
                "objects": [
                    {
                        "id": "car-1",
                        "label": "car",
                        "keyframes": [
                            {"frame": 0, "box": [70, 51, 107, 87]},
                            {"time": 4.0, "box": [120, 48, 90, 75]},
                        ],
                    }
                ],
            },
        },
    }
)
REFINE_BODY = _body(
    {
        "application/json": {
            "schema": _reference("RefineRequest"),
            "example": {"objects": [{"id": "1", "keyframes": [{"frame": 60, "box": [96, 50, 98, 80]}]}]},
        }
    }
)
BODY_PROBLEMS = documented(
    bad_request="The body is malformed or cut short.",
    request_timeout="The upload stalled.",
    request_entity_too_large="The body is past a limit.",
    unsupported_media_type="The body is of another type.",
    insufficient_storage="The disk is full.",
)
EXPORTS = files("The result.", *(item.media_type.partition(";")[0] for item in FORMATS.values()))
EXPORTS[200]["content"]["application/json"] = {
    "schema": {"anyOf": [_reference("Trajectories"), {"type": "array", "title": "Label Studio tasks"}]}
}
COMMON_PROBLEMS = documented(
    unauthorized="The API key is missing or wrong.",
    forbidden="The request comes from another site.",
    unprocessable_entity="The request doesn't fit the schema or the video.",
    service_unavailable="Redis or storage can't be reached.",
)


def complete(app: FastAPI) -> None:
    """Have the app's document define the schemas that are referred to here, and the API key."""
    generate = app.openapi

    def openapi() -> Document:
        document = generate()
        components = document["components"]
        if "securitySchemes" not in components:
            models = (JobRequest, RefineRequest, Trajectories, Problem)
            _, schemas = models_json_schema(
                [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
            )
            components["schemas"] = schemas["$defs"] | components["schemas"]
            components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
            document["security"] = [{"key": []}, {}]
        return document

    app.openapi = openapi  # type: ignore[method-assign]
