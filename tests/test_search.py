import json
import shutil
import tarfile
from pathlib import Path

import pytest
from helpers import PICTURES, cli, names, srt
from PIL import Image, ImageDraw
from plotreel.services.evaluate.retrieval import evaluate_retrieval
from plotreel.services.retrieval.search.cast import recast

from plotreel.v1.retrieval_pb2 import NAMES_INVENTED, NAMES_SCRIPT, Query, SearchRequest


def test_pictures_and_speech_compete(client, sample):
    seen, heard = client.search_many(["a big grey cartoon rabbit", "Every plan begins somewhere"], "sample")
    assert (names(seen)[0], seen.results[0].matched_by) == ("rabbit", "picture")
    assert (names(heard)[0], heard.results[0].matched_by) == ("coffee", "speech")
    assert not seen.weak and not heard.weak


def test_what_is_not_there_is_weak(client, sample):
    assert client.search("Penguins slide across the ice.", "sample").weak


def test_json_follows_the_contract(sample, tmp_path):
    (tmp_path / "q.txt").write_bytes("\ufeffa cat\r\n\r\na rocket\r\n".encode())
    lines = cli(
        "search", "--queries", tmp_path / "q.txt", "--library", "sample", "--limit", 2, "--json"
    ).stdout.splitlines()
    rows = [json.loads(line) for line in lines]
    assert [(row["query"], len(row["results"])) for row in rows] == [("a cat", 2), ("a rocket", 2)]
    assert rows[0]["results"][0].keys() >= {"path", "start_seconds", "end_seconds", "text", "score"}


@pytest.mark.parametrize(
    ("story", "matched_as"),
    [
        (["Sarah opens the door."], "a woman opens the door."),
        (["Detective Tom Miller arrives.", "Miller finds a key."], "a detective finds a key."),
        (["A dog named Max barks at Mr. Jones."], "A dog barks at a man."),
        (["Angela Merkel meets Tom.", "She speaks, and he listens."], "Angela Merkel speaks, and a man listens."),
        (["The old fisherman wakes.", "The sun rises.", "His boat is gone."], "the old fisherman's boat is gone."),
        (["Anna says that she is late."], "a woman says that she is late."),
        (["Sushi is served."], "Sushi is served."),
        (["They fly to Paris in May."], "They fly to Paris in May."),
    ],
)
def test_who_a_sentence_is_about(story, matched_as):
    assert recast(story[-1], story[:-1], lambda name, title: name == "Angela Merkel").text == matched_as


@pytest.mark.parametrize("case", [str.upper, str.lower, str])
def test_real_names_are_favoured_and_namesakes_are_not(client, library, tmp_path, case):
    srt(tmp_path / "real.srt", case("Angela Merkel spoke in Berlin about the budget."))
    srt(tmp_path / "other.srt", case("A woman gave a long speech about money to the crowd."))
    srt(tmp_path / "namesake.srt", case("Sarah Palin is here. Sarah, Sarah, it is good to see you, Sarah."))
    client.index(tmp_path, library)

    def best(text, context=(), mode=NAMES_SCRIPT):
        request = SearchRequest(library=library, queries=[Query(text=text, context=context)], names=mode)
        return names(client.stubs.retrieval.Search(request).rankings[0])[0]

    assert best("Angela Merkel gives a speech.") == "real"
    assert best("She gives a speech.", ["Angela Merkel arrives."]) == "real"
    assert best("Sarah gives a speech.") == best("Sarah Connor gives a speech.") == "other"
    assert best("Angela Merkel gives a speech.", mode=NAMES_INVENTED) == "other"


def test_evaluate_scores_by_midpoint(client, library, tmp_path):
    srt(
        tmp_path / "a.en.srt",
        "First we chop the onions.",
        "Then we go and walk the dog.",
        "At night we watch the stars.",
        seconds=30,
    )
    client.index(tmp_path, library)
    rows = [
        {"text": "chop onions", "video": "a", "start": 0, "end": 30},
        {"text": "chop onions", "video": "a", "start": 60, "end": 90},
    ]
    (labels := tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, rows)))
    [scores] = evaluate_retrieval(client, labels, library)["Retrieval"]
    assert (scores["r_at_1"], scores["r_at_5"]) == (0.5, 1)


def test_real_footage_is_found_among_transcripts_and_the_rest_is_weak(client, library, data, tmp_path):
    queries = [json.loads(line) for line in (data / "queries/footage.jsonl").read_text().splitlines()]
    for query in queries[::2]:
        (tmp_path / f"{query['video']}.mp4").symlink_to(data / f"footage/web/{query['video']}.mp4")
    with tarfile.open(data / "libraries/tutorials.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    client.index(tmp_path, library, transcribe=False)
    rankings = client.search_many([query["text"] for query in queries], library)
    assert (
        sum(names(r)[0] == q["video"] and not r.weak for r, q in zip(rankings[::2], queries[::2], strict=True))
        >= 0.9 * 29
    )
    assert sum(ranking.weak for ranking in rankings[1::2]) >= 0.8 * 29


def test_a_person_is_found_by_a_title_and_a_word_on_a_slide_is_not_the_thing(client, library, tmp_path):
    for name, picture in (("IMG_1", "astronaut.png"), ("IMG_2", "camera.png"), ("IMG_3", "chelsea.png")):
        shutil.copy(PICTURES / picture, tmp_path / f"{name}.png")
    slide = Image.new("RGB", (448, 448), "white")
    ImageDraw.Draw(slide).text((20, 170), "A cat", "black", font_size=140)
    slide.save(tmp_path / "IMG_4.png")
    (tmp_path / "told.csv").write_text("file,title\nIMG_2,Robin Okafor in 1975")
    client.index(tmp_path, library, tmp_path / "told.csv")
    assert names(client.search("Robin Okafor waits for the launch.", library))[0] == "IMG_2"
    scene = client.make(None, script="A cat", library=library, plan_only=True).timeline.scenes[0]
    assert Path(scene.clip.path).stem == "IMG_3"
    assert all(clip.score < 0.5 for clip in scene.alternatives)


def test_pictures_and_speech_are_found_across_languages(client, library, sample, tmp_path):
    seen, heard = client.search_many(["Eine Katze schaut in die Kamera.", "Encontraron un tesoro enterrado durante siglos."], "sample")  # fmt: skip
    assert (names(seen)[0], seen.matched_as) == ("cat", seen.query) and names(heard)[0] == "coins" and not heard.weak
    srt(tmp_path / "hafen.srt", "Die Fischerboote verlassen am Morgen den Hafen.")
    srt(tmp_path / "brot.srt", "Wir kneten den Teig und backen das Brot.")
    client.index(tmp_path, library)
    bread, boats, absent = client.search_many(["We knead the dough and bake bread.", "Die Boote fahren aus dem Hafen.", "The rocket lifts off."], library)  # fmt: skip
    assert (names(bread)[0], names(boats)[0]) == ("brot", "hafen")
    assert (bread.weak, boats.weak, absent.weak) == (False, False, True)
