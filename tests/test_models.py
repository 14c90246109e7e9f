"""Loading models, and holding a library to the ones that made it."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import cli, srt

from plotreel.models import hub
from plotreel.runtime.loading import load_once
from plotreel.runtime.settings import settings


def test_a_slow_load_holds_up_only_those_who_need_it():
    started, finish, loads = threading.Event(), threading.Event(), []

    @load_once
    def load(name):
        loads.append(name)
        if name == "slow":
            started.set()
            finish.wait(30)
        return name

    with ThreadPoolExecutor() as pool:
        slow = [pool.submit(load, "slow") for _ in range(2)]
        started.wait()
        try:
            assert pool.submit(load, "quick").result(5) == "quick" and not slow[0].done()
        finally:
            finish.set()
    assert [result.result() for result in slow] == ["slow", "slow"] and loads == ["slow", "quick"]


def test_a_library_keeps_its_revision_when_the_hub_moves_on(tmp_path):
    """A cache of its own, in which the model's main branch then becomes something that cannot even load."""
    name, own = (
        settings().embedder,
        {"PLOTREEL_HOME": str(tmp_path / "home"), "PLOTREEL_CACHE": str(tmp_path / "cache")},
    )
    fetched = hub.fetch(name)
    for recipe, model in (("sentences", name), ("pairs", settings().reranker), ("tags", settings().name_tagger)):
        converted = hub.converted(model, recipe)
        (tmp_path / "cache/models").mkdir(parents=True, exist_ok=True)
        (tmp_path / "cache/models" / converted.name).symlink_to(converted)
        shutil.copy(hub._record(model, repr(())), tmp_path / "cache/models")
    srt(tmp_path / "footage/a.srt", "The fishing boats leave the harbour.")
    cli("index", tmp_path / "footage", **own)
    assert fetched.name in cli("library", "show", "--json", **own).stdout
    [record] = [file for file in (tmp_path / "cache/models").glob(f"{Path(name).name}-*") if file.is_file()]
    (newer := tmp_path / ("f" * 40)).mkdir()
    record.write_text(str(newer))
    assert "fishing boats" in cli("search", "ships", **own).stdout
    assert "Cannot get the model" in cli("index", tmp_path / "footage", "--library", "new", **own).stderr


def test_a_model_folder_that_changed_is_refused(tmp_path):
    (weights := tmp_path / "model.safetensors").write_bytes(b"first")
    held = hub.pinned(str(tmp_path))
    assert hub.fetch(held) == tmp_path
    weights.write_bytes(b"other")
    with pytest.raises(Exception, match="has changed"):
        hub.fetch(held)
