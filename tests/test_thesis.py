"""The preset, and the guard that the default adds to its loop. The quoted sentences are from the thesis's tables."""

import json

import pytest
from helpers import cli, srt
from plotreel.services.evaluate.datasets import library_tables
from plotreel.services.evaluate.loop import evaluate_loop
from plotreel.services.orchestrator.story.guard import Guard
from plotreel.services.orchestrator.story.loop import Line, letters
from plotreel.services.retrieval.search import two_stage
from plotreel.services.retrieval.search.names import to_genders

from plotreel.v1.common_pb2 import PRESET_THESIS
from plotreel.v1.plotgen_pb2 import Brief
from plotreel.v1.retrieval_pb2 import DescribeRequest

SENTENCE = "when jocko is released from prison, he finds his men abduct him."
SUBTITLE = "kidnapping case has come to an astonishing end police believe they have the victim who was snatched from the street 18 years ago as a young girl."
MERGE = "When jocko is released from prison, he finds his men abduct him . Police believe they have the victim who was snatched from the street 18 years ago"


def video(folder, name, description, *lines, seconds=12, title=""):
    srt(folder / f"{name}.srt", *lines, seconds=seconds)
    (folder / f"{name}.info.json").write_text(json.dumps({"title": title, "description": description}))


def test_table_8s_merge_and_its_fixed_point(client, library, tmp_path):
    video(tmp_path, "1", "A kidnapping", SUBTITLE, title="Girl found")
    client.index(tmp_path, library, preset=PRESET_THESIS)
    timeline = client.make(None, script=SENTENCE, library=library, preset=PRESET_THESIS, plan_only=True).timeline
    [scene] = timeline.scenes
    assert letters(scene.text) == letters(MERGE)
    assert (scene.stop_reason, len(scene.iterations)) == ("fixed point", 2)
    assert (scene.clip.start_seconds, scene.clip.end_seconds, timeline.settings.audio, timeline.fiction) == (
        0,
        12,
        "original",
        True,
    )

    (plots := tmp_path / "plots.jsonl").write_text(json.dumps({"genre": "crime", "sentences": [SENTENCE]}))
    rows = evaluate_loop(client, Brief(preset=PRESET_THESIS), [], 1, library, plots, tmp_path / "chart.png")["Table 6"]
    first, last = rows[0], rows[-1]
    assert (
        last["to_subtitle"] > first["to_subtitle"] + 0.1
        and last["sentence_to_first"] < 0.95 < first["sentence_to_first"]
    )
    assert last["subtitle_to_first"] == pytest.approx(first["subtitle_to_first"])
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
    tables = library_tables(client, library)
    assert (tables["Table 2"][0]["clip_seconds"], tables["Table 5"][0]["videos"]) == (12, 1)


def test_two_stages_and_their_departures(client, library, tmp_path):
    long = "and so, as you can all see, it goes on like this for quite some time."
    video(tmp_path, "bread", "Baking bread at home", f"The rocket lifts off, {long}", f"Now knead the dough, {long}")
    video(tmp_path, "short", "A football match", "What a goal.", seconds=3)
    video(tmp_path, "bare", "", f"Three, two, one, {long}", title="Rocket launch")
    client.index(tmp_path, library)
    bread, rocket, match = client.search_many(
        ["She kneads dough for bread.", "The rocket lifts off.", "A football match."], library, preset=PRESET_THESIS
    )
    assert bread.results[0].text.startswith("Now knead") and not bread.departures
    assert {clip.title for clip in rocket.results} == {"Rocket launch"} and rocket.departures == [
        two_stage.NO_DESCRIPTION
    ]
    assert two_stage.PASSED_OVER in match.departures and "goal" not in match.results[0].text
    assert client.search("A football match.", library, top_k=1, min_seconds=99).departures == [two_stage.ANY_LENGTH]


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_names_become_genders_in_any_case(case):
    text = "Bill Clinton will mark the bill, and John's friend Sarah Palin flies to Georgia in April."
    assert to_genders(case(text)) == "man will mark the bill, and man's friend woman flies to georgia in april."


CRASH = "The car that he was riding in crashes into another."


@pytest.mark.parametrize(
    ("merged", "rejection"),
    [
        ("The car that he was riding in crashes into another car . Police say the", ""),
        ("The car that dale earnhardt was riding in crashes into another .", "it may bring in a name"),
        ("The car that Bush was riding in crashes into another.", "it may bring in a name"),
        ("The car that he was riding in crashes into", "it is not a whole sentence"),
        ("The car that he was riding in never crashes into another.", "it changes the meaning"),
        ("They say they fell in love almost immediately.", "it changes the meaning"),
        ("The car that he was riding in crashes into another there seems they completely.", "it is not fluent"),
    ],
)
def test_the_guard(client, sample, merged, rejection):
    [(text, reason)] = Guard(client.stubs, "sample").review([Line(CRASH, CRASH)], [merged])
    assert reason == rejection and "Police" not in text


def test_material_for_the_writer_names_no_one(client, library, tmp_path):
    srt(tmp_path / "a.srt", "POLICE ARRESTED ANGELA MERKEL FOR THE ROBBERY.", "THE POLICE FOUND THE MONEY IN A CAR.")
    client.index(tmp_path, library)
    describe = client.stubs.retrieval.Describe
    assert describe(DescribeRequest(library=library, genre="crime")).material == [
        "the police found the money in a car."
    ]


def test_the_preset_says_when_it_has_no_fine_tuned_model_and_evaluates(tmp_path):
    options = "--preset", "thesis", "--genre", "crime", "--count", 1, "--tokens", 12, "--json"
    run = cli("evaluate", "plots", *options, PLOTREEL_HOME=str(tmp_path))
    assert "GPT-2 medium is primed" in run.stderr
    rows = [json.loads(line) for line in run.stdout.splitlines()]
    assert [(row["table"], row["plots"]) for row in rows] == [
        (table, plots) for table in ("Table 3", "Table 4 (model-judged)") for plots in ("steered", "unsteered")
    ]
    assert all(2 < row["perplexity"] < 1000 for row in rows[:2])
