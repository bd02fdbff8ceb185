"""The JSON records that storage holds. Each is written once and never changed."""

import re
import secrets
from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import BaseModel

from service.storage import Storage


class Record(BaseModel):
    format: Literal[1] = 1
    """Every later release reads every earlier format."""

    @classmethod
    def load(cls, storage: Storage, key: str) -> Self | None:
        content = storage.read(key)
        return None if content is None else cls.model_validate_json(content)

    def create(self, storage: Storage, key: str) -> bool:
        """False if another record got there first."""
        return storage.create(key, self.model_dump_json().encode())


ID_LENGTH = 24


def new_id() -> str:
    return secrets.token_hex(ID_LENGTH // 2)


def is_id(text: str) -> bool:
    """Only text that passes this check may become part of a key."""
    return re.fullmatch(f"[0-9a-f]{{{ID_LENGTH}}}", text) is not None


def now() -> datetime:
    return datetime.now(UTC)
