import random
import re
import shutil
import socket
import sys
import zipfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import unquote

import docx
import psutil
import pytest
from browsing import (
    Studio,
    chromium,
    downloaded,
    expect_colour,
    expect_lines,
    go_to,
    press,
    reword,
    select,
    wait_until_saved,
)
from flask import Flask
from helpers import (
    cli,
    colour,
    eventually,
    frames,
    free_address,
    near,
    record,
    scene,
    serving,
    slideshow,
    speech,
    srt,
    timeline,
)
from playwright.sync_api import expect
from plotreel.services.studio.sign_in import _is_own_connection

from plotreel.timeline.clips import clips_of, seconds_of
from plotreel.v1.timeline_pb2 import Clip, Iteration

MARKUP = "<img src=x onerror=alert(1)>"
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
LINES = {"red": "The rocket is ready for launch.", "blue": "The rocket launch was put off.", "lime": "My cat sleeps all day."}  # fmt: skip


@pytest.fixture(scope="module")
def address(client):
    with serving("--listen", address := free_address(), "--no-browser", command="studio"):
        yield address


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    microphone = speech(tmp_path_factory.mktemp("microphone") / "said.wav", "A rocket stands on its launch pad.")
    fakes = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"
    with chromium(*fakes, f"--use-file-for-fake-audio-capture={microphone}%noloop") as launched:
        yield launched


@pytest.fixture
def studio(browser, address, client):
    opened = Studio(browser, address, client)
    yield opened
    opened.context.close()
    assert not opened.faults


@pytest.fixture(scope="module")
def colours(tmp_path_factory):
    """Three plain videos, each with a line of captions."""
    folder = tmp_path_factory.mktemp("colours")
    for name, line in LINES.items():
        srt(folder / f"{name}.srt", line)
        colour(folder / f"{name}.mp4", name, seconds=8)
    return folder


def three_colours(colours, **look):
    return timeline(*(scene(colours / f"{name}.mp4", 2, 5, f"{name}.") for name in ("red", "lime", "blue")), **look)


def choose(page, label, *files):
    page.locator(f'input[type=file][aria-label="{label}"]').set_input_files(files)


def test_from_an_empty_library_to_a_film_and_its_exports(studio, library, colours, tmp_path):
    (tmp_path / "broken.mov").write_text("no video")
    page, _ = studio.open("library", library=library)
    expect(page.get_by_text("No footage yet")).to_be_visible()
    choose(page, "Choose files", *colours.iterdir(), tmp_path / "broken.mov")
    expect(page.locator(".skipped")).to_contain_text("broken.mov: it is not a video")
    expect(page.locator(".card img")).to_have_count(3)

    go_to(page, "Write")
    page.get_by_label("Script").fill("# Lift-off\nThe rocket is ready for launch.\nThe cat sleeps.")
    press(page, "Find shots")
    expect_colour(page, RED)
    press(page, "Use Blue")
    expect_colour(page, BLUE)
    page.reload()
    expect(page.locator(".shot-row")).to_contain_text("Blue")

    go_to(page, "Finish")
    page.get_by_label("Title card and credits").uncheck()
    page.get_by_label("Quick draft").check()
    page.get_by_label("Captions").select_option("track")
    press(page, "Render")
    pictures = frames(downloaded(page, page.get_by_role("link", name="Download the film"), tmp_path / "film.mp4"))
    assert near(pictures[5], BLUE) and near(pictures[-5], GREEN)
    expect(page.locator("video")).to_have_js_property("videoWidth", 1280)
    cues = "() => [...(document.querySelector('video').textTracks[0].cues ?? [])].map((cue) => cue.text)"
    assert eventually(lambda: page.evaluate(cues)) == ["The rocket is ready for launch.", "The cat sleeps."]
    assert "The cat sleeps." in downloaded(page, page.get_by_role("link", name="Subtitles"), tmp_path / "s").read_text()
    saved = downloaded(page, page.get_by_role("button", name="plotreel timeline"), tmp_path / "saved.json")
    assert cli("export", saved, "-o", tmp_path / "again.edl").returncode == 0

    export = downloaded(page, page.get_by_role("button", name="Final Cut"), tmp_path / "linked").read_text()
    page.get_by_label("Pack the footage").check()
    packed = zipfile.ZipFile(downloaded(page, page.get_by_role("button", name="Final Cut"), tmp_path / "packed"))
    press(page, "Projects")
    press(page, "Delete Lift-off")
    expect(page).not_to_have_url(re.compile("finish"))
    links = [Path(unquote(link)) for link in re.findall(r'src="file://([^"]+)"', export)]
    assert {link.suffix for link in links} == {".mp4", ".wav"} and all(link.is_file() for link in links)
    inside = re.findall(r'src="\./([^"]+)"', packed.read("Lift-off.fcpxml").decode())
    assert len(inside) == 4 and set(map(unquote, inside)) < set(packed.namelist())


