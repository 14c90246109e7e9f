import csv
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from plotreel.services.retrieval.index.metadata import Metadata, read_info

from plotreel.errors import BadInput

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
    assert Metadata(file).describe(CLIP) == ["Café", "Dawn, at last"]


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
    assert all(all(read_info(file)) for file in (data / "captions/info_json").iterdir())


@pytest.mark.parametrize("later", ["b.mp4,Two", 'b.mp4,"Two, again"', 'b.mp4,A pizza of 12"'])
def test_an_unclosed_quote_swallows_no_row(tmp_path, later):
    (file := tmp_path / "a.csv").write_text(f'file,title\na.mp4,"One\n{later}\nc.mp4,Three\n')
    with pytest.raises(BadInput, match=r"Row 2 .* quote"):
        Metadata(file)


def test_a_row_titles_only_its_own_file(tmp_path):
    (file := tmp_path / "a.csv").write_text("file,title\ntake1,First")
    titled = [name for name in ("take1.mp4", "take1.en.vtt", "take1.b.mp4", "take1.de.mp4") if Metadata(file).describe(tmp_path / name)]  # fmt: skip
    assert titled == ["take1.mp4", "take1.en.vtt"]
