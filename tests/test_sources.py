"""Every kind of source, checked by the pixels and samples of the film."""

import av
import numpy as np
import pytest
from helpers import PICTURES, colour, ffmpeg, frames, near, scene, sound, timeline
from PIL import Image, ImageCms
from plotreel.services.retrieval.index import shots

from plotreel.errors import Unavailable
from plotreel.media import decoding
from plotreel.media.probing import probe
from plotreel.media.stills import open_photo
from plotreel.storage.s3 import Object, Stat

RED, BLUE = (255, 0, 0), (0, 0, 255)
# Red on the left and blue on the right.
HALVES = "-f lavfi -i color=red:size=160x180:duration=2,pad=320:180:0:0:blue"


@pytest.fixture
def film(client, tmp_path):
    def render(*scenes, **settings):
        client.render(timeline(*scenes, **{"fit": "bars"} | settings), tmp_path / "film.mp4")
        return tmp_path / "film.mp4"

    return render


def indexed(path):
    return next(iter(list(shots.frames(probe(path), 224, 0.5)))).pixels


def pitch(samples):
    return np.argmax(np.abs(np.fft.rfft(samples[4800:28800]))) * 2


def test_a_rotation_flag(film, tmp_path):
    ffmpeg(HALVES, tmp_path / "flat.mp4")
    ffmpeg("-display_rotation 90 -i", tmp_path / "flat.mp4", "-c copy", source := tmp_path / "phone.mp4")
    frame = frames(film(scene(source)))[5]
    assert near(frame[:80, 120:200], BLUE) and near(frame[100:, 120:200], RED) and near(frame[:, :100], (0, 0, 0))
    assert near(indexed(source)[:100], BLUE)


def test_pixels_that_are_not_square(film, tmp_path):
    ffmpeg(HALVES, "-vf scale=180:180,setsar=16/9", source := tmp_path / "dv.mp4")
    frame = frames(film(scene(source)))[5]
    assert near(frame[:, :20], RED) and near(frame[:, -20:], BLUE)


def test_interlacing_leaves_no_combs(film, tmp_path):
    bar = "color=black:size=320x180:rate=50:duration=2[b];color=white:size=30x180:rate=50[w];[b][w]overlay=x=n*6:shortest=1"
    ffmpeg(
        f"-f lavfi -i {bar},tinterlace=interleave_top,setfield=tff -flags +ilme+ildct -c:v mpeg2video -q:v 2",
        source := tmp_path / "tv.ts",
    )

    def combing(frame):
        return np.abs(np.diff(frame[20:-20, :, 1].astype(int), axis=0)).mean()

    assert combing(frames(film(scene(source)))[10]) < combing(frames(source)[10]) / 10


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_is_tone_mapped_and_tagged(film, tmp_path, transfer):
    to_hdr = f"format=gbrpf32le,setparams=color_trc=bt709:color_primaries=bt709,zscale=t=linear,format=gbrpf32le,zscale=p=2020:t={transfer}:m=2020_ncl:r=tv:npl=203,format=yuv420p10le"
    ffmpeg(
        f"-f lavfi -i color=0xA04830:size=320x180:duration=1 -vf {to_hdr} -c:v libx265 -x265-params log-level=0",
        source := tmp_path / "hdr.mp4",
    )
    assert not near(frames(source), (160, 72, 48))
    output = film(scene(source))
    assert near(frames(output), (160, 72, 48), 10)
    assert near(indexed(source), (160, 72, 48))
    with av.open(str(output)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.color_trc, codec.color_primaries, codec.colorspace, codec.pix_fmt) == (1, 1, 1, "yuv420p")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("odd.mkv", "-vf scale=321:181 -pix_fmt yuv444p"),
        ("ten.mov", "-c:v prores -pix_fmt yuv422p10le"),
        ("full.avi", "-c:v mjpeg -pix_fmt yuvj420p -q:v 2"),
        ("old.ogv", "-q:v 8"),
        ('-it\'s "50%d" [a]: b;c,{x}\\.mp4', ""),
    ],
)
def test_formats_sizes_and_names(film, tmp_path, name, options):
    ffmpeg(HALVES, options, source := tmp_path / name)
    frame = frames(film(scene(source, 0.5, 1.5)))[5]
    assert near(frame[:, 5:150], RED) and near(frame[:, 170:-5], BLUE)


