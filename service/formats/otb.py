"""`otb`: one object's box on each line. Line 1 is the video's first frame, and pixels count from 1."""

from collections.abc import Iterator
from itertools import chain

from service.errors import KeytrackError, quote
from service.formats.mot import ORIGIN
from service.formats.selection import EXACT_DECIMALS, Integers, Selection, Track
from service.formats.text import number_rows
from service.result import TrackedObject


def write(selection: Selection) -> Iterator[bytes]:
    if len(selection.objects) > 1:
        ids = quote([item.id for item in selection.objects])
        detail = f"object: an OTB file holds one object. Name one of {ids}."
        raise KeytrackError("object_required", detail)
    (item,) = selection.objects
    # A line has no frame number, so only the lines before it can say where a range starts.
    return chain(
        [b"nan,nan,nan,nan\n" * selection.start], (_lines(item, part) for part in selection.batches())
    )


def _lines(item: TrackedObject, frames: Integers) -> bytes:
    boxes = (Track.of(item, frames).boxes + ORIGIN).round(EXACT_DECIMALS)
    return ("\n".join(number_rows(boxes, missing="nan")) + "\n").encode()
