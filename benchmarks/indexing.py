"""Indexing from a cold command line, beside the usual ways."""

import sys

from harness import baseline, data, plotreel, scratch, show, timed, unpack
from imageio_ffmpeg import get_ffmpeg_exe


def compare(name, folder, queries, rival, *options):
    ours = plotreel("index", folder, "--library", name, *options)
    again = plotreel("index", folder, "--library", name)
    theirs = baseline(rival, folder, queries)
    usual = theirs.rows()[0]
    show(f"{name}, usual way", **usual, peak_mb=theirs.peak_mb)
    show(name, seconds=ours.seconds, speed_up=usual["seconds"] / ours.seconds, peak_mb=ours.peak_mb)
    show(f"{name}, unchanged", seconds=again.seconds, share_of_first=again.seconds / ours.seconds)


def lengths(work):
    """One real clip, looped to 2 and to 20 minutes."""
    for minutes in (2, 20):
        (folder := work / f"minutes-{minutes}").mkdir()
        clip = data() / "footage/open/tears-of-steel-battle.webm"
        timed(get_ffmpeg_exe(), "-stream_loop", -1, "-i", clip, "-t", 60 * minutes, "-c", "copy", folder / "long.webm")
        run = plotreel("index", folder, "--library", folder.name, "--no-transcribe")
        show(f"a video of {minutes} minutes", seconds=run.seconds, peak_mb=run.peak_mb)


with scratch() as work:
    if "lengths" in sys.argv or len(sys.argv) == 1:
        lengths(work)
    if "transcripts" in sys.argv or len(sys.argv) == 1:
        compare("cooking", unpack("cooking", work), data() / "queries/cooking.jsonl", "transcripts")
    if "video" in sys.argv or len(sys.argv) == 1:
        queries = data() / "queries/footage.jsonl"
        compare("footage", data() / "footage", queries, "shots", "--no-transcribe")
        show(
            "footage, quality", **plotreel("evaluate", "retrieval", queries, "--library", "footage", "--json").rows()[0]
        )
        speech = plotreel("index", data() / "footage", "--library", "footage", "--transcribe")
        show("footage, transcription", seconds=speech.seconds, peak_mb=speech.peak_mb)