def test_cover_art_is_not_the_picture(film, tmp_path):
    cover = "-map 1 -map 0 -c:v:0 png -disposition:v:0 attached_pic -c:v:1 libx264"
    ffmpeg("-i", colour(tmp_path / "a.mp4"), "-i", PICTURES / "coffee.png", cover, source := tmp_path / "b.mp4")
    assert near(frames(film(scene(source))), RED)


@pytest.mark.parametrize("layout", ["mono|c0=c0", "5.1|FC=c0"])
def test_mono_and_surround_reach_both_ears(film, tmp_path, layout):
    source = colour(tmp_path / "a.mp4", options=f"-f lavfi -i sine=500:duration=3 -af pan={layout}")
    stereo = np.frombuffer(ffmpeg("-i", film(scene(source)), "-f f32le -"), np.float32).reshape(-1, 2)
    assert pitch(stereo[:, 0]) == pitch(stereo[:, 1]) == 500
    assert stereo[:, 0].std() == pytest.approx(stereo[:, 1].std(), rel=0.05) and stereo.std() > 0.05


def test_one_of_several_audio_tracks(film, tmp_path):
    tracks = "-f lavfi -i sine=300:duration=3 -f lavfi -i sine=900:duration=3 -map 0 -map 1 -map 2"
    source = colour(tmp_path / "a.mkv", options=tracks)
    samples = sound(film(scene(source), scene(source, 1, 2, audio_track=1)))
    assert (pitch(samples), pitch(samples[48000:])) == (300, 900)


def flash_and_beep(path, rate, options=""):
    """White, and a tone, for 0.2 s from each whole second."""
    picture = f"color=black:size=64x64:rate={rate}:duration=12,negate=enable='lt(mod(t+0.001,1),0.2)'"
    ffmpeg(f"-f lavfi -i {picture} -f lavfi -i aevalsrc='sin(6283*t)*lt(mod(t,1),0.2)/2':s=48000:d=12 {options}", path)
    return path


def onsets(active, gap):
    on = np.flatnonzero(active)
    return on[np.diff(on, prepend=-(10**9)) > gap]


def test_sound_and_picture_stay_together_over_200_scenes(film, tmp_path):
    sources = [
        flash_and_beep(tmp_path / "film-rate.mp4", "24000/1001"),
        flash_and_beep(tmp_path / "pal.mkv", 25),
        flash_and_beep(tmp_path / "ntsc.mov", "30000/1001"),
        flash_and_beep(
            tmp_path / "variable.mp4", 60, "-vf select='lt(mod(t+0.001,1),0.25)+not(mod(n,7))' -fps_mode vfr"
        ),
        flash_and_beep(tmp_path / "late-start.ts", 25, "-output_ts_offset 600"),
    ]
    scenes = [scene(sources[n % 5], (start := 1 + n % 9) - 0.27, start + 0.33 + n % 3 / 50) for n in range(200)]
    output = film(*scenes, width=64, height=64, fps="30000/1001")
    flashes = onsets(frames(output).mean((1, 2, 3)) > 128, 3) * 1001 / 30000
    beeps = onsets(np.abs(sound(output)) > 0.05, 4800) / 48000
    assert len(flashes) == len(beeps) == 200
    # A source's own flash comes on its next frame after the beep, so its lag is taken off.
    lags = [
        np.ceil((1 + n % 9 - 0.001) * r) / r - (1 + n % 9)
        for n in range(200)
        for r in [(24 / 1.001, 25, 30 / 1.001, 60, 25)[n % 5]]
    ]
    assert np.abs(flashes - beeps - lags).max() < 1001 / 30000


