"""Rows of cells and the numbers in them, as spreadsheets save them and people type them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from service.errors import quote
from service.formats.drafts import mistake

Row = tuple[int, list[str]]
"""The number of the line where it ends, and its cells."""

DELIMITERS = ("\t", ";", ",", "|", " ")
_TOP_ROWS = 100
_TOP_CHARACTERS = 100_000

_PLAIN = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]+)?")
_PLAIN_WITH_ONE_READING = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{1,2})?")
_TWO_READINGS = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_NUMBER = {
    ".": re.compile(
        r"[+-]?([0-9]*|[1-9][0-9]{0,2}([, '\u2019\xa0\u202f][0-9]{3})+)(\.[0-9]*)?([eE][+-]?[0-9]+)?"
    ),
    ",": re.compile(
        r"[+-]?([0-9]*|[1-9][0-9]{0,2}([. '\u2019\xa0\u202f][0-9]{3})+)(,[0-9]*)?([eE][+-]?[0-9]+)?"
    ),
}
"""By decimal mark. Thousands may be set apart by the other mark, a space or an apostrophe."""


class Table:
    """A text read with one delimiter."""

    def __init__(self, text: str, delimiter: str) -> None:
        self._text = text
        self._delimiter = delimiter
        self._is_plain = (_PLAIN if delimiter == "," else _PLAIN_WITH_ONE_READING).fullmatch
        self.number_columns: list[int] = []
        """The cells of a row that can show which decimal mark the file uses."""

    def rows(self, strict: bool = True) -> Iterator[Row]:
        """The rows that aren't blank, without the space around their cells."""
        reader = csv.reader(
            io.StringIO(self._text, newline=""),
            delimiter=self._delimiter,
            skipinitialspace=True,
            strict=strict,
        )
        try:
            for row in reader:
                cells = list(map(str.strip, row))
                if any(cells):
                    yield reader.line_num, cells
        except csv.Error as error:
            raise mistake(f"line {reader.line_num}", f"{error}. Is a quotation mark left open?") from None

    def top(self) -> list[Row]:
        """The rows among which the table must begin, after any title."""
        return list(
            islice(Table(self._text[:_TOP_CHARACTERS], self._delimiter).rows(strict=False), _TOP_ROWS)
        )

    def number(self, place: str, name: str, cell: str) -> float:
        """The cell's value. One such as 1,234 is read as the file's other numbers show, or else refused."""
        if self._is_plain(cell):
            return float(cell)
        cell = cell.replace("\u2212", "-")
        if two_readings := _TWO_READINGS.fullmatch(cell):
            readings = [_read(cell, self._decimal_mark(place, name, cell, two_readings[1]))]
        else:
            readings = [_read(cell, "."), _read(cell, ",")] if "," in cell else [_read(cell, ".")]
        for value in readings:
            if value is not None:
                return value
        raise mistake(place, f"{name} must be a number, but is {quote(cell) if cell else 'empty'}.")

    def numbers(self, place: str, names: Iterable[str], cells: list[str]) -> list[float]:
        """Like `number` for each cell, and quicker."""
        if all(map(self._is_plain, cells)):
            return list(map(float, cells))
        return [self.number(place, *named) for named in zip(names, cells, strict=True)]

    def whole_number(self, place: str, name: str, cell: str, lowest: int) -> int:
        value = self.number(place, name, cell)
        if not value.is_integer() or value < lowest:
            raise mistake(place, f"{name} must be a whole number from {lowest}, but is {quote(cell)}.")
        return int(value)

    def _decimal_mark(self, place: str, name: str, cell: str, mark: str) -> str:
        if mark == "." and self._delimiter == ",":
            return "."
        if len(self._marks_shown) == 1:
            return next(iter(self._marks_shown))
        if mark == "." and self._delimiter != ";" and not self._marks_shown:
            return "."
        either = f"{cell.replace(mark, '')} or {cell.replace(mark, '.')}0"
        raise mistake(place, f"{name} is {quote(cell)}, which may mean {either}. Write it as one of those.")

    @cached_property
    def _marks_shown(self) -> set[str]:
        """The decimal marks of the numbers that can be read in only one way."""
        marks: set[str] = set()
        for _, cells in self.rows():
            for cell in (cells[column] for column in self.number_columns if column < len(cells)):
                if "," in cell or ("." in cell and "." not in marks):
                    readings = [mark for mark in ".," if _read(cell, mark) is not None]
                    marks.update(readings if len(readings) == 1 else ())
        return marks


def is_comment(cells: list[str]) -> bool:
    """A row of data may begin with # too, in an id, but then it goes on with numbers."""
    return cells[0].startswith("#") and not any(map(is_number, cells[1:]))


def is_number(cell: str) -> bool:
    return _read(cell, ".") is not None or _read(cell, ",") is not None


def _read(cell: str, decimal_mark: str) -> float | None:
    """The finite number that the cell spells with this decimal mark, if it does."""
    match = _NUMBER[decimal_mark].fullmatch(cell)
    if match is None:
        return None
    if match[2]:
        cell = re.sub(rf"[^0-9eE+\-{decimal_mark}]", "", cell)
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None
