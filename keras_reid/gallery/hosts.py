"""The servers that this user has named. A gallery alone cannot send clips to any other."""

from contextlib import suppress
from pathlib import Path

import platformdirs

from data_pipelines.storage import private_folder
from keras_reid.embedding.opening import SERVED
from keras_reid.gallery.database import GalleryError


def hosts_file() -> Path:
    """Lists one `grpc://host:port` a line."""
    return platformdirs.user_config_path("keras-reid") / "hosts"


def remember_host(address: str) -> None:
    """Notes that the user gave this model, if it is a served one and their folder is writable."""
    if (host := _host(address)) and host not in _named():
        with suppress(OSError):
            private_folder(hosts_file().parent)
            with hosts_file().open("a", encoding="utf-8") as file:
                file.write(f"\n{host}\n")


def check_host(address: str, gallery: Path) -> None:
    """Refuses a gallery's model if it is on a server that the user has never named."""
    if (host := _host(address)) and host not in _named():
        raise GalleryError(
            f"{gallery} would send your clips to {host!r}, which you have not named. If you trust "
            f"it, give --model {address!r}, or add that host as a line of {hosts_file()}."
        )


def _host(address: str) -> str | None:
    if not address.startswith(SERVED):
        return None
    scheme, _, rest = address.partition("://")
    return f"{scheme}://{rest.partition('/')[0]}"


def _named() -> list[str]:
    file = hosts_file()
    return file.read_text(encoding="utf-8-sig").split() if file.is_file() else []
