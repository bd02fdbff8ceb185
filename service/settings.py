"""Every setting of the service. Each is read from the `KEYTRACK_*` variable of the same name."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, ByteSize, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from service.errors import invalid_request

PREFIX = "KEYTRACK_"


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _split_names(names: object) -> object:
    return names.lower().replace(",", " ").split() if isinstance(names, str) else names


class Settings(BaseSettings):
    """docs/operations.md describes each one."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: int = Field(default_factory=_usable_cores, ge=0)
    data: Path = Path("keytrack-data")
    storage: str | None = Field(default=None, pattern=r"^s3://[^/]+")
    redis: str | None = Field(default=None, pattern=r"^(redis|rediss|unix)://")
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)] = "INFO"
    heartbeat_file: Path | None = None

    api_key: SecretStr | None = None
    allow_no_key: bool = False
    allowed_hosts: Annotated[list[str], NoDecode, BeforeValidator(_split_names)] = []

    max_upload: ByteSize = ByteSize(20 * 2**30)
    max_queue: int = Field(default=10_000, ge=1)
    upload_stall_seconds: float = Field(default=60, gt=0)
    job_stall_seconds: float = Field(default=600, gt=0)
    retention_days: float | None = Field(default=None, gt=0)


def load_settings(**options: object) -> Settings:
    """Read the settings, with command-line `options` first. An option that is None was not given.

    The options go into the environment, where the processes that this one starts find them.
    """
    os.environ.update(
        {PREFIX + name.upper(): str(value) for name, value in options.items() if value is not None}
    )
    try:
        return Settings()
    except ValidationError as error:
        mistakes = (
            {**mistake, "loc": [PREFIX + str(mistake["loc"][0]).upper()]} for mistake in error.errors()
        )
        raise invalid_request(mistakes) from None
