import json
from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from plotreel.services.retrieval.captions import parse, read_clips, spoken_words
from plotreel.services.retrieval.captions.formats import Cue

from plotreel.errors import BadInput
from plotreel.text.reading import read_text

ONE, TWO = "The tide comes in at dawn.", "Fish & gulls follow it."
ESCAPED = TWO.replace("&", "&amp;")
FORMATS = {
    "srt": f"1\n00:00:01,000 --> 00:00:04,000\n<i>The tide</i> comes\nin at dawn.\n\n2\n00:00:05,000 --> 00:00:08,000\n{TWO}",
    "loose srt": f"0\n0:00:01 --> 00:00:04,0\n{ONE}\n1\n00:00:05.000 -> 00:00:08\n{{\\an8}}{TWO}\n",
    "vtt": f"WEBVTT\n\nfirst\n00:01.000 --> 00:04.000 line:0\n<v Ann>{ONE}\n\nNOTE not said\n\nsecond\n00:05.000 --> 00:08.000\n{ESCAPED}",
    "sbv": f"0:00:01.000,0:00:04.000\n{ONE}\n\n0:00:05.000,0:00:08.000\n{TWO}",
    "ass": "[Script Info]\n\n[Events]\nFormat: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    "Dialogue: 0,0:00:01.00,0:00:04.00,D,,0,0,0,,{\\b1}The tide comes\\Nin at dawn.\n"
    "Dialogue: 1,0:00:01.00,0:00:01.20,D,,0,0,0,fx,ti\n"
    f"Dialogue: 0,0:00:05.00,0:00:08.00,D,,0,0,0,,{TWO}\nDialogue: 1,0:00:05.00,0:00:08.00,D,,0,0,0,,{TWO}",
    "ttml": '<tt xmlns="http://www.w3.org/ns/ttml" xmlns:p="p" p:tickRate="10" p:frameRate="25"><body><div begin="1s">'
    f'<p begin="0t" end="30t"><span>The tide comes</span><br/>in at dawn.</p><p begin="00:00:03:25" dur="3000ms">{ESCAPED}</p></div></body></tt>',
    "srv1": f'<transcript><text start="1" dur="3">{ONE}</text><text start="5" dur="3">Fish &amp;amp; gulls follow it.</text></transcript>',
    "srv3": f'<timedtext format="3"><body><p t="1000" d="3000">{ONE}</p><p t="5000" d="3000"><s>{ESCAPED}</s></p></body></timedtext>',
    "json3": json.dumps({"events": [{"tStartMs": t, "dDurationMs": 3000, "segs": [{"utf8": s}]} for t, s in ((1000, ONE), (5000, TWO))]}),
}  # fmt: skip


def said(cues, **options):
    return " ".join(word.text for word in spoken_words(cues, **options))


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_clips(name):
    assert read_clips(FORMATS[name]) == [(1, 4, ONE), (5, 8, TWO)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, encoding, line_end):
    line = "It’s Renée’s café."
    (file := tmp_path / "a.srt").write_bytes(
        f"1\n00:00:01,000 --> 00:00:04,000\n{line}\n".replace("\n", line_end).encode(encoding)
    )
    assert read_clips(read_text(file)) == [(1, 4, line)]


def test_utf8_full_of_zero_width_spaces_is_still_utf8(tmp_path):
    (file := tmp_path / "a.srt").write_text(
        text := "\u200b\u200b \u200bIt’s here\u200b \u200b\n" * 50, encoding="utf-8"
    )
    assert read_text(file) == text


@given(st.lists(st.sampled_from(["no", "go on", "we sail at dawn"]), min_size=3, max_size=12), st.booleans())
def test_rolling_captions_give_each_word_once_and_keep_real_repeats(lines, echoes):
    cues = []
    for at, line in enumerate(lines):
        cues.append(Cue(2 * at, 2 * at + 1.99, [lines[at - 1] if at else " ", line]))
        if echoes:
            cues.append(Cue(2 * at + 1.99, 2 * at + 2, [line, " "]))
    assert said(cues) == " ".join(lines)


