import os
import shutil
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

# Before plotreel reads its settings: no test may touch a user's own libraries or servers.
for name in [name for name in os.environ if name.startswith("PLOTREEL_")]:
    if name not in ("PLOTREEL_CACHE", "PLOTREEL_DEVICE") and not name.startswith("PLOTREEL_TEST_"):
        del os.environ[name]
os.environ["PLOTREEL_HOME"] = HOME = tempfile.mkdtemp(prefix="plotreel-tests-")
# Tests run side by side, and a model whose threads wait for a busy core is slower than one with a single thread.
os.environ["PLOTREEL_THREADS"] = "1"
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
os.environ["PLOTREEL_DESCRIBER"] = "HuggingFaceTB/SmolVLM-256M-Instruct"
os.environ["PLOTREEL_WRITER"] = "HuggingFaceTB/SmolLM2-135M-Instruct"

from plotreel import Client  # noqa: E402
from plotreel.media.sample.videos import build_videos  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.fixture(scope="session")
def client():
    with Client() as connected:
        yield connected


@pytest.fixture(scope="session")
def built_sample(tmp_path_factory):
    """Built once, for all the workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "built-sample"
    with FileLock(f"{folder}.lock"):
        build_videos(folder)
    return folder


@pytest.fixture(scope="session")
def sample(tmp_path_factory, built_sample, client):
    """The sample footage, indexed as the library "sample"."""
    folder = shutil.copytree(built_sample, tmp_path_factory.mktemp("sample"), dirs_exist_ok=True)
    client.index(folder, "sample")
    return folder


@pytest.fixture
def library(client, tmp_path):
    """A name that no other test uses."""
    yield tmp_path.name
    if tmp_path.name in [found.name for found in client.libraries()]:
        client.remove_library(tmp_path.name)


@pytest.fixture(scope="session")
def data():
    if not (folder := os.environ.get("PLOTREEL_TEST_DATA")):
        pytest.skip("PLOTREEL_TEST_DATA does not name the folder of real data")
    return Path(folder)
