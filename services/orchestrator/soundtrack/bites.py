"""Giving a script's quotes their sound, from the library's speech."""

from collections.abc import Sequence
from dataclasses import replace

from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.v1.retrieval_pb2 import Bite, FindQuotesRequest

from ..script.lines import Line


def with_bites(lines: Sequence[Line], asked: FindQuotesRequest, peers: Stubs) -> list[Line]:
    """`asked` says where to look. A quote that is not found is left with no sound."""
    asked.quotes.extend(line.text for line in lines if line.quote)
    if not asked.quotes:
        return list(lines)
    tasks.report("Finding the sound bites")
    bites = iter(peers.retrieval.FindQuotes(asked).bites)
    return [_with_bite(line, next(bites)) if line.quote else line for line in lines]


def _with_bite(line: Line, bite: Bite) -> Line:
    if not bite.HasField("sound"):
        tasks.notify(f'Nobody in the library says "{line.text}". A card stands in for it.')
        return line
    if bite.sound.text != line.text:
        tasks.notify(f'The script quotes "{line.text}", and what is said is "{bite.sound.text}".')
    return replace(
        line, text=bite.sound.text, written=line.text, sound=bite.sound, speaker=line.speaker or bite.speaker
    )