def test_repetition_in_ordinary_captions_stays():
    assert said([Cue(0, 1, ["Run!"]), Cue(1, 2, ["Run!"]), Cue(2, 3, ["Run! Now!"])]) == "Run! Run! Run! Now!"


def test_painted_on_lines_count_once():
    assert (
        said([Cue(0, 0.3, ["The"]), Cue(0.3, 0.6, ["The moon"]), Cue(0.6, 2, ["The moon is red"])]) == "The moon is red"
    )


def test_word_times_are_kept():
    words = spoken_words(parse("00:01.000 --> 00:09.000\nwait<00:00:06.000><c> for</c><00:00:07.000><c> it</c>"))
    assert [(word.start, word.text) for word in words] == [(1, "wait"), (6, "for"), (7, "it")]


def test_marks_that_are_not_speech_go():
    lines = [">> ANN LEE: HELLO. >> HI.", "[Music]", "- Ready?", "(door slams)", "♪ la ♪", "It is (nearly) 3:30."]
    assert (
        said([Cue(at, at + 1, [line]) for at, line in enumerate(lines)]) == "HELLO. HI. Ready? la It is (nearly) 3:30."
    )


def test_cues_past_the_end_are_cut_or_dropped():
    words = spoken_words([Cue(8, 12, ["almost over"]), Cue(12, 14, ["too late"])], duration=10)
    assert [word.text for word in words] == ["almost", "over"] and words[-1].end <= 10


def test_speech_without_punctuation_splits_at_the_pause():
    starts = [0.4 * n for n in range(20)] + [9.5 + 0.4 * n for n in range(60)]
    text = "".join(f"00:{at:06.3f} --> 00:{at + 0.4:06.3f}\nw{n}\n\n" for n, at in enumerate(starts))
    clips = read_clips(text)
    assert clips[0].text.split()[-1] == "w19"
    assert max(clip.end - clip.start for clip in clips) < 13


def test_abbreviations_do_not_end_a_clip():
    assert (
        len(read_clips("00:00.000 --> 00:12.000\nAT LONG LAST THIS MORNING MR. LEE PAID 3.5 MILLION DOLLARS FOR IT."))
        == 1
    )


@given(st.lists(st.tuples(st.floats(0, 100), st.floats(-1, 30), st.text("ab .?\n", max_size=40)), max_size=15))
def test_clips_are_ordered_and_inside_the_video(cues):
    def clock(seconds):
        return f"{int(max(0, seconds) // 60):02}:{max(0, seconds) % 60:06.3f}"

    try:
        clips = read_clips(
            "".join(f"{clock(at)} --> {clock(at + length)}\n{text}\n\n" for at, length, text in cues), 90
        )
    except BadInput as error:
        assert "times are broken" in str(error)
        return
    assert all(0 <= clip.start <= clip.end <= 90 for clip in clips)
    assert all(before.end <= after.start for before, after in pairwise(clips))


@given(st.sampled_from(list(FORMATS.values())), st.integers(0, 300), st.integers(0, 8), st.text(max_size=6))
def test_damage_gives_clips_or_a_clear_error(text, at, cut, noise):
    with suppress(BadInput):
        assert all(clip.start <= clip.end and clip.text for clip in read_clips(text[:at] + noise + text[at + cut :]))


def test_xml_entities_are_not_expanded():
    with pytest.raises(BadInput):
        parse('<!DOCTYPE tt [<!ENTITY a "aaaa">]><tt><p begin="0s" end="1s">&a;</p></tt>')


