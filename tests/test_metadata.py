import csv
from pathlib import Path

import pytest
from helpers import PICTURES, colour
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from plotreel.services.retrieval.index.metadata import Metadata, read_info

from plotreel.errors import BadInput
from plotreel.text.dates import read_dates

CLIP = Path("/footage/day 1/A001.MOV")


@pytest.mark.parametrize(
    "text",
    [
        'file,title,description\nA001.MOV,Café,"Dawn, at last"',
        "My shoot\n\nDescription;File Name;TITLE\r\n\r\nDawn, at last;a001;Café\r\n;;",
        "sep=\t\npath\ttitle\tdescription\nday 1\\A001.mov\t Café \tDawn, at last",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_however_it_is_saved(tmp_path, text, encoding):
    (file := tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert Metadata(file).describe(CLIP)[:2] == ["Café", "Dawn, at last"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a,b\n1,2", "header"), ("file,title\nA001,One\nA001,Two", "Row 3"), ("file,title\nA001,Dawn, at last", "Row 2")],
)
def test_what_is_ambiguous_is_named(tmp_path, text, cause):
    (file := tmp_path / "a.csv").write_text(text)
    with pytest.raises(BadInput, match=cause):
        Metadata(file)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text('ab ,;"\n|', max_size=20), st.sampled_from(",;\t"))
def test_any_title_survives(tmp_path, title, delimiter):
    with (file := tmp_path / "a.csv").open("w", newline="") as opened:
        csv.writer(opened, delimiter=delimiter).writerows([["file", "title"], [CLIP.name, title]])
    assert Metadata(file).describe(CLIP)[0] == " ".join(title.split())


def test_real_info_files(data):
    assert all(all(read_info(file)[:2]) for file in (data / "captions/info_json").iterdir())


@pytest.mark.parametrize("later", ["b.mp4,Two", 'b.mp4,"Two, again"', 'b.mp4,A pizza of 12"'])
def test_an_unclosed_quote_swallows_no_row(tmp_path, later):
    (file := tmp_path / "a.csv").write_text(f'file,title\na.mp4,"One\n{later}\nc.mp4,Three\n')
    with pytest.raises(BadInput, match=r"Row 2 .* quote"):
        Metadata(file)


def test_a_row_titles_only_its_own_file(tmp_path):
    (file := tmp_path / "a.csv").write_text("file,title\ntake1,First")
    titled = [name for name in ("take1.mp4", "take1.en.vtt", "take1.b.mp4", "take1.de.mp4") if Metadata(file).describe(tmp_path / name)]  # fmt: skip
    assert titled == ["take1.mp4", "take1.en.vtt"]


@pytest.mark.parametrize(
    ("written", "days"),
    [
        (["2026-04-01", "1 April 2026", "2026:04:01 10:00:00", "soon", ""], ["2026-04-01"] * 3 + ["", ""]),
        (["01/04/2026", "21/04/2026"], ["2026-04-01", "2026-04-21"]),
        (["04/01/2026", "04/21/2026"], ["2026-04-01", "2026-04-21"]),
        (["01.04.2026"], ["2026-04-01"]),
        (["01/04/2026", "1972"], ["", "1972-01-01"]),
    ],
)
def test_dates_are_read_by_their_column_and_never_guessed(written, days):
    assert [date[:10] for date in read_dates(written)] == days


def test_dates_and_credits_come_from_the_csv_and_else_from_the_files(client, library, tmp_path):
    exif = Image.Exif()
    exif[0x013B], exif.get_ifd(0x8769)[0x9003] = "Zoë Hart".encode(), "2024:05:06 07:08:09"
    for name in ("a", "b"):
        Image.open(PICTURES / "coffee.png").save(tmp_path / f"{name}.jpg", exif=exif)
    colour(tmp_path / "c.mp4", options="-metadata creation_time=2023-01-02T03:04:05Z -metadata artist=Sam")
    (tmp_path / "told.csv").write_text("File;Date;Credit;Speaker\nb.jpg;1 June 2020;Port Trust;Ann Lee")
    client.index(tmp_path, library, tmp_path / "told.csv", pictures=False)
    assert [(s.date, s.credit, s.speaker) for s in client.library(library).sources] == [
        ("2024-05-06T07:08:09", "Zoë Hart", ""),
        ("2020-06-01T00:00:00", "Port Trust", "Ann Lee"),
        ("2023-01-02T03:04:05", "Sam", ""),
    ]
