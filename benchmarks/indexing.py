"""Indexing from a cold command line, beside the usual ways."""

from harness import baseline, data, plotreel, run_parts, show
from inputs import long_video, unpack


def compare(name, folder, queries, rival, *options):
    ours = plotreel("index", folder, "--library", name, *options)
    again = plotreel("index", folder, "--library", name)
    theirs = baseline(rival, folder, queries)
    usual = theirs.rows()[0]
    show(f"{name}, usual way", **usual, peak_mb=theirs.peak_mb)
    show(name, seconds=ours.seconds, speed_up=usual["seconds"] / ours.seconds, peak_mb=ours.peak_mb)
    show(f"{name}, unchanged", seconds=again.seconds, share_of_first=again.seconds / ours.seconds)


def transcripts(work):
    compare("cooking", unpack("cooking", work), data() / "queries/cooking.jsonl", "transcripts")


def video(work):
    compare("footage", data() / "footage", queries := data() / "queries/footage.jsonl", "shots", "--no-transcribe")
    show("footage, quality", **plotreel("evaluate", "retrieval", queries, "--library", "footage", "--json").rows()[0])
    speech = plotreel("index", data() / "footage", "--library", "footage", "--transcribe")
    show("footage, transcription", seconds=speech.seconds, peak_mb=speech.peak_mb)


def lengths(work):
    (script := work / "script.txt").write_text("A squirrel eats a nut.\nA rocket lifts off.\nScooters ride by.")
    for minutes in (6, 60):
        run = plotreel("index", folder := long_video(minutes, work), "--library", folder.name)
        show(f"{minutes} minutes of 1080p", seconds=run.seconds, peak_mb=run.peak_mb)
        run = plotreel("make", "--script", script, "--library", folder.name, "-o", work / "film.mp4")
        show("three scenes from it", seconds=run.seconds, peak_mb=run.peak_mb)


run_parts(transcripts, video, lengths)
