"""Factual films: nothing is said that the library does not hold."""

import json
import shutil

import pytest
from helpers import PICTURES, cli, speech, srt
from hypothesis import given
from hypothesis import strategies as st
from plotreel.services.orchestrator.story.quoting import candidates_in
from plotreel.services.orchestrator.story.support import sources_of
from test_writer import answering, streamed

from plotreel import PlotreelError, load_timeline
from plotreel.v1.common_pb2 import Evidence
from plotreel.v1.plotgen_pb2 import About
from plotreel.v1.retrieval_pb2 import ResearchRequest
from plotreel.v1.timeline_pb2 import RenderSettings

RESCUE = Evidence(
    text="COXSWAIN ADA LIND TOOK THE LIFEBOAT OUT FROM WICK, AND AFTER A LONG NIGHT AT SEA HER CREW SAVED 12 SAILORS "
    "FROM THE TRAWLER OF SKIPPER TOM BERG.",
    date="2019-03-04T21:00:00",
)
OTHER = Evidence(text="Dover may sell 11 players, and its skipper.", date="1969-01-01T00:00:00")
PHOTOS = {
    "coins.png": ("2021-06-01", "Engineers at Wick raised 40 thousand pounds to build their own rocket."),
    "astronaut.png": ("2021-08-09", "Pilot Ada Lind trained for two months to fly the rocket built at Wick."),
    "rocket.jpg": ("2021-11-20", "The rocket from Wick stood on its launch pad, and lifted off at dusk."),
    "chelsea.png": ("2021-07-01", "A tabby cat rests on the kitchen floor after eating all of its dinner."),
}
# For each photo of the rocket, and then the opening and the close.
DRAFT = [
    "Engineers at Wick raised 40 thousand pounds to build a rocket.",
    "Ada Lind trained for two months to fly it.",
    "On November 20, the rocket lifted off at dusk.",
    "Neil Armstrong trained to fly the rocket built at Wick.",
    "The rocket stood on its launch pad for 3 days.",
]


