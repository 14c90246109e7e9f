"""Finding pictures, and choosing a film's. Name the parts to run, or none for all."""

import json
import tarfile
from pathlib import Path

from harness import baseline, clocked, data, forget_renders, plotreel, run_parts, show
from inputs import film_sentences, unpack


def pictures(name, work):
    with tarfile.open(data() / f"pictures/{name}.tar") as archive:
        archive.extractall(work / name, filter="data")
    return work / name


def photos(work, client):
    client.index(folder := pictures("photos", work), "photos")
    files = sorted(data().glob("queries/photos.*.jsonl"))
    for file, plain in zip(files, baseline("plain_siglip", folder, *files).rows(), strict=True):
        [ours] = plotreel("evaluate", "retrieval", file, "--library", "photos", "--json").rows()
        show(file.stem, plotreel=ours["r_at_1"], plain=plain["r_at_1"])


def letters(text):
    return "".join(filter(str.isalnum, text))


def books(work, client):
    client.index(pictures("books", work), "books")
    marks = []
    for book in map(json.loads, (data() / "queries/books.jsonl").read_text().splitlines()):
        scenes = client.make(None, script="\n\n".join(book["lines"]), library="books", plan_only=True).timeline.scenes
        for line, own in zip(book["lines"], book["pictures"], strict=True):
            first = next((Path(s.clip.path).stem for s in scenes if letters(line).startswith(letters(s.text))), "")
            marks.append((first == own, first in book["pictures"]))
    own, same_book = (sum(column) / len(marks) for column in zip(*marks, strict=True))
    show("books", lines=len(marks), own_picture=own, right_book=same_book)


def planning(work, client):
    client.index(unpack("news", work), "news")
    client.make(None, script="Warm up, said Tom.", library="news", plan_only=True)
    for count in (100, 1000):
        forget_renders()
        script = "\n\n".join(film_sentences()[:count])
        _, seconds = clocked(lambda script=script: client.make(None, script=script, library="news", plan_only=True))
        show(f"planning {count} lines", seconds=seconds)


run_parts(photos, books, planning, connect=True)
