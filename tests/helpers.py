"""Making small media, looking into films, and running the command line."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from unittest import mock

import av
import imageio_ffmpeg
import numpy as np
import skimage
from prometheus_client.parser import text_string_to_metric_families

from plotreel.models.voice import load_voice, speak, write_wav
from plotreel.runtime.settings import settings
from plotreel.v1.timeline_pb2 import Clip, RenderSettings, Scene, Timeline

ROOT = Path(__file__).parent.parent
PICTURES = Path(skimage.__file__).parent / "data"
PLOTREEL = [sys.executable, "-m", "plotreel"]


def cli(*arguments, **environment):
    command = [*PLOTREEL, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=900)


def ffmpeg(*arguments):
    """Text is split at spaces. Paths are not."""
    words = [word for part in arguments for word in (part.split() if isinstance(part, str) else [f"file:{part}"])]
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def colour(path, name="red", seconds=3, size="160x90", rate=25, options=""):
    ffmpeg(f"-f lavfi -i color={name}:size={size}:rate={rate}:duration={seconds} {options} -pix_fmt yuv420p", path)
    return path


def slideshow(path, *shots, options=""):
    """Each shot is the name of one of scikit-image's pictures, or "black", and its seconds."""
    inputs = []
    for name, seconds in shots:
        picture = ["-f lavfi -i color=black"] if name == "black" else ["-loop 1 -i", PICTURES / name]
        inputs += [f"-t {seconds}", *picture]
    scaled = "".join(f"[{n}]scale=320:240,setsar=1,fps=25,format=yuv420p[v{n}];" for n in range(len(shots)))
    joined = "".join(f"[v{n}]" for n in range(len(shots)))
    ffmpeg(*inputs, f"-filter_complex {scaled}{joined}concat={len(shots)} {options}", path)
    return path


def record(path, text):
    """Gives the time of each word. With no noise in the voice, every take is the same."""
    voice = "en_US-john-medium"
    with mock.patch.object(load_voice(voice).config, "noise_scale", 0.0):
        spoken, rate, times = speak(text.split(), voice)
    write_wav(path, np.pad(spoken, rate // 2), rate)
    return dict(zip(text.split(), np.array(times) + 0.5, strict=True))


def speech(path, text):
    record(path, text)
    return path


def srt(path, *lines, seconds=5):
    def stamp(at):
        return f"{at // 3600:02}:{at // 60 % 60:02}:{at % 60:02},000"

    cues = (f"{n + 1}\n{stamp(n * seconds)} --> {stamp((n + 1) * seconds)}\n{line}\n\n" for n, line in enumerate(lines))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(cues), encoding="utf-8")
    return path


def scene(path, start=0, end=1, text="", **clip):
    return Scene(text=text, clip=Clip(path=str(path), start_seconds=start, end_seconds=end, **clip))


def timeline(*scenes, **look):
    """Small, and with no narrator unless a test asks for one. Its lines are still captioned."""
    quiet = {} if "audio" in look else {"audio": "original", "caption_text": "sentence"}
    return Timeline(scenes=scenes, settings=RenderSettings(**{"width": 320, "height": 180} | quiet | look))


def frames(film):
    with av.open(f"file:{film}") as container:
        return np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


def sound(film, rate=48000):
    return np.frombuffer(ffmpeg("-i", film, f"-f f32le -ac 1 -ar {rate} -"), np.float32)


def stereo(film):
    return np.frombuffer(ffmpeg("-i", film, "-f f32le -ac 2 -ar 48000 -"), np.float32).reshape(-1, 2)


def near(pixels, rgb, tolerance=14):
    return np.abs(pixels.reshape(-1, 3).mean(0) - rgb).max() <= tolerance


def names(ranking):
    return [Path(clip.path).name.partition(".")[0] for clip in ranking.results]


def eventually(condition, seconds=120, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(pause)
    return result


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def serving(*arguments, command="serve", **environment):
    # These servers keep the work that runs in parallel under test.
    environment = os.environ | {"PLOTREEL_THREADS": "2"} | {name: str(value) for name, value in environment.items()}
    started = [*PLOTREEL, command, *arguments]
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(started, env=environment, stderr=log) as server:
        try:
            eventually(lambda: "Serving" in Path(log.name).read_text() or server.poll() is not None)
            assert server.poll() is None, Path(log.name).read_text()
            yield server
        finally:
            server.terminate()


@contextmanager
def settings_from(environment):
    """For this process."""
    with mock.patch.dict(os.environ, environment):
        settings.cache_clear()
        try:
            yield
        finally:
            settings.cache_clear()


def metric(address, name, **labels):
    (connection := HTTPConnection(address)).request("GET", "/metrics")
    with closing(connection):
        families = text_string_to_metric_families(connection.getresponse().read().decode())
    samples = (sample for family in families for sample in family.samples)
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def can_unshare(options):
    return bool(shutil.which("unshare")) and not subprocess.run(["unshare", options, "true"]).returncode