def test_every_real_caption_file_reads_cleanly(data):
    for file in [file for file in (data / "captions").glob("*/*") if file.parent.name != "info_json"]:
        text = " ".join(clip.text for clip in read_clips(read_text(file)))
        assert text, file
        assert not [
            junk
            for junk in ("-->", "<c", "{\\", "&amp;", "&#", "\ufffd", "\u200b", "Ã", ">>", "[Music]")
            if junk in text
        ], file


def test_real_rolling_captions_match_their_plain_version(data):
    def words(name):
        return [word.text for word in spoken_words(parse(read_text(data / "footage/mixed" / name)))]

    assert words("manifesto.vtt") == words("manifesto.srt")


def test_speech_before_a_colon_is_not_a_speakers_label():
    assert (
        said([Cue(0, 1, ["AND THE ANSWER IS: TWO."]), Cue(1, 2, [">> I said: go."])])
        == "AND THE ANSWER IS: TWO. I said: go."
    )


@given(st.integers(2, 8), st.integers(3, 14), st.sampled_from(["never", "shorter", "same"]), st.sampled_from([0, 3]))
def test_roll_up_captions_of_any_depth_give_each_word_once(depth, count, scrolling, pause):
    lines, cues = [f"LINE {number}" for number in range(count)], []
    for at in range(count):
        shown, start = lines[max(0, at + 1 - depth) : at + 1], at * (2 + pause)
        cues.append(Cue(start, start + (2 if scrolling == "never" else 1.6), shown))
        if scrolling != "never":
            cues.append(Cue(start + 1.6, start + 2, shown[1 - depth :] if scrolling == "shorter" else shown))
    assert said(cues) == " ".join(lines)


def timed(*cues):
    return "".join(f"{start} --> {end}\n{text}\n\n" for start, end, text in cues)


@pytest.mark.parametrize(
    ("clock", "duration", "timecode", "start"),
    [("01:00", 12, 0, 2), ("10:00", 12, 0, 2), ("14:32", 12, 14 * 3600 + 32 * 60, 2), ("01:00", 7200, 0, 3602)],
)
def test_captions_are_counted_from_the_start_of_their_video(clock, duration, timecode, start):
    assert read_clips(timed((f"{clock}:02,000", f"{clock}:06,000", ONE)), duration, timecode) == [
        (start, start + 4, ONE)
    ]


def test_one_cue_with_a_wrong_time_keeps_its_words():
    for start, end in (("00:05.0", "00:01.0"), ("50:05.0", "50:08.0")):
        clips = read_clips(timed(("00:01.0", "00:04.0", ONE), (start, end, TWO), ("00:09.0", "00:12.0", ONE)), 15)
        assert " ".join(clip.text for clip in clips) == f"{ONE} {TWO} {ONE}"
        assert all(clip.end - clip.start >= 2 for clip in clips)


@pytest.mark.parametrize(
    "times", [[("00:00.000", "00:00.000")] * 3, [(f"00:00.00{n}", f"00:00.00{n + 1}") for n in range(3)]]
)
def test_captions_that_all_come_at_once_are_refused(times):
    with pytest.raises(BadInput, match="times are broken"):
        read_clips(timed(*((*pair, text) for pair, text in zip(times, (ONE, TWO, "And so on."), strict=True))), 60)


def test_a_stray_cue_does_not_decide_where_the_rest_start():
    cues = [
        ("00:00:00,000", "00:00:01,000", "Made by Wick."),
        ("01:00:02,000", "01:00:05,000", ONE),
        ("01:00:06,000", "01:00:09,000", TWO),
    ]
    assert read_clips(timed(*cues), 90) == [(2, 5, ONE), (6, 9, TWO)]


def test_the_opening_of_a_long_recording_keeps_its_own_captions():
    later = [(f"{clock},000", f"{clock},900", TWO) for clock in ("00:30:00", "01:00:01", "01:00:05", "01:30:00")]
    assert read_clips(timed(("00:00:01,000", "00:00:04,000", ONE), *later), 60) == [(1, 4, ONE)]
