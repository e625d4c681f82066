"""From a path to its bytes or text."""

import lzma
import zipfile
import zlib
from pathlib import Path

import charset_normalizer
import pyarrow as pa

from common.errors import UserError

COMPRESSED = (".gz", ".bz2", ".zst", ".xz", ".zip")


def kind_of(path: Path) -> str:
    """The suffix that tells the format, whatever the compression."""
    name = Path(path.name.lower())
    return name.with_suffix("").suffix if name.suffix in COMPRESSED else name.suffix


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if its name ends as a compressed file's does."""
    try:
        if path.suffix.lower() == ".zip":
            return _only_member(path)
        if path.suffix.lower() == ".xz":
            return lzma.decompress(path.read_bytes())
        with pa.input_stream(path) as stream:
            return bytes(stream.read())
    # A zip's password, or an unusual method, is a RuntimeError.
    except (
        OSError,
        EOFError,
        RuntimeError,
        lzma.LZMAError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise UserError(f"Cannot read {path}: {error}") from error


def read_text(path: Path, encoding: str | None = None) -> str:
    data = read_bytes(path)
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except UnicodeError as error:
            raise UserError(f"{path} is not in {encoding}. Give another --encoding.") from error
    decoded = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise UserError(
            f"{path} is not a text file in UTF-8, UTF-16 or Windows-1252. Try --encoding."
        )
    return str(decoded)


def _only_member(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not (n.endswith("/") or n.startswith("__MACOSX"))]
        if len(names) != 1:
            raise UserError(f"{path} holds {len(names)} files. Unpack it, and give the folder.")
        return archive.read(names[0])
