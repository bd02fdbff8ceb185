"""The one exception that users see: problem+json over HTTP, one line on the command line."""

import errno
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

_MISTAKES_SHOWN = 5
_quoter = reprlib.Repr()
_quoter.maxstring = _quoter.maxother = 80
_quoter.maxlevel = 2


class KeytrackError(Exception):
    """A failure with a stable `code`, and a `detail` that says what was wrong and what would be accepted."""

    def __init__(self, code: str, detail: str, status: int = 422) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.status = status


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def quote(value: object) -> str:
    """A user's value as it appears in a message: on one line, and shortened if it is long."""
    return _quoter.repr(value)


def invalid_request(mistakes: Iterable[Mapping[str, Any]]) -> KeytrackError:
    """Put the `errors()` of a pydantic `ValidationError` into words that name each field and its value."""
    sentences = [_describe(mistake) for mistake in mistakes]
    if len(sentences) > _MISTAKES_SHOWN:
        sentences[_MISTAKES_SHOWN:] = [f"There are {len(sentences) - _MISTAKES_SHOWN} more mistakes."]
    return KeytrackError("invalid_request", " ".join(sentences))


def _describe(mistake: Mapping[str, Any]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in mistake["loc"])
    field = "".join(steps).removeprefix(".") or "request"
    message = mistake["msg"].removeprefix("Value error, ")
    match mistake["type"]:
        case "missing":
            return f"{field} is required."
        case "extra_forbidden":
            return f"{field} is not a known field."
        case "model_type":
            return f"{field}: expected a JSON object, but got {quote(mistake['input'])}."
        case _:
            return f"{field}: {message}, but got {quote(mistake['input'])}."
