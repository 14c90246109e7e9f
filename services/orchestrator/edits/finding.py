"""The edits that need a search: a new scene, a sound bite, and a scene's shots chosen again."""

from plotreel.errors import BadInput
from plotreel.rpc.stubs import Stubs
from plotreel.v1.retrieval_pb2 import FindQuotesRequest
from plotreel.v1.timeline_pb2 import Scene, Span, Timeline

from ..cut.covering import Covering
from ..cut.fitting import Target
from ..cut.footage import Footage, query_in, subject_of
from ..soundtrack.timing import lay_soundtrack


def find_shots(timeline: Timeline, at: int, peers: Stubs) -> Target:
    """For the scene at that place, which has none."""
    footage = Footage.of_film(peers, timeline)
    [ranking] = footage.search([query_in(timeline, at, subject_of(timeline.scenes[at]))])
    return Covering(timeline, lay_soundtrack(timeline, peers), footage).cover({at: ranking})[at]


def find_bite(timeline: Timeline, scene: Scene, said_in: Span, peers: Stubs) -> None:
    """Makes the scene's line a sound bite."""
    library = Footage.of_film(peers, timeline).scope.library
    asked = FindQuotesRequest(library=library, quotes=[scene.text], within=said_in, online_only=True)
    asked.language = timeline.settings.language
    [bite] = peers.retrieval.FindQuotes(asked).bites
    if not bite.HasField("sound"):
        raise BadInput(f"those words are banned, or are not said there in the library {library}.", "NOT_SAID")
    scene.sound.CopyFrom(bite.sound)
    scene.text, scene.quote, scene.speaker = bite.sound.text, True, bite.speaker