@pytest.fixture(scope="module")
def archive(client, tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    rows = ["file,date,description", *(f'{name},{date},"{text}"' for name, (date, text) in PHOTOS.items())]
    for name in PHOTOS:
        (folder / name).write_bytes((PICTURES / name).read_bytes())
    (folder / "about.csv").write_text("\n".join(rows))
    client.index(folder, "archive", metadata=folder / "about.csv")
    yield folder
    client.remove_library("archive")


@pytest.mark.parametrize(
    ("line", "is_supported"),
    [
        ("Ada Lind took the lifeboat out from Wick on March 4, 2019.", True),
        ("Her crew saved twelve sailors from the trawler.", True),
        ("Her crew saved 4 sailors from the trawler.", False),
        ("Her crew saved the sixth trawler.", False),
        ("In May, Dover had players to sell.", False),
        ("In 1969, Dover had players to sell.", True),
        ("On January 1, 1969, Dover had players to sell.", False),
        ("Her crew saved eleven sailors from the trawler.", False),
        ("Her crew saved hundreds of sailors from the trawler.", False),
        ("Her crew saved the sailors on March 12.", False),
        ("The lifeboat went out from Dover.", False),
        ("Coxswain Ada Berg took the lifeboat out.", False),
        ("The lifeboat sank in a terrible storm, and all hope was lost.", False),
    ],
)
def test_what_a_source_supports(line, is_supported):
    assert bool(sources_of(line, [RESCUE, OTHER], ["ada", "lind", "berg"], 0.55)) == is_supported


@given(st.integers(0, 10**7).filter(lambda n: n not in (12, 2019)), st.from_regex(r"[QXZ][a-z]{1,8}", fullmatch=True))
def test_no_other_number_or_name_gets_through(number, name):
    for line in (
        f"The crew saved {number:,} sailors.",
        f"The crew saved {name}'s sailors.",
        f"{name} saved the sailors.",
    ):
        assert not sources_of(line, [RESCUE], [name.lower()], 0.55)


def test_only_supported_lines_are_kept_each_with_its_source_and_picture(client, archive, tmp_path):
    with answering(*map(streamed, DRAFT)) as (url, heard):
        options = {"about": About(subject="the rocket built at Wick", writer=url), "library": "archive"}
        options |= {"settings": RenderSettings(length_seconds=30), "plan_only": True}
        timeline = client.make(tmp_path / "film.json", **options).timeline
        assert client.make(tmp_path / "film.json", **options).timeline == timeline and len(heard) == len(DRAFT)
    assert "cat" not in json.dumps([asked["messages"][-1] for _, asked in heard]) and not timeline.fiction
    assert [scene.text for scene in timeline.scenes] == DRAFT[:3]
    pictured = [str(archive / name) for name in list(PHOTOS)[:3]]
    assert [scene.sources[0].path for scene in timeline.scenes] == pictured
    assert [scene.clip.path for scene in timeline.scenes] == pictured
    assert timeline.scenes[-1].film_seconds > 15


def test_a_line_that_has_its_sources_words_and_not_their_meaning_is_left_out(client, archive):
    draft = [DRAFT[0], "Ada Lind refused to train or to fly the rocket.", *DRAFT[2:]]
    with answering(*map(streamed, draft)) as (url, _):
        about = About(subject="the rocket built at Wick", writer=url)
        plot = client.make(None, about=about, library="archive", plan_only=True, plot_only=True).plot
    assert plot.sentences == [DRAFT[0], DRAFT[2]]


@pytest.mark.parametrize("is_garbled", [False, True])
def test_a_clear_recording_is_heard_between_the_narrators_lines(client, library, archive, tmp_path, is_garbled):
    folder = shutil.copytree(archive, tmp_path / "footage")
    said = "We built the rocket here at Wick, and it will fly on the first clear day."
    captioned = said.replace("first clear day", "worst pier today") if is_garbled else said
    srt(speech(folder / "call.wav", said).with_suffix(".srt"), captioned)
    client.index(folder, library, metadata=folder / "about.csv")
    with answering(*map(streamed, DRAFT)) as (url, _):
        about = About(subject="the rocket built at Wick", writer=url)
        scenes = client.make(None, about=about, library=library, plan_only=True).timeline.scenes
    quoted = [(scene.text, scene.sound.path) for scene in scenes if scene.quote]
    assert quoted == ([] if is_garbled else [(said, str(folder / "call.wav"))])
    assert not (scenes[0].quote or scenes[-1].quote)


def test_a_real_model_narrates_from_speech(library, tmp_path):
    said = [
        "The lifeboat left the harbour at midnight in heavy seas.",
        "The lifeboat crew pulled the sailors from the water.",
    ]
    srt(tmp_path / "news/rescue.srt", *said)
    options = "--footage", tmp_path / "news", "--library", library, "--plan-only", "--length", 20
    made = cli("make", "--about", "the lifeboat rescue", *options, "-o", tmp_path / "film.json")
    assert "Sources: rescue.srt at 0:00.0" in made.stdout, made.stderr
    assert all(scene.sources[0].text == " ".join(said) for scene in load_timeline(tmp_path / "film.json").scenes)


def test_a_subject_that_the_library_lacks_is_said_to_be_missing(client, archive, tmp_path):
    with pytest.raises(PlotreelError, match='nothing on "the price of wheat"'):
        client.make(tmp_path / "film.mp4", about="the price of wheat", library="archive")
    assert not list(tmp_path.glob("film.*"))


def test_banned_footage_is_no_evidence(client, archive):
    client.ban(archive / "astronaut.png", "archive")
    found = client.stubs.retrieval.Research(ResearchRequest(library="archive", subject="the rocket built at Wick"))
    client.unban(archive / "astronaut.png", "archive")
    assert [piece.date[:10] for piece in found.evidence] == ["2021-06-01", "2021-11-20"]


def test_what_is_at_hand_is_quoted_in_whole_sentences():
    said = (
        "the rest of it. This is Ada Lind, with Tom Berg and Mary Hale at Wick. We built the rocket here at Wick last "
        "summer, by hand. Thanks to all of you for coming out today to watch the rocket fly."
    )
    heard, captioned = (Evidence(path=path, text=said, end_seconds=9) for path in ("/a.wav", "/b.srt"))
    told = Evidence(text="A rocket was built at Wick.")
    [(_, at, sentence)] = candidates_in([told, heard, told])
    assert (at, sentence) == (1, "We built the rocket here at Wick last summer, by hand.")
    assert not candidates_in([told, captioned, told])
