"""Where public data comes from: a local folder, the package, or a checked download."""

import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from common.console import say
from common.errors import UserError
from common.progress import Meter
from common.settings import Strict
from common.storage import as_path

SHIPPED = Path(__file__).parent / "data"


class Download(Strict):
    sha256: str
    url: str | None = None


@dataclass
class _Bytes:
    """A meter, as pooch drives one."""

    meter: Meter
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        self.meter.show("downloading", self.done, self.total)

    def reset(self) -> None:
        self.done = 0

    close = reset


def data_folders() -> list[Path]:
    """The folders to look in before downloading, in order."""
    own = os.environ.get("KGKERAS_DATA")
    return [as_path(own), SHIPPED] if own else [SHIPPED]


def download(source: Download, place: str, member: str | None = None) -> Path:
    """Fetch a file once, check it, and give its path in the cache, or that of a zip's `member`.

    `place` is where a user without a network would put the file, under KGKERAS_DATA.
    """
    cache = Path(os.environ.get("KGKERAS_CACHE") or pooch.os_cache("kgkeras"))
    if not (cache / source.sha256).exists():
        say(f"Downloading {source.url}")
    pooch.get_logger().setLevel("WARNING")
    unzip = pooch.Unzip([member]) if member else None
    try:
        with Meter() as meter:
            fetch = pooch.HTTPDownloader(progressbar=_Bytes(meter), chunk_size=2**16)
            names = (f"sha256:{source.sha256}", source.sha256)
            found = pooch.retrieve(source.url, *names, cache, unzip, fetch)
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if "hash" in str(error) else type(error).__name__
        raise UserError(
            f"Could not download {source.url} ({cause}). "
            f"Set KGKERAS_DATA to a folder that holds the file as {place}."
        ) from error
    return Path(found[0] if member else found)
