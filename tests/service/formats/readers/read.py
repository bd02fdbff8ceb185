"""Reads a folder of our exports with other projects' code, and leaves what they saw in seen.json.

It runs in an environment of its own, because these packages pin NumPy and OpenCV.
"""

import json
import sys
from pathlib import Path

import datumaro
import motmetrics
import numpy as np
import pandas as pd
from label_studio_sdk._extensions.label_studio_tools.postprocessing.video import extract_key_frames
from label_studio_sdk.label_interface import LabelInterface
from pycocotools.coco import COCO


def dataset(path, format):
    items = datumaro.Dataset.import_from(str(path), format)
    labels = items.categories()[datumaro.AnnotationType.label]
    return [
        {
            "item": item.id,
            "label": labels[box.label].name,
            "box": [float(value) for value in box.get_bbox()],
            "attributes": box.attributes,
            "brightness": float(item.media.data.mean()) if item.media.has_data else None,
        }
        for item in items
        for box in item.annotations
    ]


def label_studio(path, config):
    (task,) = json.loads(path.read_bytes())
    (prediction,) = task["predictions"]
    errors = LabelInterface(config).validate_prediction(prediction, return_errors=True)
    return {"errors": errors, "regions": extract_key_frames(prediction["result"])}


def main(folder):
    mot = motmetrics.io.loadtxt(str(folder / "mot.txt"), fmt="mot15-2D").reset_index()
    seen = {
        "cvat": dataset(folder / "cvat.xml", "cvat"),
        "coco": dataset(folder / "coco", "coco_instances"),
        "coco-images": len(COCO(folder / "coco/annotations/instances_default.json").getImgIds()),
        "yolo": dataset(folder / "yolo", "yolo"),
        "label-studio": label_studio(folder / "label-studio.json", (folder / "config.xml").read_text()),
        "mot": mot[["FrameId", "Id", "X", "Y", "Width", "Height"]].to_numpy().tolist(),
        "otb": np.loadtxt(folder / "otb.txt", delimiter=",").tolist(),
        "csv": pd.read_csv(folder / "csv.csv").to_dict("list"),
    }
    (folder / "seen.json").write_text(json.dumps(seen))


main(Path(sys.argv[1]))
