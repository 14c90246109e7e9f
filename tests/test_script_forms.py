"""Scripts as professionals write them."""

import io

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plotreel.services.orchestrator.script.clauses import clauses_of, shots_of
from plotreel.services.orchestrator.script.lines import Line
from plotreel.services.orchestrator.script.reading import read_script, read_script_file

from plotreel.errors import BadInput

BOATS = "The boats go out."


@pytest.mark.parametrize(
    "text",
    [
        f"[the harbour]\n\nNARRATOR: {BOATS}",
        f"B-ROLL: the harbour\nVO: {BOATS}",
        f"**B-roll:** the harbour\n\n**V.O.:** {BOATS}",
        f"{BOATS} [the harbour]",
        "The boats [the harbour] go out.",
        f"CUT TO:\n\n(the harbour)\n\nNARRATOR (V.O.)\n{BOATS}\n\n[MUSIC SWELLS]\nSFX: gulls",
        f"# Tide\n\n*Draft 2, for review.*\n\n[VISUAL: the\nharbour]\n\nNarrator: (softly) {BOATS}\n\nTHE END",
        f"TIDE - voice-over script v3\nClient: Port\n\n0:00-0:05 [the harbour]\nVO:\n{BOATS}\nMUSIC UP",
    ],
)
def test_a_direction_is_kept_and_no_mark_is_spoken(text):
    assert read_script(text).lines == [Line(BOATS, "the harbour")]


@pytest.mark.parametrize(
    "line",
    [
        "Draft horses pull the plough.",
        "Music: the one language that we share.",
        "WARNING: the bridge is out.",
        "MS affects one in four hundred.",
        "The mill (built in 1820) still turns.",
        "The music fades.",
        "Silence.",
        "Fade in and out of sleep, and the night is long.",
    ],
)
def test_words_that_only_look_like_marks_are_spoken(line):
    assert [found.text for found in read_script(f"# Tide\n\n{line}\n\n{BOATS}").lines] == [line, BOATS]


def test_cues_are_honoured():
    text = "FADE IN:\n\nSUPER: Day 1\n\nWe wait. (beat) We sail.\n\n(pause 2s)\n\n[A] [B]\n\nWe land.\n\nFADE OUT.\n\n[END CARD: Give today]"
    assert read_script(text).lines == [
        Line("We wait.", super_text="Day 1", pause_seconds=0.6, fade_in=True),
        Line("We sail.", pause_seconds=2),
        Line("We land.", "A; B", fade_out=True),
        Line("Give today", card=True),
    ]


ROWS = [["Video", "Audio"], ["WS harbour", f"SFX: gulls\nVO: {BOATS}"], ["Nets, wet", "MUSIC UP"], ["SUPER: Oban", "We wait."]]  # fmt: skip
LINES = [Line(BOATS, "WS harbour"), Line("", "Nets, wet"), Line("We wait.", super_text="Oban")]


def word(rows):
    document = docx.Document()
    document.add_heading("Tide")
    document.add_paragraph("Agreed with the port on Monday.")
    table = document.add_table(0, len(rows[0]))
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.save(saved := io.BytesIO())
    return "a.docx", saved.getvalue()


def csv(rows):
    lines = ["Tide: 30-second cut;", ";", *(";".join(f'"{cell}"' for cell in row) for row in rows)]
    return "a.CSV", "\r\n".join(lines).encode("utf-16")


def markdown(rows):
    lines = ["|".join(["", *row, ""]).replace("\n", "<br>") for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])]
    return "a.md", "\n".join(["# Tide", "", *lines]).encode()


@pytest.mark.parametrize("save", [word, csv, markdown])
@pytest.mark.parametrize("order", [list, lambda row: row[::-1], lambda row: ["#", *row]])
def test_a_table_reads_the_same_in_any_format_and_order(save, order):
    script = read_script_file(*save([order(row) for row in ROWS]))
    assert (script.title, script.lines) == ("Tide", LINES)


def test_a_table_with_no_header_is_read_by_its_labels():
    assert read_script_file("a.csv", f"VO: {BOATS},WS harbour\n".encode()).lines == LINES[:1]


