"""`coco`: a ZIP of pictures and one file of instances, laid out as CVAT and Datumaro expect."""

from collections.abc import Iterator
from typing import Any

from engine.video import Video
from service.formats.attributes import Timeline, own
from service.formats.dataset import Entry, samples, with_pictures, zipped
from service.formats.selection import EXACT_DECIMALS, Selection
from service.formats.text import json_array, json_opening, json_value


def write(selection: Selection, video: Video) -> Iterator[bytes]:
    return zipped(_entries(selection, video))


def _entries(selection: Selection, video: Video) -> Iterator[Entry]:
    size = {"width": selection.result.video.width, "height": selection.result.video.height}
    images = []
    for sample, picture in with_pictures(selection, video):
        # COCO's ids count from 1.
        images.append({"id": sample.frame + 1, "file_name": f"{sample.name}.jpg", **size})
        yield f"images/default/{sample.name}.jpg", [picture]
    yield "annotations/instances_default.json", _instances(selection, images)


def _instances(selection: Selection, images: list[dict[str, Any]]) -> Iterator[bytes]:
    labels, _ = selection.classes()
    categories = [{"id": n, "name": label, "supercategory": ""} for n, label in enumerate(labels, 1)]
    yield json_opening(
        {"info": {}, "licenses": [], "categories": categories, "images": images}, "annotations"
    )
    yield from json_array(_annotations(selection))
    yield b"}\n"


def _annotations(selection: Selection) -> Iterator[list[dict[str, Any]]]:
    _, classes = selection.classes()
    numbers = selection.numbers(lowest=1)
    timelines = [Timeline(own(item.attributes)) for item in selection.objects]
    count = 0
    for sample in samples(selection):
        batch = []
        for position, box in zip(sample.positions.tolist(), sample.boxes.tolist(), strict=True):
            count += 1
            attributes = timelines[position].at(sample.frame) | {"track_id": numbers[position]}
            batch.append(
                {
                    "id": count,
                    "image_id": sample.frame + 1,
                    "category_id": classes[position] + 1,
                    "bbox": box,
                    "area": round(box[2] * box[3], EXACT_DECIMALS),
                    "iscrowd": 0,
                    "segmentation": [],
                    "attributes": json_value(attributes),
                }
            )
        yield batch
