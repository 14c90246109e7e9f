"""What of a shot the frame shows, checked by the pixels of the film."""

import numpy as np
import pytest
from helpers import PICTURES, cli, ffmpeg, frames, near, scene, timeline
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from plotreel.services.render.fonts import Typeface
from plotreel.services.retrieval.framing.bars import picture_in

from plotreel import PlotreelError, load_timeline, save_timeline
from plotreel.media.probing import Media
from plotreel.timeline.framing import Frame, Rect
from plotreel.v1.timeline_pb2 import Box, Framing, RenderSettings, Scene, Span

UPRIGHT = {"width": 180, "height": 320, "captions": "off"}
SHARES = st.floats(0, 1)
# Red, green and blue from left to right.
THIRDS = "-f lavfi -i color=red:size=640x360:duration=4,drawbox=x=213:c=lime:t=fill,drawbox=x=426:c=blue:t=fill"


def picture(name, size):
    return Image.open(PICTURES / name).convert("RGB").resize(size)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """A woman on the left, and a cup on the right."""
    photo = Image.new("RGB", (960, 540), (60, 90, 140))
    photo.paste(picture("astronaut.png", (300, 300)), (0, 120))
    photo.paste(picture("coffee.png", (300, 200)), (660, 200))
    photo.save(path := tmp_path_factory.mktemp("framing") / "table.png")
    return path


def subtitled(name, path):
    frame = picture(name, (640, 360))
    font = ImageFont.truetype(Typeface("").paths[0], 22)
    ImageDraw.Draw(frame).text(
        (320, 325), "I never saw him again after that.", "yellow", font, "ms", stroke_width=2, stroke_fill="black"
    )
    frame.save(still := path.with_name(".still.png"))
    ffmpeg("-loop 1 -t 4 -i", still, "-pix_fmt yuv420p", path)
    return path


@given(
    st.tuples(*[st.integers(64, 4000)] * 4), SHARES, SHARES, SHARES, SHARES, st.sampled_from(["auto", "crop", "bars"])
)
def test_a_window_has_the_films_shape_and_a_crop_stays_in_the_picture(sizes, x, y, end_x, seconds, fit):
    framing = Framing(span=Span(end_seconds=1), picture=Box(top=0.1, right=1, bottom=0.8), placed=True)
    framing.MergeFrom(Framing(subject=Rect(x, y, 0, 0).box(), subject_at_end=Rect(end_x, y, 0, 0).box()))
    frame = Frame(
        framing, Media(PICTURES, *sizes[:2], duration=1), RenderSettings(width=sizes[2], height=sizes[3], fit=fit)
    )
    window = frame.window(seconds)
    assert window.width * sizes[0] / (window.height * sizes[1]) == pytest.approx(sizes[2] / sizes[3], rel=0.006)
    assert window.joined(frame.picture) == pytest.approx(frame.picture if frame.fit == "crop" else window, abs=1e-6)


def test_an_upright_film_is_cropped_to_what_each_line_is_about(client, table, tmp_path):
    plan = timeline(scene(table, 0, 1, "A cup of coffee waits."), scene(table, 5, 6, "She is proud."), **UPRIGHT)
    client.render(plan := client.edit(plan), film := tmp_path / "film.mp4")
    cup, woman = (Rect.of(own.clip.framing.subject).centre[0] for own in plan.scenes)
    assert cup > 0.7 and woman < 0.3
    background = (np.abs(frames(film).astype(int) - (60, 90, 140)).max(3) < 12)[:, 150:200].mean((1, 2))
    assert background.max() < 0.2


def test_a_photos_push_in_keeps_its_subject_where_it_is(client, table, tmp_path):
    client.render(timeline(scene(table, 0, 12, "A cup of coffee."), captions="off"), film := tmp_path / "film.mp4")
    filled = np.abs(frames(film)[[0, -1], 100].astype(int) - (60, 90, 140)).max(2) > 25
    assert filled[1, 160:].sum() > filled[0, 160:].sum() and filled[1, :160].sum() < 0.8 * filled[0, :160].sum()


