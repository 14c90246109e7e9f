"""Time arithmetic: seconds rule, and snap to the film's rational rate."""

import math
from fractions import Fraction

from plotreel.errors import BadInput

STANDARD_RATES = [Fraction(n * 1000, 1001) for n in (24, 30, 60)] + [Fraction(n) for n in (24, 25, 30, 48, 50, 60)]
MAX_RATE = 120


def parse_rate(text: str) -> Fraction:
    """23.976, 29.97 and 59.94 mean the exact NTSC rates."""
    try:
        rate = Fraction(text) if len(text) < 20 and "e" not in text.lower() else Fraction(0)
    except ValueError, ZeroDivisionError:
        rate = Fraction(0)
    if not 1 <= rate <= MAX_RATE:
        raise BadInput(f"The frame rate must be from 1 to {MAX_RATE}, written like 25 or 30000/1001, not {text!r}.")
    nearest = min(STANDARD_RATES, key=lambda standard: abs(standard - rate))
    return nearest if abs(nearest - rate) < 0.005 else rate.limit_denominator(1001)


def standard_rate(rate: Fraction) -> Fraction:
    """The usual film rate that suits a source: a phone's 30.01 gives 30, 12.5 gives 25, and 120 gives 60."""
    # Repeating frames to reach more than 30 would double a film's cost, and show nothing more.
    multiples = [rate, *(rate * times for times in (2, 3, 4) if rate * times < 31), rate / 2, rate / 4]
    for multiple in multiples:
        nearest = min(STANDARD_RATES, key=lambda standard: abs(standard - multiple))
        if abs(nearest - multiple) < nearest / 50:
            return nearest
    return Fraction(30)


def to_frame(seconds: float, rate: Fraction) -> int:
    return math.floor(Fraction(seconds) * rate + Fraction(1, 2))


def frame_at_or_after(seconds: float, rate: Fraction) -> int:
    # Stored seconds are rounded, so a hundredth of a frame is forgiven.
    return math.ceil(seconds * rate - 0.01)


def frame_at_or_before(seconds: float, rate: Fraction) -> int:
    return math.floor(seconds * rate + 0.01)


def to_seconds(frame: int, rate: Fraction) -> float:
    return round(float(frame / rate), 6)
