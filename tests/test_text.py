import pytest

from plotreel.errors import BadInput
from plotreel.text.reading import read_text

WESTERN = ["Niccolò feeds a squirrel.", "It’s a “fine” day — isn’t it?", "Über die Brücke fährt ein Zug.", "Renée opens the café."]  # fmt: skip
OTHERS = {"cp1253": "Ο σκύλος τρέχει στην παραλία.", "cp1251": "Собака бежит по пляжу.", "cp1250": "Pes běží po pláži.", "cp932": "犬が浜辺を走っています。"}  # fmt: skip


@pytest.mark.parametrize(
    ("encoding", "text"),
    [*((name, text) for name in ("cp1252", "mac_roman", "utf-8", "utf-16") for text in WESTERN), *OTHERS.items()],
)
def test_a_short_file_reads_as_it_was_written(tmp_path, encoding, text):
    (file := tmp_path / "a.txt").write_bytes(f"{text}\r\n".encode(encoding))
    assert read_text(file) == f"{text}\n"


@pytest.mark.parametrize(
    "data",
    ["1\n00:00:01,000 --> 00:00:02,000\nSeñor García arrives.\n".encode("mac_roman"), "A naïve plan.".encode("cp1252")],
)
def test_bytes_that_read_as_well_two_ways_are_refused(tmp_path, data):
    (file := tmp_path / "a.txt").write_bytes(data)
    with pytest.raises(BadInput, match="Save it as UTF-8"):
        read_text(file)
