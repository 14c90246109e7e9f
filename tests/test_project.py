import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT


def sources(folder):
    return [path for path in (ROOT / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts]


def test_stubs_are_fresh(tmp_path):
    subprocess.run(["make", "-s", "stubs", f"STUBS={tmp_path}"], cwd=ROOT, check=True)
    fresh = {path.name: path.read_text() for path in (tmp_path / "plotreel/v1").iterdir()}
    committed = {path.name: path.read_text() for path in sources("plotreel/v1") if path.name != "__init__.py"}
    assert fresh == committed, "The stubs are stale. Run `make stubs`."


@pytest.mark.skipif(not shutil.which("buf"), reason="buf is not installed")
def test_protos_pass_buf_lint():
    assert subprocess.run(["buf", "lint"], cwd=ROOT / "proto").returncode == 0


def test_help_imports_nothing_heavy():
    check = "import sys, plotreel.cli; print({'torch', 'grpc', 'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


def test_wheel_holds_every_file(tmp_path):
    for name in ("plotreel", "services"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path, check=True, capture_output=True
    )
    packed = set(zipfile.ZipFile(next((tmp_path / "dist").iterdir())).namelist())
    expected = {str(path.relative_to(ROOT)) for path in sources("plotreel")}
    expected |= {f"plotreel/{path.relative_to(ROOT)}" for path in sources("services")}
    assert expected - packed == set()