def test_the_cut_plays_from_any_scene_and_a_cut_can_be_dragged(studio, colours):
    page, project = studio.open("storyboard", timeline=three_colours(colours, audio="narration", captions="track"))
    select(page, 2)
    expect_colour(page, GREEN)
    shown = "() => [...document.querySelector('video').textTracks[0].activeCues].map((cue) => cue.text)"
    eventually(lambda: page.evaluate(shown) == ["lime."], 30)
    press(page, "Play")
    expect_colour(page, BLUE)
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    assert page.evaluate("() => document.querySelector('video').webkitAudioDecodedByteCount") > 0

    select(page, 1)
    handle = page.get_by_role("slider", name="Cut after shot 1 of scene 1")
    handle.hover()
    box = handle.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + 120, box["y"] + 10)
    page.mouse.up()
    expect(page.get_by_role("slider", name="Cut after shot 1 of scene 2")).to_have_attribute("aria-valuenow", "4.00")
    select(page, 2)
    expect_colour(page, RED)
    assert [s.film_seconds for s in studio.stored(project).timeline.scenes] == [0, 3, 6]


def test_weak_scenes_are_cleared_from_the_keyboard(studio, colours):
    film = three_colours(colours)
    for weak in film.scenes[1:]:
        weak.weak = True
        weak.wanted.append("a harbour")
    film.scenes[1].alternatives.extend(Clip(path=str(colours / f"{name}.mp4"), start_seconds=5, end_seconds=8) for name in ("red", "blue"))  # fmt: skip
    page, project = studio.open("storyboard", timeline=film)
    press(page, "2 missing shots")
    expect(page.get_by_role("dialog")).to_contain_text("Scene 3: a harbour")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    for key, rgb in (("n", GREEN), ("ArrowLeft", BLUE), ("ArrowRight", GREEN)):
        page.keyboard.press(key)
        expect_colour(page, rgb)
    assert studio.stored(project).timeline.scenes[1].weak
    for key, rgb in (("ArrowRight", RED), ("ArrowRight", BLUE), ("ArrowLeft", RED), ("k", BLUE)):
        page.keyboard.press(key)
        expect_colour(page, rgb)
    page.keyboard.press("k")
    expect(page.get_by_text("No weak scenes are left.")).to_be_visible()
    assert [Path(s.clip.path).stem for s in studio.stored(project).timeline.scenes] == ["red", "red", "blue"]
    page.keyboard.press("Control+z")
    page.keyboard.press("Control+z")
    eventually(lambda: Path(studio.stored(project).timeline.scenes[1].clip.path).stem == "lime", 30)


