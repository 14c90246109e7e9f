import re
import shutil
import socket
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest
from flask import Flask
from helpers import cli, colour, eventually, frames, free_address, near, scene, serving, srt, timeline
from playwright.sync_api import expect, sync_playwright
from plotreel.services.studio.sign_in import _is_own_connection

from plotreel.v1.projects_pb2 import GetProjectRequest, Project, SaveProjectRequest
from plotreel.v1.timeline_pb2 import Clip, Iteration

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address(client):
    with serving("--listen", address := free_address(), "--no-browser", command="studio"):
        yield address


@pytest.fixture
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as chromium:
        context, faults = chromium.new_context(), []
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("dialog", lambda dialog: dialog.accept() if dialog.type != "alert" else faults.append(dialog))
        context.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield context
        assert not faults


def tab(browser, address, client, screen, **project):
    if "id" not in project:
        project["id"] = client.stubs.projects.SaveProject(SaveProjectRequest(project=Project(**project))).id
    page = browser.new_page()
    page.goto(f"http://{address}/?project={project['id']}#{screen}")
    return page, project["id"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def downloaded(page, control, path):
    with page.expect_download() as download:
        control.click()
    download.value.save_as(path)
    return path


def texts_of(client, project):
    return [s.text for s in client.stubs.projects.GetProject(GetProjectRequest(id=project)).project.timeline.scenes]


def reword(page, number, text):
    page.get_by_label(f"Sentence of scene {number}").fill(text)
    page.keyboard.press("Enter")


def test_from_an_empty_library_to_a_film_with_the_swapped_clip(browser, address, client, library, tmp_path):
    lines = {"red": "The rocket is ready for launch.", "blue": "The rocket launch was put off.", "lime": "My cat sleeps all day."}  # fmt: skip
    for name, line in lines.items():
        srt(tmp_path / f"footage/{name}.srt", line)
        colour(tmp_path / f"footage/{name}.mp4", name, seconds=6)
    (tmp_path / "footage/broken.mov").write_text("no video")
    page, _ = tab(browser, address, client, "library", library=library)
    expect(page.get_by_text("No footage yet")).to_be_visible()
    page.locator("input[type=file]").set_input_files(sorted((tmp_path / "footage").iterdir()))
    expect(page.locator(".skipped")).to_contain_text("broken.mov: it is not a video")
    expect(page.locator(".card img")).to_have_count(3)

    page.get_by_role("link", name="Write").click()
    page.get_by_label("Script").fill("# Lift-off\nThe rocket is ready for launch.\nThe cat sleeps.")
    press(page, "Find shots")
    first = page.get_by_role("article", name="Scene 1")
    expect(first).to_contain_text("Red")
    press(page, "Swap scene 1")
    expect(first).to_contain_text("Blue")
    expect(page.get_by_role("status")).to_have_text("Saved")
    page.reload()
    expect(first).to_contain_text("Blue")

    page.get_by_role("link", name="Finish", exact=True).click()
    page.get_by_label("Title card and credits").uncheck()
    page.get_by_label("Quick draft").check()
    press(page, "Render")
    pictures = frames(downloaded(page, page.get_by_role("link", name="Download the film"), tmp_path / "film.mp4"))
    assert near(pictures[5, :300], (0, 0, 255)) and near(pictures[-5, :300], (0, 255, 0))
    expect(page.locator("video")).to_have_js_property("videoWidth", 1280)
    assert "The cat sleeps." in downloaded(page, page.get_by_role("link", name="Subtitles"), tmp_path / "s").read_text()
    assert "blue.mp4" in downloaded(page, page.get_by_role("button", name="EDL"), tmp_path / "e").read_text()
    saved = downloaded(page, page.get_by_role("button", name="plotreel timeline"), tmp_path / "saved.json")
    assert cli("export", saved, "-o", tmp_path / "again.otio").returncode == 0


def test_scenes_are_trimmed_moved_locked_deleted_restored_and_undone(browser, address, client, sample):
    scenes = [scene(sample / f"{name}.mp4", 1, 5, f"A {name}.") for name in ("cat", "rocket", "coffee")]
    for written, line in zip(scenes, ("A cat.", "A rocket.", "Some coffee."), strict=True):
        written.script_text = line
    scenes[2].iterations.extend([Iteration(text="Some coffee.", merged="A coffee.", clip=Clip()), Iteration(text="A coffee.")])  # fmt: skip
    page, project = tab(browser, address, client, "storyboard", library="sample", timeline=timeline(*scenes))

    def has(*texts):
        expect(page.locator("textarea")).to_have_count(len(texts))
        for number, text in enumerate(texts):
            expect(page.locator("textarea").nth(number)).to_have_value(text)

    press(page, "Restore")
    press(page, "Move later scene 1")
    has("A rocket.", "A cat.", "Some coffee.")
    page.keyboard.press("Enter")
    has("A rocket.", "Some coffee.", "A cat.")
    press(page, "Delete scene 1")
    page.keyboard.press("Control+z")
    has("A rocket.", "Some coffee.", "A cat.")
    press(page, "Choose or trim scene 1")
    page.get_by_label("Search the footage").fill("ancient coins")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Use this shot").first.click()
    expect(page.get_by_role("article", name="Scene 1")).to_contain_text("Coins")
    press(page, "Choose or trim scene 1")
    page.get_by_label("In, in seconds").fill("2")
    page.get_by_label("Out, in seconds").fill("3.2")
    press(page, "Trim")
    expect(page.get_by_role("article", name="Scene 1", include_hidden=True)).to_contain_text("1.2 s")
    page.keyboard.press("Escape")
    press(page, "Lock or unlock scene 1")
    expect(page.get_by_role("button", name="Delete scene 1")).to_be_disabled()

    page.get_by_role("link", name="Write").click()
    page.get_by_label("Script").fill("They found ancient coins.\nA rocket.")
    press(page, "Find shots")
    has("They found ancient coins.", "A rocket.")
    expect(page.get_by_role("status")).to_have_text("Saved")
    fresh, locked = client.stubs.projects.GetProject(GetProjectRequest(id=project)).project.timeline.scenes
    assert (locked.clip.path, locked.clip.start_seconds, locked.clip.end_seconds) == (str(sample / "coins.mp4"), 2, 3.2)
    assert fresh.clip.path != locked.clip.path or fresh.clip.start_seconds >= 3.2


def test_markup_is_shown_as_text(browser, address, client, library, tmp_path):
    video = colour(tmp_path / f"{MARKUP}.mp4", seconds=6)
    srt(video.with_suffix(".srt"), "Say &lt;script&gt;alert(2)&lt;/script&gt; to the harbour.")
    (tmp_path / f"{MARKUP} 2.mov").write_text("no video")
    client.index(tmp_path, library)
    plan = timeline(scene(video, text=MARKUP, title=f"<b>{MARKUP}</b>"))
    page, _ = tab(browser, address, client, "library", name=MARKUP, library=library, timeline=plan)
    expect(page.locator(".card")).to_contain_text(f"{MARKUP}.mp4")
    expect(page.locator(".skipped")).to_contain_text(MARKUP)
    page.get_by_label("Search the footage").fill("the harbour")
    page.keyboard.press("Enter")
    expect(page.locator(".card")).to_contain_text("<script>alert(2)</script>")
    page.get_by_role("link", name="Storyboard").click()
    expect(page.locator(".scene")).to_contain_text(f"<b>{MARKUP}</b>")
    press(page, "Projects")
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
    assert page.locator("img[src=x], body script").count() == 0


def test_two_tabs_lose_no_edit_silently(browser, address, client, sample):
    plan = timeline(scene(sample / "cat.mp4", text="One."), scene(sample / "rocket.mp4", text="Two."))
    first, project = tab(browser, address, client, "storyboard", name="Shared", timeline=plan)
    second, _ = tab(browser, address, client, "storyboard", id=project)
    expect(second.get_by_label("Sentence of scene 2")).to_have_value("Two.")
    reword(first, 1, "Mine.")
    eventually(lambda: texts_of(client, project) == ["Mine.", "Two."])
    reword(second, 2, "Theirs.")
    expect(second.get_by_role("alert")).to_contain_text("changed in another tab")
    press(second, "Keep mine as a copy")
    expect(second).to_have_url(re.compile(f"project=(?!{project})"))
    copy = re.search(r"project=(\w+)", second.url)[1]
    eventually(lambda: texts_of(client, copy) == ["One.", "Theirs."])
    assert texts_of(client, project) == ["Mine.", "Two."]


def test_edits_made_while_the_server_is_slow_reach_the_right_scenes(browser, address, client, sample):
    plan = timeline(*(scene(sample / "cat.mp4", n, n + 1, f"Line {n}.") for n in range(1, 5)))
    plan.scenes[3].alternatives.add(path=str(sample / "rocket.mp4"), end_seconds=2)
    page, project = tab(browser, address, client, "storyboard", timeline=plan)
    held = []
    page.route("**/Swap", lambda route: held.append(route))
    for name in ("Swap scene 4", "Delete scene 1", "Delete scene 2"):
        press(page, name)
    page.get_by_label("Sentence of scene 4").fill("Still")
    held[0].continue_()
    page.keyboard.type(" typing.", delay=30)
    eventually(lambda: texts_of(client, project) == ["Line 3.", "Still typing."], 30)


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Host": "films.example"}, 403), ({"Origin": "http://films.example"}, 403), ({"Origin": "null"}, 403), ({"Sec-Fetch-Site": "same-site"}, 403)],
)  # fmt: skip
def test_a_foreign_host_or_origin_is_refused(address, headers, status):
    with closing(HTTPConnection(address)) as connection:
        connection.request("POST", "/api/server/GetInfo", "{}", {"Content-Type": "application/json"} | headers)
        assert connection.getresponse().status == status


def test_beyond_loopback_it_needs_tokens():
    assert "needs tokens and TLS" in cli("studio", "--listen", "0.0.0.0:8750", "--no-browser").stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says whose a socket is")
def test_the_owners_port_on_another_address_is_not_the_owner():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as own:
        ports = {"REMOTE_PORT": own.getsockname()[1], "SERVER_PORT": server.getsockname()[1]}
        for host, expected in (("127.0.0.1", True), ("127.0.0.2", False)):
            with Flask(__name__).test_request_context(environ_overrides=ports | {"REMOTE_ADDR": host}):
                assert _is_own_connection() is expected
