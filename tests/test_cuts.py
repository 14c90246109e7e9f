"""Moving cuts, and playing a film before it is rendered."""

import io
from pathlib import Path

import av
import numpy as np
import pytest
from helpers import colour, ffmpeg, frames, scene, slideshow, sound, timeline
from hypothesis import given
from hypothesis import strategies as st
from plotreel.services.orchestrator.edits.rolling import roll

from plotreel.timeline.clips import clips_of, played_clips, seconds_of
from plotreel.v1.edits_pb2 import Edit
from plotreel.v1.render_pb2 import PlanPlaybackRequest, PlayRequest


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    return [colour(tmp_path_factory.mktemp(name) / f"{name}.mp4", name, seconds=6) for name in ("red", "lime", "blue")]


def three(videos, **look):
    film = timeline(*(scene(video, 2, 4, video.stem) for video in videos), fps="25", **look)
    for named in film.scenes:
        named.id = named.text
    return film


def shots(film):
    return [[(Path(c.path).stem, c.start_seconds, c.end_seconds) for c in clips_of(s)] for s in film.scenes]


@given(moves=st.lists(st.tuples(st.sampled_from([0, 1]), st.floats(-8, 8)), max_size=6))
def test_no_moving_of_cuts_moves_a_scene_loses_a_shot_or_leaves_a_source(videos, moves):
    film = three(videos)
    for shot, seconds in moves:
        roll(film, next(clip for clip in played_clips(film) if clip.path == str(videos[shot])), seconds)
    assert [seconds_of(scene) for scene in film.scenes] == pytest.approx([2, 2, 2])
    for video in videos:
        own = [clip for clip in played_clips(film) if clip.path == str(video)]
        assert own[0].start_seconds >= 0 and own[-1].end_seconds <= 6
        assert sum(c.end_seconds - c.start_seconds for c in own) == pytest.approx(own[-1].end_seconds - own[0].start_seconds)  # fmt: skip


def test_a_moved_cut_keeps_the_frames_in_place_and_leaves_nothing_behind_when_its_shot_goes(client, videos):
    rolled = client.edit(three(videos), Edit(scene=1, roll_seconds=-0.6), Edit(scene=2, roll_seconds=0.4))
    assert shots(rolled) == [
        [("red", 2, 3.4), ("lime", 1.4, 2)],
        [("lime", 2, 4)],
        [("lime", 4, 4.4), ("blue", 2.4, 4)],
    ]
    assert client.edit(rolled) == rolled
    deleted = client.delete_scene(rolled, 2)
    assert [[shot[0] for shot in scene] for scene in shots(deleted)] == [["red"], ["blue"]]
    assert [seconds_of(scene) for scene in deleted.scenes] == pytest.approx([2, 2])


def test_the_pieces_that_are_played_show_and_sound_as_the_render_does(client, tmp_path):
    video = slideshow(tmp_path / "video.mp4", ("coffee.png", 3), ("rocket.jpg", 4))
    ffmpeg("-i", video, "-vframes 1", tmp_path / "photo.jpg")
    ffmpeg("-f lavfi -i sine=220:duration=20", tmp_path / "music.wav")
    scenes = (
        scene(video, 1, 5, "The first line is this one."),
        scene(tmp_path / "photo.jpg", 0, 4, "And then a second."),
    )
    scenes[0].fade_in = scenes[1].fade_out = True
    look = {"audio": "narration", "crossfade_seconds": 1, "music": str(tmp_path / "music.wav"), "captions": "words"}
    film = client.edit(timeline(*scenes, **look))
    client.render(film, tmp_path / "film.mp4")
    plan = client.stubs.render.PlanPlayback(PlanPlaybackRequest(timeline=film))

    def decoded(is_sound, count):
        for place in range(count):
            data = client.stubs.render.Play(PlayRequest(timeline=film, sound=is_sound, place=place)).data
            with av.open(io.BytesIO(data)) as piece:
                yield from piece.decode(piece.streams[0])

    seen = np.array([frame.to_ndarray(format="rgb24") for frame in decoded(False, len(plan.picture))])
    assert np.abs(seen.astype(int) - frames(tmp_path / "film.mp4")).mean((1, 2, 3)).max() < 6
    heard = np.concatenate([frame.to_ndarray()[0, ::2] for frame in decoded(True, len(plan.sound))]) / 2**15
    mastered = sound(tmp_path / "film.mp4")[: len(heard)] / np.sqrt(2)
    assert len(heard) == 48000 * plan.seconds and np.corrcoef(heard, mastered)[0, 1] > 0.97
    assert abs(20 * np.log10(heard.std() / mastered.std())) < 4