def test_scenes_and_shots_are_edited(studio, sample):
    scenes = [scene(sample / f"{name}.mp4", 1, 5, f"A {name}.") for name in ("cat", "rocket", "coffee")]
    scenes[2].script_text = "Some coffee."
    scenes[2].iterations.extend([Iteration(text="Some coffee.", merged="A coffee."), Iteration(text="A coffee.")])
    page, project = studio.open("storyboard", library="sample", timeline=timeline(*scenes, width=180, height=320))

    def first():
        wait_until_saved(page)
        return studio.stored(project).timeline.scenes[0]

    select(page, 3)
    press(page, "Restore")
    select(page, 1)
    press(page, "Move later")
    expect_lines(page, "A rocket.", "A cat.", "Some coffee.")
    page.keyboard.press("Enter")
    press(page, "Delete the scene")
    expect_lines(page, "A rocket.", "Some coffee.")
    page.reload()
    press(page, "Undo")
    expect_lines(page, "A rocket.", "Some coffee.", "A cat.")

    select(page, 1)
    page.get_by_label("Search the footage").fill("ancient coins")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Add Coins").first.click()
    expect(page.locator(".shot-row")).to_have_count(2)
    press(page, "Remove shot 1")
    expect(page.locator(".shot-row")).to_have_count(1)
    assert Path(first().clip.path).stem == "coins" and seconds_of(first()) == pytest.approx(4, abs=0.2)
    press(page, "Trim shot 1")
    page.get_by_label("In, in seconds").fill("2")
    page.get_by_label("Out, in seconds").fill("3.2")
    press(page, "Trim")
    expect(page.locator(".inspector h2")).to_contain_text("1.2 s")
    press(page, "Crop shot 1")
    page.locator(".cropping img").evaluate("(image) => image.decode()")
    page.locator(".cropping").click(position={"x": 2, "y": 20})
    press(page, "Save the crop")
    assert first().clip.framing.placed and first().clip.framing.subject.left < 0.25

    page.get_by_label("Direction").fill("a horse")
    page.keyboard.press("Enter")
    expect(page.locator(".shot-row")).to_contain_text("Horse")
    press(page, "Add a scene")
    page.get_by_label("Its line").fill("An astronaut smiles.")
    page.keyboard.press("Enter")
    expect(page.locator(".shot-row")).to_contain_text("Astronaut")
    press(page, "Lock the scene")
    expect(page.get_by_role("button", name="Delete the scene")).to_be_disabled()


def test_a_bite_is_cut_from_a_transcript_and_a_shot_is_banned(studio, client, library, colours, tmp_path):
    shutil.copytree(colours, tmp_path, dirs_exist_ok=True)
    times = record(tmp_path / "talk.wav", said := "Good morning everyone, the rocket launch was put off until Friday.")
    srt(tmp_path / "talk.srt", said, seconds=4)
    client.index(tmp_path, library)
    page, project = studio.open("storyboard", library=library)
    press(page, "Add a sound bite")
    page.get_by_role("button", name=re.compile("^Talk")).click()
    # From inside one word to inside another.
    page.locator(".said").evaluate("({ firstChild: text }) => getSelection().setBaseAndExtent(text, 24, text, 50)")
    press(page, "Add as a sound bite")
    expect(page.get_by_text("Added as scene 1.")).to_be_visible()
    page.keyboard.press("Escape")
    [bite] = studio.stored(project).timeline.scenes
    assert bite.quote and bite.text == "the rocket launch was put off"
    assert (bite.sound.start_seconds, bite.sound.end_seconds) == pytest.approx(
        (times["the"][0], times["off"][1]), abs=0.25
    )

    expect(page.locator(".shot-row")).to_contain_text("Blue")
    press(page, "Ban shot 1")
    press(page, "Ban the whole file")
    expect(page.locator(".shot-row").first).to_contain_text("Red")
    go_to(page, "Library")
    page.get_by_text("1 banned").click()
    press(page, "Lift the ban")
    eventually(lambda: not client.library(library).bans, 30)


def test_a_word_script_and_a_recording_that_is_made_in_the_page(studio, sample, tmp_path):
    document = docx.Document()
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ("Video", "Audio", "A cup of coffee", "The day begins."), strict=True):
        cell.text = text
    document.save(tmp_path / "script.docx")
    page, project = studio.open("write", library="sample")
    choose(page, "Use a Word file or a table", tmp_path / "script.docx")
    expect(page.get_by_text("script.docx")).to_be_visible()
    press(page, "Find shots")
    expect(page.locator(".shot-row")).to_contain_text("Coffee")

    go_to(page, "Write")
    press(page, "Type a script instead")
    press(page, "My own voice")
    press(page, "Record")
    expect(page.get_by_text(re.compile("Recording, 0:0[4-9]"))).to_be_visible()
    press(page, "Stop recording")
    expect(page.locator("audio")).to_be_visible()
    press(page, "Find shots")
    expect(page.locator(".shot-row").first).to_contain_text("Rocket")
    [heard] = studio.stored(project).timeline.scenes
    assert "rocket" in heard.text.lower() and heard.sound.end_seconds > 3


