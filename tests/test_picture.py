import av
import numpy as np
import pytest
from helpers import colour, ffmpeg, frames, near, scene, timeline
from hypothesis import given
from hypothesis import strategies as st
from plotreel.services.render.lettering import Lettering, wrap

from plotreel import PlotreelError
from plotreel.timeline.titles import FICTION, credit_cards, title_card
from plotreel.v1.timeline_pb2 import RenderSettings

RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture
def lettered(client, tmp_path):
    """Where a caption puts ink on a black picture."""
    source = colour(tmp_path / "black.mp4", "black")

    def render(text, **settings):
        client.render(
            timeline(scene(source, 0, 0.2, text), **{"width": 1280, "height": 720} | settings), tmp_path / "film.mp4"
        )
        return frames(tmp_path / "film.mp4")[0, :, :, 1] > 140

    return render


def width(ink):
    return np.ptp(np.flatnonzero(ink.any(0)))


@pytest.mark.parametrize(("fit", "top"), [("crop", RED), ("bars", (0, 0, 0)), ("blur", (153, 0, 0))])
def test_an_upright_film_from_wide_footage(client, tmp_path, fit, top):
    client.render(timeline(scene(colour(tmp_path / "a.mp4")), width=180, height=320, fit=fit), tmp_path / "film.mp4")
    frame = frames(tmp_path / "film.mp4")[3]
    assert frame.shape == (320, 180, 3) and near(frame[:90], top) and near(frame[120:200], RED)


@pytest.mark.parametrize("size", [(360, 640), (180, 320), (406, 720), (90, 160)])
def test_the_blurred_fill_keeps_its_colour_at_any_size(client, tmp_path, size):
    plan = timeline(scene(colour(tmp_path / "a.mp4", "gray", size="480x270"), 0, 0.2), width=size[0], height=size[1])
    client.render(plan, tmp_path / "film.mp4")
    assert np.ptp(frames(tmp_path / "film.mp4")[2].astype(int), axis=2).max() < 8


def test_a_cross_fade_blends_and_keeps_the_length(client, tmp_path):
    scenes = scene(colour(tmp_path / "a.mp4")), scene(colour(tmp_path / "b.mp4", "blue"), 0, 2)
    client.render(timeline(*scenes, crossfade_seconds=0.8, draft=True), tmp_path / "film.mp4")
    pictures = frames(tmp_path / "film.mp4")
    assert (
        len(pictures) == 75
        and near(pictures[24], RED)
        and near(pictures[35], (128, 0, 128), 20)
        and near(pictures[46], BLUE)
    )


def test_the_rate_follows_most_of_the_footage(client, tmp_path):
    ntsc, pal = colour(tmp_path / "a.mp4", rate="30000/1001"), colour(tmp_path / "b.mp4")
    client.render(timeline(scene(pal), scene(ntsc, 0, 2)), tmp_path / "film.mp4")
    with av.open(str(tmp_path / "film.mp4")) as container:
        times = sorted(packet.pts for packet in container.demux(video=0) if packet.size)
        assert {float(step * container.streams.video[0].time_base) for step in map(int, np.diff(times))} == {
            1001 / 30000
        }


def test_titles_say_fiction_and_credit_by_title(client, tmp_path):
    plan = timeline(
        scene(colour(tmp_path / "a.mp4"), title="Harbour 🔥"), scene(colour(tmp_path / "secret.mp4")), titles=True
    )
    plan.title, plan.fiction = "Tide", True
    assert [block[0] for card in title_card(plan) + credit_cards(plan) for block in card.blocks] == ["Tide", FICTION, "Footage", "Harbour 🔥", "and 1 untitled clip"]  # fmt: skip
    client.render(plan, tmp_path / "film.mp4")
    pictures = frames(tmp_path / "film.mp4")
    assert len(pictures) == 200 and near(pictures[75:125], RED)
    assert pictures[10].max() > 200 > 40 > pictures[10].mean() and pictures[-1].max() > 200


@pytest.mark.parametrize("size", [(1280, 720), (720, 1280)])
def test_a_long_caption_is_paged_inside_the_safe_area(lettered, tmp_path, size):
    text = "WHEN WE WOKE, the wide warm morning was moving over the meadows and mountains, and " * 2 + "we went west."
    rows, columns = np.nonzero(lettered(text, width=size[0], height=size[1]))
    assert 0.05 * size[0] < columns.min() < columns.max() < 0.95 * size[0] and rows.max() < 0.95 * size[1]
    cues = [cue.split("\n")[2:] for cue in (tmp_path / "film.srt").read_text().strip().split("\n\n")]
    assert len(cues) > 1 and max(map(len, cues)) == 2 and " ".join(line for cue in cues for line in cue) == text


@given(st.lists(st.text("abW語。", min_size=1, max_size=40), min_size=1, max_size=20), st.integers(5, 40))
def test_wrapping_loses_nothing_and_fits(words, room):
    lines = wrap(" ".join(words), room, len, multiple=2)
    assert "".join(lines) == " ".join(words) and max(map(len, lines)) <= room


def test_braces_and_backslashes_are_drawn_as_typed(lettered, tmp_path):
    text = r"a {\b1} \N \h \{x} %{pts} <i> \ "
    expected = Lettering(RenderSettings(width=1280, height=720))
    assert width(lettered(text)) == pytest.approx(expected.typeface.width(text.strip()) * expected.size, rel=0.04)
    assert text.strip() in (tmp_path / "film.srt").read_text()


@pytest.mark.parametrize(
    "pair",
    [
        ("éñøß", "çüłž"),
        ("жили", "были"),
        ("سلام", "كتاب"),
        ("東京の", "北京人"),
        ("한국", "서울"),
        ("สวัสดี", "ขอบคุณ"),
        ("🔥🚀", "❤️👩‍🚀"),
    ],
)
def test_other_scripts_get_their_own_glyphs(lettered, pair):
    """Boxes for missing glyphs would be the same for both words."""
    first, second = map(lettered, pair)
    assert first.sum() > 300 and (first != second).sum() > 200


def test_arabic_is_joined_and_runs_from_the_right(lettered):
    assert width(lettered("ببببببب")) < 0.6 * width(lettered("ب\u200c" * 7))
    ink = lettered("ببببببب IIII")
    tallest = np.flatnonzero(ink[np.flatnonzero(ink.any(1))[2]])
    assert tallest.max() < 640


def test_a_script_with_no_font_stops_and_names_one(lettered, tmp_path):
    with pytest.raises(PlotreelError, match=r"Scene 1.*Noto Sans Tibetan"):
        lettered("བཀྲ་ཤིས")
    assert not (tmp_path / "film.mp4").exists()


def test_captions_as_a_track_or_off(lettered, tmp_path):
    assert not lettered("Hello.", captions="off").any()
    assert not lettered("สวัสดี {a} <b>", captions="track").any()
    with av.open(str(tmp_path / "film.mp4")) as container:
        packets = b"".join(map(bytes, container.demux(subtitles=0)))
    assert "สวัสดี {a} <b>" in packets.decode(errors="ignore").replace("\u2060", "")
    assert b"-->" in ffmpeg("-i", tmp_path / "film.mp4", "-f srt -")
