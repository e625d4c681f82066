import gc
import os
import tempfile

import pytest
from hypothesis import settings

from common.runtime import start_tensorflow

# On graphs this small, optimising a step takes longer than running it.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")
# Many tests compile the same steps, and so do the processes that they start.
COMPILED = tempfile.TemporaryDirectory(prefix="kgkeras-xla-")
os.environ["TF_XLA_FLAGS"] = f"--tf_xla_persistent_cache_directory={COMPILED.name}"
start_tensorflow()
gc.set_threshold(100_000)  # tracing makes many small objects
settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def no_outside_data(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("KGKERAS_DATA", raising=False)
        patch.setenv("KGKERAS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def walking(monkeypatch):
    """Makes a small graph count as a large one, from the call on."""

    def begin(width=16):
        for module in (
            "common.score_rows",
            "common.scoring",
            "paths_tf.evidence.shortlists",
            "paths_tf.walker",
        ):
            monkeypatch.setattr(f"{module}.MOST_HELD_ENTITIES", 0)
        monkeypatch.setattr("common.score_rows.FLOATS_PER_CANDIDATE_BLOCK", 0)
        monkeypatch.setattr("common.score_rows.FEWEST_CANDIDATES", width)

    return begin
