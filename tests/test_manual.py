"""The examples in the README and on the API page, run as they are written."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from helpers import ROOT, eventually, free_address, speech

from plotreel import load_timeline
from plotreel.cli import plotreel
from plotreel.runtime.settings import Settings

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run(command, folder, **environment):
    environment = os.environ | {"PLOTREEL_HOME": str(folder / "home")} | environment
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory, built_sample):
    """A checkout that is installed already, after the README's first command."""
    folder = tmp_path_factory.mktemp("clone")
    for name in ("Makefile", "pyproject.toml", ".python-version"):
        shutil.copy(ROOT / name, folder)
    # One video is left for the command to build.
    shutil.copytree(built_sample, folder / "sample", ignore=shutil.ignore_patterns("cat.*"))
    (folder / ".venv").mkdir()
    (folder / ".venv/bin").symlink_to(Path(sys.executable).parent)
    (folder / ".uv/bin").mkdir(parents=True)
    for made in (".uv/bin/uv", f".venv/python-{(ROOT / '.python-version').read_text().strip()}", ".venv/for-films"):
        (folder / made).touch()
    run(["bash", "-c", examples("README.md", "sh")[0].splitlines()[0]], folder)
    return folder


def test_the_first_command_makes_a_film_from_a_genre(clone):
    timeline = load_timeline(clone / "film.json")
    assert len(timeline.scenes) == 8 and timeline.title and all(scene.clip.path for scene in timeline.scenes)
    assert run(["plotreel", "library", "list"], clone).startswith("sample: ")
    assert (clone / "film.mp4").stat().st_size and timeline.scenes[0].text[:10] in (clone / "film.srt").read_text()


def test_the_readme_commands(clone):
    """The sample stands in for the user's videos. The studio and the tests have tests of their own."""
    (clone / "story.md").write_text("A rocket stands ready.\nA cat is watching.\nThe coffee goes cold.")
    (clone / "music").mkdir()
    speech(clone / "music/calm.wav", "La la la.")
    lines = "".join(examples("README.md", "sh")).replace("~/Videos", "sample").replace("~/Music", "music").splitlines()
    skipped = ("make test", ". .venv", "plotreel studio")
    # Writing a second plot would show nothing new, and factual films have tests of their own.
    commands = [line for line in lines[1:] if not line.startswith(skipped) and not re.search("GENRE|ABOUT", line)]
    printed = run(["bash", "-ec", "\n".join(commands)], clone)
    assert "Exported" in printed and "<fcpxml" in (clone / "film.fcpxml").read_text()
    assert [Path(scene.clip.path).stem for scene in load_timeline(clone / "film.json").scenes[:2]] == ["horse", "cat"]


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_python_examples(clone, page):
    assert "cat.mp4" in run([sys.executable, "-c", "\n".join(examples(page, "python"))], clone)


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")
def test_the_grpc_examples(clone):
    serve, calls = (text.replace("127.0.0.1:50050", "$AT") for text in examples("docs/api.md", "sh")[:2])
    environment = os.environ | {"PLOTREEL_HOME": str(clone / "home"), "AT": (address := free_address())}
    command = ["bash", "-c", serve.replace("plotreel serve", f"exec {sys.executable} -m plotreel serve")]
    with subprocess.Popen(command, cwd=clone, env=environment, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: not subprocess.run(["grpcurl", "-plaintext", address, "list"]).returncode, pause=0.5)
            printed = run(["bash", "-ec", calls], clone, AT=address)
        finally:
            server.terminate()
    answers = json.loads("[" + printed.replace("}\n{", "},{") + "]")
    assert answers[0]["rankings"][0]["results"][0]["path"].endswith("cat.mp4")
    assert Path(answers[-1]["job"]["result"]["film"]["uri"].removeprefix("file://")).stat().st_size


def commands(group, path="plotreel"):
    for name, command in group.commands.items():
        yield from commands(command, f"{path} {name}") if isinstance(command, click.Group) else [f"{path} {name}"]


def test_every_command_and_setting_is_in_the_manual():
    cli, manual = (ROOT / "docs/cli.md").read_text(), "".join(page.read_text() for page in PAGES)
    operations = (ROOT / "docs/editing.md").read_text().replace("`", "plotreel edit ")
    assert [command for command in commands(plotreel) if command not in cli + operations] == []
    names = [f"PLOTREEL_{name.upper()}" for name in Settings.model_fields if not name.endswith("_server")]
    assert [
        name for name in names if name not in manual and f"`{name.removeprefix('PLOTREEL_S3')}`" not in manual
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", file.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
