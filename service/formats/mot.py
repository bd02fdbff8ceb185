"""`mot`: MOTChallenge rows. Frames and pixels count from 1, and a frame without a box has no row."""

from collections.abc import Iterator

import numpy as np

from engine.video import VideoIndex
from service.formats.cells import Row, Table, is_comment, is_number
from service.formats.drafts import Drafts, mistake
from service.formats.selection import EXACT_DECIMALS, Selection
from service.formats.text import number_rows
from service.request import JobRequest

ORIGIN = np.array([1, 1, 0, 0])
"""What a box gains where the top-left pixel is (1, 1)."""
_COLUMN_COUNTS = range(7, 11)
_GROUND_TRUTH_COLUMNS = 9
_TITLE_NUMBERS = 2
"""A row with more numbers is data, and never passed over as a title."""
_BOX = ("left", "top", "width", "height")


def write(selection: Selection) -> Iterator[bytes]:
    numbers = np.array(selection.numbers(lowest=1))
    for positions, points in selection.by_frame():
        boxes = (points.boxes + ORIGIN).round(EXACT_DECIMALS)
        rows = np.column_stack([points.frames + 1, numbers[positions], boxes, points.confidence])
        yield "".join(f"{row},-1,-1,-1\n" for row in number_rows(rows)).encode()


def is_header(cells: list[str]) -> bool:
    """MOT has no header, but people add the one in MOTChallenge's instructions."""
    return any("bb_left" in cell.lower() for cell in cells)


def first_line(rows: list[Row]) -> int | None:
    """Where MOT's rows begin under any title, or None if these are no such rows."""
    counts = [sum(map(is_number, cells)) for _, cells in rows]
    if not any(count in _COLUMN_COUNTS for count in counts):
        return None
    first = next(n for n, count in enumerate(counts) if count > _TITLE_NUMBERS)
    line, above = rows[max(first - 1, 0)]
    # Under a header that we don't know, the columns may be in any order and frames may count from 0.
    if first and sum(map(bool, above)) == counts[first] and not is_header(above):
        raise mistake(f"line {line}", "the header needs frame, x, y, width and height. MOT has no header.")
    return rows[first][0]


def read(table: Table, first_line: int, index: VideoIndex) -> JobRequest:
    """Every row from `first_line` on is a key frame, but for those that ground truth says to ignore."""
    drafts = Drafts(index)
    table.number_columns = list(range(max(_COLUMN_COUNTS)))
    for line, cells in table.rows():
        if line < first_line or is_comment(cells):
            continue
        place = f"line {line}"
        while not cells[-1]:
            cells.pop()
        if len(cells) not in _COLUMN_COUNTS:
            raise mistake(place, f"a MOT row has 7 to 10 numbers, but this one has {len(cells)}.")
        frame = table.whole_number(place, "a MOT frame", cells[0], lowest=1)
        number = table.whole_number(place, "a MOT track id", cells[1], lowest=0)
        x, y, width, height = table.numbers(place, _BOX, cells[2:6])
        if len(cells) == _GROUND_TRUTH_COLUMNS and table.number(place, "the flag", cells[6]) == 0:
            continue
        box = (round(x - 1, EXACT_DECIMALS), round(y - 1, EXACT_DECIMALS), width, height)
        drafts.add(place, drafts.object(place, str(number)), frame - 1, box)
    return drafts.request("In ground truth, a row whose seventh number is 0 is to be ignored.")
