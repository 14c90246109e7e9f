"""Giving every line of a script its pictures, on the sample footage."""

from pathlib import Path

import pytest
from helpers import frames, srt

from plotreel import PlotreelError
from plotreel.timeline.clips import clips_of, played_clips
from plotreel.timeline.timing import LEAD_SECONDS
from plotreel.v1.render_pb2 import NarrateRequest
from plotreel.v1.timeline_pb2 import RenderSettings

GERMAN = "Die Rakete steht auf der Startrampe. Eine Katze schaut zu."


@pytest.fixture
def plan(client, sample):
    def plan(script, **options):
        return client.make(None, script=script, library="sample", plan_only=True, **options).timeline

    return plan


def shown(scene):
    return [Path(clip.path).stem for clip in clips_of(scene)]


def test_three_things_get_three_shots_that_arrive_with_their_words(client, plan):
    line = "A tabby cat stares at us, an espresso cools in its cup, and a rocket waits on its launch pad."
    [scene] = plan(line).scenes
    assert shown(scene) == ["cat", "coffee", "rocket"] and not scene.weak
    words = client.stubs.render.Narrate(NarrateRequest(texts=[line])).lines[0].words
    first, second, _ = (clip.end_seconds - clip.start_seconds for clip in clips_of(scene))
    heard = [LEAD_SECONDS + words[at].start_seconds for at in (6, 13)]
    assert [first, first + second] == pytest.approx(heard, abs=0.2)


def test_a_direction_is_searched_for_and_short_lines_share_its_shot(plan):
    first, second, third = plan(
        "[CU a cup of coffee]\nMonday. So it goes.\n\n[Penguins on the ice]\nA cat is watching."
    ).scenes
    assert shown(first) == shown(second) == ["coffee"] and second.hold and not (first.weak or second.weak)
    assert second.clip.start_seconds == first.clip.end_seconds
    assert shown(third) == ["cat"] and "direction" in third.weak_reason and third.wanted == ["Penguins on the ice"]


def test_lines_that_show_nothing_get_live_action_and_no_card_or_flash_frame(plan):
    film = plan("A rocket stands on its launch pad.\nNobody could say whether it had all been worth the trouble.\nA fat rabbit stretches outside its burrow.\nThe astronaut smiles.")  # fmt: skip
    assert all(clips_of(scene) and not scene.card_seconds for scene in film.scenes)
    assert "rabbit" not in [name for scene in film.scenes for name in shown(scene)] and film.scenes[2].weak
    assert min(clip.end_seconds - clip.start_seconds for clip in played_clips(film)) >= 1
    assert (
        shown(plan("A cat is watching.\nThe astronaut smiles.\nA cartoon rabbit stretches.").scenes[2])[0] == "rabbit"
    )


def test_a_shot_with_no_words_does_not_make_the_film_fiction(plan):
    film = plan("Video,Audio\nA rocket,VO: We wait.\nA cat,MUSIC UP")
    assert (shown(film.scenes[1]), film.scenes[1].text, film.fiction) == (["cat"], "", False)


def test_a_library_with_nothing_on_the_subject_gives_cards(client, library, tmp_path):
    srt(tmp_path / "a.srt", "We knead the dough and bake the bread.")
    film = client.make(None, script="Penguins slide across the ice.", footage=tmp_path, library=library, plan_only=True)
    [scene] = film.timeline.scenes
    assert not clips_of(scene) and scene.weak and scene.wanted == [scene.text] and scene.alternatives


def test_fades_supers_pauses_and_cards_reach_the_film(client, sample, tmp_path):
    def made(name, script):
        look = RenderSettings(width=320, height=180, titles=False, captions="off")
        result = client.make(tmp_path / f"{name}.mp4", script=script, library="sample", settings=look)
        return result.timeline, frames(tmp_path / f"{name}.mp4").astype(float)

    _, plain = made("plain", "A cat is watching us all.")
    film, staged = made("staged", "FADE IN:\n\nSUPER: Monday\n\nA cat is watching us all. (pause 2s)\n\nFADE OUT.\n\n[END CARD: Give today]")  # fmt: skip
    card = round(25 * film.scenes[1].film_seconds)
    assert card > len(plain) + 25 and staged[0].max() < 8 and staged[card - 1].max() < 8 and staged[-1].max() > 200
    assert staged[40, 16:26, 140:180].min() < 40 < plain[40, 16:26, 140:180].mean() < 230 < staged[40, 16:26, 140:180].max()  # fmt: skip
    assert "Give" not in (tmp_path / "staged.srt").read_text() and not film.scenes[1].weak


def test_another_language_is_planned_with_no_voice_and_never_read_by_an_english_one(client, sample, tmp_path):
    # Piper has no Zulu voice, so this does not depend on what can be downloaded.
    options = {"script": GERMAN, "library": "sample", "settings": RenderSettings(language="zu")}
    film = client.make(None, plan_only=True, **options).timeline
    assert not film.settings.voice and film.scenes[1].film_seconds > 2
    for attempt in (lambda path: client.make(path, **options), lambda path: client.render(film, path)):
        with pytest.raises(PlotreelError, match="No voice for Zulu"):
            attempt(tmp_path / "film.mp4")


def test_a_german_script_finds_its_pictures_and_a_german_voice(plan):
    film = plan(GERMAN, settings=RenderSettings(audio="original"))
    assert (film.settings.language, film.settings.voice[:3]) == ("de", "de_")
    assert [shown(scene)[0] for scene in film.scenes] == ["rocket", "cat"]
