"""Nothing leaves the machine, and nothing private reaches a film or another user."""

import json
import os
import shutil
import stat
import subprocess
import sys

import pytest
from helpers import PLOTREEL, can_unshare, cli, colour, ffmpeg, scene, slideshow, speech, srt, timeline

from plotreel import save_timeline

READOUTS = {
    "mavic": "FrameCnt: {n}, DiffTime: 33ms\n2024-05-01 10:00:0{n}.123\n[iso: 100] [latitude: 12.345678] [longitude: -45.678901]",
    "phantom": "HOME(-45.6789,12.3456) 2017.08.05 14:11:5{n}\nGPS(-45.6789,12.3456,16) BAROMETER:1.9\nISO:100 Shutter:60",
    "mini": "F/2.8, SS 320.00, ISO 100, EV 0, GPS (-45.6789, 12.3456, 18), D 2{n}.26m, H 6.00m, H.S 2.10m/s",
    "autel": "HOME(W: 45.678901, N: 12.345678) 2021-03-04 10:11:1{n}\nGPS(W: 45.678901, N: 12.345678, 12m)",
    "goggles": "signal:4 ch:1 flightTime:{n} uavBat:16.5V glsBat:11.9V delay:25ms bitrate:25.4Mbps",
    "dashcam": "2023/01/02 12:00:0{n} 45 km/h N12.345678 W45.678901",
    "nmea": "$GPRMC,12351{n},A,1234.56,N,04567.89,W,022.4,084.4,230394,003.1,W*6A",
    "degrees": "12°34'56.7\"N 45°40'44.{n}\"W alt 30",
}


def test_telemetry_is_not_speech(client, library, tmp_path):
    video = colour(tmp_path / ".plain.mp4")
    for name, readout in READOUTS.items():
        shutil.copy(video, tmp_path / f"{name}.mp4")
        log = srt(tmp_path / f"{name}.SRT", *(readout.format(n=n) for n in range(3)), seconds=1)
    ffmpeg("-i", video, "-i", log, "-c:v copy -c:s mov_text", tmp_path / "embedded.mp4")
    srt(
        tmp_path / "talk.srt",
        "We took off at 6:35, with 3.5 tonnes.\nGPS (-45.6789, 12.3456, 18)",
        "10, 9, 8, 7.",
        "Lift-off.",
    )
    report = client.index(tmp_path, library, pictures=False)
    said = " ".join(clip.text for clip in client.search("GPS position", library, limit=50).results)
    assert not report.skipped and "3.5 tonnes" in said and "9, 8" in said and "45.6" not in said
    assert [source.title for source in client.library(library).sources if source.clip_count] == ["Talk"]


def test_a_position_in_an_old_timeline_stays_out_of_the_captions(client, tmp_path):
    plan = timeline(scene(colour(tmp_path / "a.mp4"), text="Above the bay."))
    plan.scenes[0].clip.text = READOUTS["mini"].format(n=1)
    client.render(plan, tmp_path / "film.mp4")
    assert (tmp_path / "film.srt").read_text().endswith("\nAbove the bay.\n\n")


def test_a_tag_that_is_not_utf8_is_read(client, library, tmp_path):
    video = colour(tmp_path / "a.mkv", options="-metadata title=CafX")
    video.write_bytes(video.read_bytes().replace(b"CafX", b"Caf\xe9"))
    client.index(tmp_path, library, pictures=False)
    assert client.library(library).sources[0].title.startswith("Caf")


def test_a_private_file_stays_private_when_it_is_replaced(client, tmp_path):
    source = colour(tmp_path / "a.mp4")
    for text in ("One.", "Two."):
        for file in tmp_path.glob("film.*"):
            file.chmod(0o600)
        save_timeline(plan := timeline(scene(source, text=text)), tmp_path / "film.json")
        client.render(plan, tmp_path / "film.mp4")
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.glob("film.*")}
    assert modes == dict.fromkeys(["film.mp4", "film.srt", "film.json", "film.json.1.bak"], 0o600)


@pytest.mark.skipif(not can_unshare("-rn"), reason="a network namespace cannot be made here")
def test_a_whole_film_makes_no_outward_connection(client, library, tmp_path):
    """In a namespace with no network, the kernel counts each attempt as a packet with no route."""
    (footage := tmp_path / "footage").mkdir()
    picture, voice = slideshow(tmp_path / "v.mp4", ("chelsea.png", 5)), speech(tmp_path / "v.wav", "The cat is asleep.")
    ffmpeg("-i", picture, "-i", voice, footage / "cat.mp4")
    make = ["make", "--genre", "mystery", "--sentences", "2", "--drafts", "1", "--seed", "1", "--footage", footage, "--size", "160x90"]  # fmt: skip
    # This run fetches the models.
    assert cli(*make, "--library", library, "-o", tmp_path / "first.mp4").returncode == 0
    counted = '"$@" >&2 && cat /proc/net/snmp /proc/net/snmp6'
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name and name != "CI"}
    done = subprocess.run(
        ["unshare", "-rn", "sh", "-c", counted, "sh", *PLOTREEL, *make, "-o", tmp_path / "film.mp4"],
        env=environment | {"PLOTREEL_HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
    )
    assert (tmp_path / "film.mp4").exists(), done.stderr
    rows = [line.split() for line in done.stdout.splitlines()]
    counts = dict(zip(rows[0], rows[1], strict=True)) | dict(row for row in rows if len(row) == 2)
    assert (counts["OutNoRoutes"], counts.get("Ip6OutNoRoutes", "0")) == ("0", "0")


def test_importing_plotreel_switches_telemetry_off():
    check = "import plotreel, os, json; print(json.dumps(dict(os.environ)))"
    environment = json.loads(subprocess.check_output([sys.executable, "-c", check], env={}))
    assert environment["ORT_DISABLE_TELEMETRY"] == environment["HF_HUB_DISABLE_TELEMETRY"] == "1"