def test_undoing_on_write_is_for_typing(studio, colours):
    page, project = studio.open("storyboard", timeline=three_colours(colours), script="One.")
    press(page, "Delete the scene")
    go_to(page, "Write")
    page.get_by_label("Script").press_sequentially("Two. ")
    eventually(lambda: page.wait_for_timeout(1) or studio.stored(project).script != "One.", 30)
    for _ in "Two. ":
        page.keyboard.press("Control+z")
    page.get_by_role("heading", name="Write").click()
    page.keyboard.press("Control+z")
    wait_until_saved(page)
    assert studio.stored(project).script == "One." and len(studio.stored(project).timeline.scenes) == 2


def test_two_tabs_typing_one_script_lose_nothing_silently(studio):
    first, project = studio.open("write", script="One.")
    second = studio.tab("write", project)
    expect(second.get_by_label("Script")).to_have_value("One.")
    held = []
    second.route(f"**/projects/{project}", lambda route: held.append(route), times=1)
    second.get_by_label("Script").fill("Theirs.")
    eventually(lambda: second.wait_for_timeout(1) or held, 30)
    first.get_by_label("Script").fill("Mine.")
    eventually(lambda: studio.stored(project).script == "Mine.", 30)
    held[0].continue_()
    expect(second.locator(".notice")).to_contain_text("changed elsewhere")
    go_to(second, "Library")
    expect(second.get_by_role("status")).to_have_text("Not saved")
    go_to(second, "Write")
    expect(second.get_by_label("Script")).to_have_value("Theirs.")
    press(second, "Keep mine")
    expect(first.get_by_label("Script")).to_have_value("Theirs.")


def test_the_address_keeps_to_its_project_and_looking_at_a_library_changes_none(studio, sample, colours):
    older = studio.save(script="# Harbour\nBoats.", library="elsewhere")
    page, newer = studio.open("storyboard", timeline=three_colours(colours), library="elsewhere")
    expect(page.locator(".scene")).to_have_count(3)
    press(page, "Projects")
    expect(page.locator(".project").first).to_contain_text("red.3 scenes")
    page.locator(".project", has_text="Harbour").click()
    expect(page).to_have_url(re.compile(older))
    page.get_by_label("Library", exact=False).first.select_option("sample")
    expect(page.locator(".card").first).to_be_visible()
    page.reload()
    expect(page.get_by_text("This project is cut from the library elsewhere.")).to_be_visible()
    assert older in page.url and studio.stored(older).revision == 1
    page.go_back()
    page.go_back()
    expect(page.locator(".scene")).to_have_count(3)
    assert newer in page.url


def test_uploads_are_replaced_resumed_and_deleted(studio, client, library, colours, tmp_path):
    (tmp_path / "take.mp4").write_text("no video")
    (tmp_path / "take.srt").write_text("no captions")
    page, _ = studio.open("library", library=library)
    choose(page, "Choose files", tmp_path / "take.mp4")
    expect(page.locator(".toast.error")).to_contain_text("not a video")
    choose(page, "Choose files", colour(tmp_path / "take.mp4", "red", 6), tmp_path / "take.srt")
    expect(page.locator(".skipped")).to_contain_text("take.srt")
    choose(page, "Choose files", srt(tmp_path / "take.srt", "The old words."))
    expect(page.get_by_text("1 spoken clip ")).to_be_visible()
    expect(page.locator(".skipped")).to_have_count(0)
    old_picture = page.locator(".card img").get_attribute("src")
    choose(page, "Choose files", colour(tmp_path / "take.mp4", "blue", 6))
    expect(page.get_by_text("0 spoken clips")).to_be_visible()
    expect(page.locator(".card img")).not_to_have_attribute("src", old_picture)

    page.route("**/upload?name=lime*", lambda route: None)
    with page.expect_request("**/upload?name=lime*"):
        choose(page, "Choose files", colours / "red.mp4", colours / "lime.mp4")
    page.reload()
    page.unroute_all()
    expect(page.locator(".notice")).to_contain_text("1 file arrived, and 1 did not (lime.mp4)")
    choose(page, "Choose them again", colours / "red.mp4", colours / "lime.mp4")
    expect(page.locator(".card")).to_have_count(3)
    expect(page.locator(".notice, .job")).to_have_count(0)

    uploads = Path(client.library(library).sources[0].path).parent
    press(page, "Delete library")
    expect(page.get_by_text("No footage yet")).to_be_visible()
    assert not uploads.exists()


