"""Text for many rows at once. Formatting numbers one by one in Python would be most of an export's time."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import orjson
from pydantic_core import to_json

from service.formats.selection import Floats


def number_rows(rows: Floats, missing: str = "") -> list[str]:
    """Each row of a 2-D array as numbers between commas, in their shortest form, with `missing` for NaN."""
    if not len(rows):
        return []
    # Adding zero turns -0.0 into 0.0.
    text = orjson.dumps(np.ascontiguousarray(rows + 0.0), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text[1:-1].replace(".0,", ",").replace(".0]", "]").replace("null", missing)[1:-1].split("],[")


def json_array(batches: Iterable[list[Any]]) -> Iterator[bytes]:
    """One JSON array of the items of all the batches."""
    separator = b"["
    for batch in batches:
        if batch:
            yield separator + orjson.dumps(batch)[1:-1]
            separator = b","
    yield b"[]" if separator == b"[" else b"]"


def json_opening(members: dict[str, Any], next_name: str) -> bytes:
    """A JSON object up to where the value of one more member, `next_name`, is to follow."""
    return to_json({**members, next_name: None}).removesuffix(b"null}")


def json_value(value: Any) -> orjson.Fragment:
    """Users' attributes for `json_array`. They may hold integers of any size, which orjson refuses."""
    return orjson.Fragment(to_json(value))
