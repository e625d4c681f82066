"""Choosing and holding the folder that a run or a search writes to."""

import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from common.errors import UserError
from common.storage import DRAFT, explaining_failure
from experiments.job import Job
from experiments.own_models import class_name

LOCK = ".lock"
# A process that was just killed may take a moment to let go.
LOCK_SECONDS = 3


def new_folder(job: Job, kind: str = "") -> Path:
    data = re.sub(r"[^\w-]", "", Path(job.data).name.split(".")[0]) or "data"
    stem = "-".join(
        filter(None, [data, class_name(job.model.name), kind, time.strftime("%Y%m%d-%H%M%S")])
    )
    for attempt in count(1):
        path = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        with explaining_failure(path), suppress(FileExistsError):
            path.mkdir(parents=True)
            break
    return path


def require_unused(path: Path) -> None:
    """What a process leaves when it is killed before its first file does not count."""
    if path.is_file() or any(not own.name.startswith((LOCK, DRAFT)) for own in path.glob("*")):
        raise UserError(f"{path} is already in use. Choose another --out, or delete it first.")


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Keep other writers out of a folder, and clear away the drafts of one that was killed."""
    with explaining_failure(path):
        path.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(path / LOCK, timeout=LOCK_SECONDS):
                for draft in [*path.rglob(f"{DRAFT}*")]:
                    shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)
                yield
        except Timeout as error:
            raise UserError(f"Another process is writing to {path}. Stop it, or wait.") from error