def test_a_folder_that_is_cancelled_thinned_out_and_moved(studio, client, library, colours, tmp_path):
    folder = shutil.copytree(colours, tmp_path / "here")
    page, project = studio.open("library", library=library)

    def add(path):
        page.get_by_label("A folder of footage").fill(str(path))
        press(page, "Add folder")

    slideshow(folder / "long.mp4", *[(name, 8) for name in ("coffee.png", "rocket.jpg", "chelsea.png") * 3])
    add(folder)
    expect(page.locator(".job")).to_contain_text("Indexing shots")
    press(page, "Cancel")
    expect(page.locator(".notice")).to_contain_text("is unfinished")
    press(page, "Remove Long")
    expect(page.locator(".card")).to_have_count(3)
    press(page, "Go on")
    expect(page.get_by_text("Indexing has finished")).to_be_visible()
    expect(page.locator(".notice")).to_have_count(0)

    go_to(page, "Write")
    page.get_by_label("Script").fill("My cat sleeps all day.")
    press(page, "Find shots")
    expect_colour(page, GREEN)
    folder.rename(tmp_path / "there")
    reword(page, 1, "My cat sleeps.")
    expect(page.locator(".toast.error")).to_contain_text("add its new folder under Library")
    page.reload()
    expect(page.get_by_role("button", name="Replace the lost shots")).to_be_visible()
    go_to(page, "Library")
    add(tmp_path / "there")
    expect(page.get_by_text("3 relinked")).to_be_visible()
    expect(page.locator(".card")).to_have_count(3)
    go_to(page, "Storyboard")
    expect_colour(page, GREEN)
    assert studio.stored(project).timeline.scenes[0].clip.path == str(tmp_path / "there/lime.mp4")


def test_a_setting_that_fails_goes_back_and_its_error_is_for_the_page(studio, colours):
    page, project = studio.open("finish", timeline=three_colours(colours, audio="narration"))
    expect_colour(page, RED)
    voice = page.get_by_label("Voice")
    before = voice.input_value()
    voice.evaluate("(menu) => menu.add(new Option('Missing', '/no/such/voice.onnx'))")
    voice.select_option(label="Missing")
    expect(page.locator(".toast.error")).to_be_visible()
    expect(voice).to_have_value(before)
    assert not studio.stored(project).undo_revisions

    page, _ = studio.open("write", library="nothing-here", script="A cat.")
    press(page, "Find shots")
    expect(page.locator(".problem")).to_have_text(
        "There is no library named nothing-here. Add the footage under Library."
    )


def test_markup_is_shown_as_text(studio, client, library, tmp_path):
    video = colour(tmp_path / f"{MARKUP}.mp4", seconds=6)
    srt(video.with_suffix(".srt"), "Say &lt;script&gt;alert(2)&lt;/script&gt; to the harbour.")
    (tmp_path / f"{MARKUP} 2.mov").write_text("no video")
    client.index(tmp_path, library)
    plan = timeline(scene(video, text=MARKUP, title=f"<b>{MARKUP}</b>"), audio="narration", captions="track")
    page, _ = studio.open("library", name=MARKUP, library=library, timeline=plan)
    expect(page.locator(".card")).to_contain_text(f"{MARKUP}.mp4")
    expect(page.locator(".skipped")).to_contain_text(MARKUP)
    page.get_by_label("Search the footage").fill("the harbour")
    page.keyboard.press("Enter")
    expect(page.locator(".card")).to_contain_text("<script>alert(2)</script>")
    go_to(page, "Storyboard")
    expect(page.locator(".shot-row")).to_contain_text(f"<b>{MARKUP}</b>")
    cue = "() => document.querySelector('video').textTracks[0].cues?.[0]?.getCueAsHTML().textContent"
    assert eventually(lambda: page.evaluate(cue), 60) == MARKUP
    press(page, "Projects")
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
    assert page.locator("img[src=x], body script").count() == 0