def test_word_is_read_with_its_tracked_changes_accepted():
    document = docx.Document()
    paragraph = document.add_paragraph("The ")
    for tag, text in (("del", "ships"), ("ins", "boats")):
        run = paragraph.add_run(text)._r
        run.addprevious(change := docx.oxml.OxmlElement(f"w:{tag}"))
        change.append(run)
    paragraph.add_run(" go out.")
    document.save(saved := io.BytesIO())
    assert read_script_file("a.docx", saved.getvalue()).lines == [Line(BOATS)]


def test_fountain():
    text = f"Title: Tide\n\nFADE IN:\n\nEXT. HARBOUR - DAWN\n\nGulls circle. [[cut?]]\n\nNets dry.\n\nANNA (V.O.)\n(tired)\n{BOATS}\n\nCUT TO:\n\n> Give today <\n"
    script = read_script(text)
    assert script.title == "Tide"
    assert script.lines == [Line("", "harbour, dawn: Gulls circle.", fade_in=True), Line(BOATS, "Nets dry."), Line("Give today", card=True)]  # fmt: skip


@pytest.mark.parametrize(("data", "cause"), [(b"%PDF-1.7", "PDF"), (b"PK\x03\x04 cut off", "damaged")])
def test_a_file_that_cannot_be_read_is_named(data, cause):
    with pytest.raises(BadInput, match=cause):
        read_script_file("a.docx", data)


MARKS = ["[", "]", "(", ")", "VO:", "CUT TO:", "FADE OUT.", "(beat)", "SUPER: x", "INT. A", "ANN", "|", '"', "#", "\n", "\n\n", "Video,Audio", "Go."]  # fmt: skip


@given(st.lists(st.sampled_from(MARKS), max_size=14), st.sampled_from(["a.txt", "a.csv", "a.fountain"]))
def test_any_jumble_of_marks_is_read_or_refused(parts, name):
    try:
        script = read_script_file(name, " ".join(parts).encode())
    except BadInput:
        return
    assert all(line.text or line.direction or line.super_text for line in script.lines)


def test_clauses_and_shots():
    def texts(line):
        return [clause.text for clause in clauses_of(line)]

    assert texts("$1,250 buys bread, milk and eggs.") == ["$1,250 buys bread", "milk", "eggs"]
    assert texts("In Oban, a black and white dog sleeps and a cat watches.") == ["In Oban, a black and white dog sleeps", "a cat watches"]  # fmt: skip
    assert shots_of("CU: nets; WS of the quay") == ["close-up of nets", "wide shot of the quay"]


def test_real_scripts(data):
    scripts = {file.name: read_script_file(file.name, file.read_bytes()) for file in (data / "scripts").iterdir()}
    assert scripts["mission-av.csv"] == scripts["mission-av.docx"] and scripts["mission.de.md"].language == "de"
    said = " ".join(line.text for script in scripts.values() for line in script.lines)
    assert not [mark for mark in ("[", "(", "VO", "FADE", "MUSIC", "CUT", "Draft", "SUPER", "SFX") if mark in said]


@pytest.mark.parametrize(
    "text",
    [
        f"EXT. QUAY\n\nMUSIC UP\nVO: {BOATS}\n\nVO: We wait.",
        f"Title: Tide\n\nNARRATOR\n{BOATS}\n\nWe wait.",
        f"Line,Video,Voice,Script\n1,Quay,Ann,{BOATS}\n2,Nets,Tom,We wait.\n,Total,,6 words",
        f"Video,Audio,Dialogue\nQuay,VO: {BOATS},We wait.\nNets,Music only,",
        f"VO: {BOATS}\n\n|Video|Audio|\n|-|-|\n|Nets|We wait.|\n\n|Role|Name|\n|-|-|\n|Editor|Ann|\n\nApproved by: Ann",
        f"SFX: Door slams. JOHN: {BOATS}\n\n(She looks out.)\n\nNote to editor: hold this.\n\nSOT MARY HALE: We wait.",
        f"# Tide\n\n*{BOATS}*\n\nScene 2: The quay\n\n~~We sail.~~ We wait.",
    ],
)
def test_the_words_and_only_the_words_are_spoken(text):
    assert [line.text for line in read_script(text).lines if line.text] == [BOATS, "We wait."]