def test_the_crop_pans_with_a_subject_that_moves(client, tmp_path):
    walk = "[1]scale=220:220[w];[0][w]overlay=x=t*105:y=70:shortest=1"
    ffmpeg(
        "-f lavfi -i color=0x3C5A8C:size=640x360:duration=4 -loop 1 -i",
        PICTURES / "astronaut.png",
        f"-filter_complex {walk}",
        source := tmp_path / "a.mp4",
    )
    client.render(timeline(scene(source, 0, 4, "A woman passes."), **UPRIGHT), film := tmp_path / "film.mp4")
    assert (np.abs(frames(film)[:, 120:200, 70:110].astype(int) - (60, 90, 140)).max(3) < 12).mean((1, 2)).max() < 0.2


def test_with_no_subject_that_fits_the_picture_is_shown_whole(client, tmp_path):
    ffmpeg(THIRDS, source := tmp_path / "a.mp4")
    client.render(timeline(scene(source), **UPRIGHT), film := tmp_path / "film.mp4")
    middle = frames(film)[5, 140:180]
    assert near(middle[:, :50], (255, 0, 0)) and near(middle[:, -50:], (0, 0, 255))


def test_the_users_crop_is_followed_through_a_hold_and_can_be_taken_back(client, tmp_path):
    ffmpeg(THIRDS, source := tmp_path / "a.mp4")
    plan = timeline(scene(source, 0, 1, "One."), Scene(text="Two.", hold=True), **UPRIGHT)
    save_timeline(client.edit(plan), saved := tmp_path / "film.json")
    film = tmp_path / "film.mp4"
    assert not cli("edit", saved, "crop", 2, "--x", 0, "--end-x", 1, "-o", film).returncode
    pictures = frames(film)
    assert (
        near(pictures[0], (255, 0, 0))
        and near(pictures[len(pictures) // 2], (0, 255, 0), 30)
        and near(pictures[-1], (0, 0, 255))
    )
    assert not any(own.clip.framing.placed for own in client.crop(load_timeline(saved), 1).scenes)
    with pytest.raises(PlotreelError, match="Scene 1: the crop's x"):
        client.crop(saved, 1, 7)


def test_the_users_crop_lasts_when_the_film_is_made_again(client, sample):
    story = {"script": "A cat looks around.", "library": "sample", "plan_only": True}
    cropped = client.crop(client.make(None, **story).timeline, 1, 0.2)
    again = client.make(None, **story | {"script": "[A rocket]\n\nA cat looks around."}, earlier=cropped).timeline
    assert again.scenes[0].clip.framing == cropped.scenes[0].clip.framing


@pytest.mark.parametrize("padding", ["640:480:0:60", "800:360:80:0", "800:480:80:40"])
def test_baked_in_bars_are_taken_off(client, tmp_path, padding):
    ffmpeg(THIRDS, f"-vf pad={padding} -t 1", source := tmp_path / "a.mp4")
    client.render(timeline(scene(source)), film := tmp_path / "film.mp4")
    assert frames(film)[5].max(2).min() > 100


def test_a_dark_sky_is_not_a_bar():
    night = Image.new("RGB", (640, 360))
    ImageDraw.Draw(night).ellipse((170, 30, 470, 330), "white")
    horizon = Image.new("RGB", (640, 360))
    horizon.paste("white", (0, 100, 640, 360))
    assert picture_in(np.array(night)[None]) == picture_in(np.array(horizon)[None]) == Rect()


def test_captions_go_above_burnt_in_subtitles(client, tmp_path):
    source = subtitled("brick.png", tmp_path / "a.mp4")
    client.render(
        timeline(scene(source, 0, 1, "A wall stands here."), width=640, height=360), film := tmp_path / "film.mp4"
    )
    changed = np.flatnonzero((np.abs(frames(film)[5].astype(int) - frames(source)[5]).max(2) > 60).sum(1) > 10)
    assert len(changed) > 15 and changed.max() < 308


def test_a_shot_without_subtitles_is_preferred(client, library, tmp_path):
    subtitled("chelsea.png", tmp_path / "1.mp4")
    picture("chelsea.png", (640, 360)).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(still := tmp_path / ".plain.png")
    ffmpeg("-loop 1 -t 4 -i", still, "-pix_fmt yuv420p", plain := tmp_path / "2.mp4")
    made = client.make(None, script="I never saw the cat again.", footage=tmp_path, library=library, plan_only=True)
    assert made.timeline.scenes[0].clip.path == str(plain)
