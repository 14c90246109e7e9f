from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plotreel.errors import BadInput
from plotreel.media.frames import (
    STANDARD_RATES,
    frame_at_or_after,
    frame_at_or_before,
    parse_rate,
    standard_rate,
    to_frame,
    to_seconds,
)

rates = st.sampled_from(STANDARD_RATES)


@given(st.integers(0, 10**7), rates)
def test_frames_survive_being_stored_as_seconds(frame, rate):
    seconds = to_seconds(frame, rate)
    assert to_frame(seconds, rate) == frame_at_or_after(seconds, rate) == frame_at_or_before(seconds, rate) == frame


@given(st.floats(0, 10**5), rates)
def test_snapping_moves_by_half_a_frame_at_most(seconds, rate):
    assert abs(to_frame(seconds, rate) - Fraction(seconds) * rate) <= Fraction(1, 2)


def test_rates_as_people_write_them():
    assert [str(parse_rate(text)) for text in ("29.97", "23.976", "23.98", "25.0", "12.5")] == ["30000/1001", "24000/1001", "24000/1001", "25", "25/2"]  # fmt: skip
    assert [standard_rate(Fraction(text)) for text in ("90000/2999", "25/2", "15", "20", "120")] == [30, 25, 30, 30, 60]


@pytest.mark.parametrize("text", ["0", "-25", "1/0", "fast", "1e99999999", "nan", "1000"])
def test_bad_rates(text):
    with pytest.raises(BadInput):
        parse_rate(text)
