"""Telling the formats of key frames apart by their content: a file's name is often lost or wrong."""

import codecs
import io
import re
import zipfile
import zlib
from pathlib import PurePosixPath

import orjson

from engine.video import VideoIndex
from service.errors import KeytrackError, quote
from service.formats import MAX_ANNOTATION_BYTES, cvat, label_studio, mot, spreadsheet, trajectories
from service.formats.cells import DELIMITERS, Table
from service.formats.drafts import mistake, unreadable
from service.request import JobRequest

_ACCEPTED = "Expected Keytrack's JSON, CSV with a header, CVAT's XML or ZIP, Label Studio's JSON, or MOT."
_WORKBOOK = "the file is a workbook. Save the sheet as CSV UTF-8."
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_JSON = re.compile(r'\A\s*(\{|\[\s*[][{])|^[ \t]*(\[\s*)?\{\s*"', re.MULTILINE)
"""Also under a comment or a code fence, so that the message is about JSON. A title such as [clip] is none."""
_JSON_WITHIN = 1_000
_HEADER_NAMES = 2
"""A row with this many known names is meant as a header, even if it lacks some."""


def read(data: bytes, index: VideoIndex) -> JobRequest:
    _check_size(len(data), "the file is")
    if data.startswith(b"PK"):
        data = _unpack(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise unreadable(_WORKBOOK)
    opening = data.removeprefix(codecs.BOM_UTF8).lstrip()
    if opening.startswith(b"<"):
        return cvat.read(opening if opening.startswith(b"<?xml") else data, index)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise mistake(
            f"line {line}", "the file isn't UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8)."
        ) from None
    if not opening:
        raise unreadable(f"the file is empty. {_ACCEPTED}")
    if "\0" in text:
        raise unreadable(f"the file isn't UTF-8 text: it has zero bytes. Save it as UTF-8. {_ACCEPTED}")
    return _read_json(text, index) if _JSON.search(text, 0, _JSON_WITHIN) else _read_table(text, index)


def _check_size(size: int, subject: str) -> None:
    if size > MAX_ANNOTATION_BYTES:
        limit = f"{MAX_ANNOTATION_BYTES // 2**20} MiB"
        detail = f"annotations: {subject} over the limit of {limit}. Export fewer objects, without images."
        raise KeytrackError("annotations_too_large", detail, status=413)


def _unpack(data: bytes) -> bytes:
    """The annotations in a ZIP, as CVAT and Label Studio export them or as a user zips one file."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entry = _choose_entry(archive.infolist())
            _check_size(entry.file_size, f"{quote(entry.filename)} unpacks to")
            # Only these two methods stop unpacking at a given size, whatever size the ZIP declares.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
                raise unreadable("the ZIP is encrypted or packed in a rare way. Post the file that is in it.")
            with archive.open(entry) as file:
                return file.read(entry.file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError):
        raise unreadable("the ZIP is damaged or cut short. Export it again.") from None


def _choose_entry(entries: list[zipfile.ZipInfo]) -> zipfile.ZipInfo:
    if any(entry.filename in _WORKBOOK_PARTS for entry in entries):
        raise unreadable(_WORKBOOK)
    named = ((PurePosixPath(entry.filename).name.lower(), entry) for entry in entries if not entry.is_dir())
    # macOS adds hidden files to a ZIP.
    files = [(name, entry) for name, entry in named if not name.startswith(".")]
    chosen = [entry for name, entry in files if name == "annotations.xml" or len(files) == 1]
    if len(chosen) != 1:
        names = quote([entry.filename for _, entry in files])
        raise unreadable(f"a ZIP must hold one annotations.xml or just one file, but has {names}.")
    return chosen[0]


def _read_json(text: str, index: VideoIndex) -> JobRequest:
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise mistake(f"line {error.lineno}", f"bad JSON at column {error.colno}: {error.msg}.") from None
    if isinstance(document, dict) and "images" in document:
        raise unreadable(f"COCO files can't be read, as they don't say which frame is which. {_ACCEPTED}")
    if label_studio.is_export(document):
        return label_studio.read(document, index)
    if not isinstance(document, dict):
        raise unreadable(f"the JSON has no tasks. From Label Studio, export JSON, not JSON-MIN. {_ACCEPTED}")
    objects = document.get("objects")
    if isinstance(objects, list) and any(isinstance(item, dict) and "points" in item for item in objects):
        return trajectories.read(document, index)
    return JobRequest.parse(text.encode())  # Only that reading notices a field that is there twice.


def _read_table(text: str, index: VideoIndex) -> JobRequest:
    """A header that names our columns makes it CSV. Rows of numbers without one are MOT."""
    tops = [(table, table.top()) for table in (Table(text, delimiter) for delimiter in DELIMITERS)]
    headers = [(table, spreadsheet.Header.of(*row)) for table, top in tops for row in top]
    if not headers:
        raise unreadable(f"the file has no rows. {_ACCEPTED}")
    table, header = max(headers, key=lambda pair: (pair[1].box is not None, len(pair[1].columns)))
    if len(header.columns) >= _HEADER_NAMES and not mot.is_header(header.cells):
        return spreadsheet.read(table, header, index)
    for table, top in tops:
        if (first_line := mot.first_line(top)) is not None:
            return mot.read(table, first_line, index)
    line, cells = tops[0][1][0] if tops[0][1] else (header.line, header.cells)
    fix = "A CSV file needs a header such as frame,x,y,width,height, and a MOT row has 7 to 10 numbers."
    raise mistake(f"line {line}", f"{quote(' '.join(cells))} begins no format that can be read. {fix}")