def test_a_photo_is_upright_and_moves_slowly(film, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    upright = Image.open(PICTURES / "coffee.png").resize((320, 180))
    upright.rotate(90, expand=True).save(source := tmp_path / "a%d.jpg", exif=exif, quality=95)
    pictures = frames(film(scene(source, 0, 4))).astype(int)
    assert len(pictures) == 100 and np.abs(pictures[0] - np.asarray(upright)).mean() < 6
    assert np.abs(pictures[-1] - pictures[0]).mean() > 8 > 3 * np.abs(np.diff(pictures, axis=0)).mean((1, 2, 3)).max()


def test_a_stream_from_s3_that_breaks_off_is_not_taken_for_the_end(tmp_path, monkeypatch):
    ffmpeg("-f lavfi -i testsrc2=duration=4 -movflags +faststart", video := tmp_path / "a.mp4")
    data = video.read_bytes()
    monkeypatch.setattr(Object, "stat", lambda self: Stat(len(data), 0))
    monkeypatch.setattr(Object, "chunks", lambda self, start: [data[start : len(data) * 2 // 5]])
    with pytest.raises(Unavailable):
        decoding.run(decoding.source(Object("s3://films/a.mp4")).output("-", format="null"), 60)


def test_a_photos_colours_are_brought_to_srgb(film, tmp_path):
    wanted, srgb = (200, 60, 40), ImageCms.createProfile("sRGB")
    # sRGB with its red and green swapped.
    swapped = (
        ImageCms.ImageCmsProfile(srgb)
        .tobytes()
        .replace(b"rXYZ", b"temp")
        .replace(b"gXYZ", b"rXYZ")
        .replace(b"temp", b"gXYZ")
    )
    for suffix in ("jpg", "png", "heic", "tif"):
        Image.new("RGB", (320, 180), (60, 200, 40)).save(tmp_path / f"profiled.{suffix}", icc_profile=swapped)
    Image.new("RGB", (320, 180), wanted).save(tmp_path / "damaged.jpg", icc_profile=swapped[:90])
    for name, (curve, coded) in {
        "hdr.png": ("bt709", "p=2020:t=smpte2084:npl=203"),
        "p3.png": ("iec61966-2-1", "p=smpte432:t=iec61966-2-1"),
    }.items():
        wide = f"format=gbrpf32le,setparams=color_trc={curve}:color_primaries=bt709,zscale=t=linear,zscale={coded},format=rgb48be"
        ffmpeg(f"-f lavfi -i color=0xC83C28:size=320x180 -vf {wide} -frames:v 1", tmp_path / name)
    photos = sorted(tmp_path.iterdir())
    pictures = frames(film(*(scene(photo, 0, 0.2) for photo in photos)))
    assert [photo.name for at, photo in enumerate(photos) if not near(pictures[5 * at], wanted, 10)] == []


def test_a_photos_size_is_as_it_is_shown(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    for suffix in ("jpg", "png", "heic", "tif", "webp", "avif"):
        Image.new("RGB", (1200, 600)).save(path := tmp_path / f"a.{suffix}", exif=exif.tobytes())
        assert (probe(path).width, probe(path).height) == open_photo(probe(path), 1200).size == (600, 1200), suffix


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mov", "-c:v qtrle"), ("b.mov", "-c:v prores_ks -pix_fmt yuva444p10le"), ("a.webm", "-pix_fmt yuva420p")],
)
def test_what_is_stored_under_transparency_is_never_seen(film, tmp_path, name, options):
    hide = "format=rgba,drawbox=w=iw/2:c=0x00ff00@0:t=fill:replace=1"
    ffmpeg(HALVES, f"-vf {hide} -t 0.4 {options}", source := tmp_path / name)
    frame = frames(film(scene(source, 0, 0.4)))[3]
    assert near(frame[:, :150], (0, 0, 0)) and near(frame[:, 170:], BLUE) and near(indexed(source)[:, :100], (0, 0, 0))


@pytest.mark.parametrize("name", ["screen.mp4", "screen.mkv"])
def test_a_variable_rate_is_followed_to_the_last_frame(film, tmp_path, name):
    """Red for three seconds, in a few frames, and then one of blue."""
    picture = (
        "color=red:size=320x180:rate=10:duration=3.1,drawbox=c=blue:t=fill:enable='gte(t,3)',select='lt(n,3)+eq(n,30)'"
    )
    ffmpeg(f"-f lavfi -i {picture} -fps_mode vfr", source := tmp_path / name)
    assert probe(source).duration > 3.03
    pictures = frames(film(scene(source, 2, probe(source).duration), fps="25"))
    assert near(pictures[:25], RED) and near(pictures[25:], BLUE)
