"""What benchmarks print and save. Tables are Markdown, ready for the docs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import orjson
from rich.console import Console
from rich.progress import track

from benchmarks import machine

Item = TypeVar("Item")
Row = Mapping[str, str]


def number(value: float, style: str, unit: str = "") -> str:
    """A cell. NaN stands for what was not measured, and leaves it empty."""
    return "" if math.isnan(value) else f"{value:{style}}{unit}"


def print_table(title: str, rows: Sequence[Row]) -> None:
    """Columns come in the order in which they first appear, and empty ones are left out."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [[name, *(row.get(name, "") for row in rows)] for name in names]
    columns = [cells for cells in columns if any(cells[1:])]
    if not columns:
        return
    for cells in columns:
        width = max(map(len, cells))
        cells[:] = [cell.ljust(width) for cell in [cells[0], "-" * width, *cells[1:]]]
    lines = ("| " + " | ".join(line) + " |" for line in zip(*columns, strict=True))
    print(title, "", *lines, "", sep="\n", flush=True)


def save_json(path: Path, figures: Mapping[str, object]) -> None:
    """Writes the figures with the machine's name. NaN becomes null."""
    path.parent.mkdir(parents=True, exist_ok=True)
    document = {"machine": machine.describe(), **figures}
    path.write_bytes(orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY))
    print(f"Measured on {document['machine']}. Saved {path}.")


def with_progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """A bar on standard error, if that is a terminal. It redraws between items only, to disturb no timing."""
    console = Console(stderr=True)
    hidden = not console.is_terminal
    return track(items, label, total, auto_refresh=False, console=console, transient=True, disable=hidden)