def test_edits_made_while_the_server_is_slow_reach_the_right_scenes(studio, sample):
    plan = timeline(*(scene(sample / "cat.mp4", n, n + 1, f"Line {n}.") for n in range(1, 5)))
    page, project = studio.open("storyboard", timeline=plan)
    select(page, 4)
    held = []
    page.route(f"**/projects/{project}", lambda route: held.append(route) if "edit" in route.request.post_data and not held else route.continue_())  # fmt: skip
    press(page, "Move earlier")
    for number in (1, 2):
        select(page, number)
        press(page, "Delete the scene")
    page.get_by_label("Sentence of scene 4").fill("Still")
    held[0].continue_()
    page.keyboard.type(" typing.", delay=100)
    page.keyboard.press("Enter")
    expect_lines(page, "Still typing.", "Line 3.")
    wait_until_saved(page)
    assert [s.text for s in studio.stored(project).timeline.scenes] == ["Still typing.", "Line 3."]


@pytest.mark.parametrize("seed", [1, 2])
def test_random_use_of_two_tabs_loses_no_edit_and_shows_the_saved_cut(studio, sample, seed):
    """The scenes that there should be, each as its line and whether it is locked, are worked out beside it."""
    chance, lines = random.Random(seed), [f"A {name} is seen." for name in ("cat", "rocket", "horse", "cup of coffee", "coin")]  # fmt: skip
    look = {"audio": "original", "width": 320, "height": 180}
    first, project = studio.open("write", library="sample", script="\n".join(lines), settings=look)
    press(first, "Find shots")
    expect_lines(first, *lines)
    tabs, history, step = [first, studio.tab("storyboard", project)], [[(line, False) for line in lines]], 0
    actions = ["reword", "move", "delete", "lock", "undo", "redo", "reload", "plan"] * 2
    chance.shuffle(actions)
    for action in actions:
        page, film = chance.choice(tabs), list(history[step])
        at = chance.randrange(len(film) - 1)
        text, locked = film[at]
        select(page, at + 1)
        if action == "reload":
            page.reload()
        elif action == "undo" and step:
            press(page, "Undo")
            step -= 1
        elif action == "redo" and step + 1 < len(history):
            press(page, "Redo")
            step += 1
        elif action not in ("undo", "redo"):
            if action == "plan":
                go_to(page, "Write")
                press(page, "Find shots")
                expect(page.locator(".inspector")).to_be_visible()
            elif action == "lock" or locked:
                press(page, "Unlock the scene" if locked else "Lock the scene")
                film[at] = text, not locked
            elif action == "reword":
                film[at] = text.replace(".", " again."), locked
                reword(page, at + 1, film[at][0])
            elif action == "move":
                press(page, "Move later")
                film.insert(at + 1, film.pop(at))
            else:
                press(page, "Delete the scene")
                del film[at]
            history[step + 1 :], step = [film], step + 1
        wait_until_saved(page)
        stored = studio.stored(project).timeline.scenes
        assert [(s.text, s.locked) for s in stored] == history[step], action
        for tab in tabs:
            expect_lines(tab, *(s.text for s in stored))
            expect(tab.locator(".scene .tag", has_text="Locked")).to_have_count(sum(s.locked for s in stored))
            expect(tab.locator(".shot:has(.frame) bdi")).to_have_text([c.title for s in stored for c in clips_of(s)])


def test_the_local_server_is_started_again_and_a_token_is_signed_out(browser, tmp_path):
    home = {"PLOTREEL_HOME": tmp_path / "home", "PLOTREEL_TOKENS": tmp_path / "tokens.json"}
    token = cli("tokens", "add", "editor", "--write", "default", "--file", home["PLOTREEL_TOKENS"]).stdout.strip()
    with serving("--listen", address := free_address(), "--no-browser", command="studio", **home) as process:
        page = browser.new_page()
        page.goto(f"http://{address}/#write")
        page.get_by_label("Token").fill(token)
        press(page, "Sign in")
        expect(page.get_by_label("Script")).to_be_visible()
        [server] = psutil.Process(process.pid).children()
        server.kill()
        page.get_by_label("Project name").fill("Still here")
        page.keyboard.press("Enter")
        expect(page).to_have_title(re.compile("Still here"))
        press(page, "Sign out")
        expect(page.get_by_label("Token")).to_be_visible()
        page.close()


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
