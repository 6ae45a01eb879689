"""The two bearer tokens: one to ask who it is, and one to change the gallery."""

import hashlib
import logging
import os
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

import platformdirs
from filelock import FileLock

from data_pipelines.errors import InputError
from data_pipelines.storage import private_folder, write_text

logger = logging.getLogger(__name__)

Role = Literal["identify", "manage"]

_FORM = re.compile(r"[!-~]{16,}")


@dataclass(frozen=True)
class Tokens:
    """Neither token can do the other's work."""

    identify: str = field(repr=False)
    manage: str = field(repr=False)

    def __post_init__(self) -> None:
        if self.identify == self.manage or not all(map(_FORM.fullmatch, vars(self).values())):
            raise InputError(
                f"{_variable('identify')} and {_variable('manage')} must differ, and be at least "
                "16 ASCII characters with no space. Make each with: openssl rand -hex 32"
            )

    @classmethod
    def of(cls, gallery: Path) -> Self:
        """The tokens in the environment, or else this user's own for the gallery, made once."""
        return cls(_token("identify", gallery), _token("manage", gallery))

    def role(self, authorization: bytes) -> Role | None:
        """What an Authorization header allows."""
        scheme, _, token = authorization.partition(b" ")
        roles: dict[Role, str] = {"identify": self.identify, "manage": self.manage}
        for role, known in roles.items():
            if scheme.lower() == b"bearer" and secrets.compare_digest(token, known.encode()):
                return role
        return None


def _variable(role: Role) -> str:
    return f"KERAS_REID_{role.upper()}_TOKEN"


def _token(role: Role, gallery: Path) -> str:
    if token := os.environ.get(_variable(role)):
        return token
    # Not beside the gallery: it may come from someone else, or be passed on with its folder.
    name = hashlib.sha256(bytes(gallery.resolve())).hexdigest()[:16]
    file = private_folder(platformdirs.user_config_path("keras-reid") / "tokens" / name) / role
    with FileLock(file.with_name(".lock")):
        if not file.exists():
            write_text(file, secrets.token_hex(32))
    logger.info("The %s token is in %s", role, file)
    return file.read_text(encoding="utf-8").strip()
