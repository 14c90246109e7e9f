"""Finding the timeline that a film had before, and telling whether it is the same film."""

from plotreel.rpc import access
from plotreel.rpc.stubs import Stubs
from plotreel.storage.places import below, place
from plotreel.timeline.clips import every_clip, played_clips
from plotreel.timeline.files import load_earlier
from plotreel.timeline.relink import knows_its_source, relink
from plotreel.v1.orchestrator_pb2 import MakeRequest
from plotreel.v1.plotgen_pb2 import Brief, Plot
from plotreel.v1.retrieval_pb2 import FindSourcesRequest
from plotreel.v1.timeline_pb2 import SourceFile, Timeline

from .origin import link_to_origin, mark_hand_edits


def folder_of(request: MakeRequest) -> str:
    return str(access.readable(request.footage_uri).resolve()) if request.footage_uri else ""


def recall(request: MakeRequest, peers: Stubs) -> Timeline:
    """The earlier timeline, or an empty one."""
    earlier = Timeline()
    if request.fresh:
        return earlier
    if request.HasField("earlier"):
        earlier.CopyFrom(request.earlier)
    elif request.output_uri:
        earlier = load_earlier(access.checked(access.writable(request.output_uri).with_suffix(".json")))
    relink(earlier, peers)
    link_to_origin(earlier)
    mark_hand_edits(earlier)
    if earlier.library != (request.library or "default"):
        for clip in (clip for clip in every_clip(earlier) if clip.source.library):
            # Then any library may hold it, and the bans of all apply.
            clip.source.ClearField("library")
    return earlier


def is_of_same_footage(earlier: Timeline, request: MakeRequest, peers: Stubs) -> bool:
    """It was cut from the same place, or this one holds most of its sources."""
    library, folder = request.library or "default", folder_of(request)
    if (earlier.library, earlier.origin.footage_uri) == (library, folder):
        return True
    clips = {clip.path: clip for clip in played_clips(earlier) if not clip.generated}
    if not clips:
        return True
    files = [clip.source if knows_its_source(clip) else SourceFile(path=clip.path) for clip in clips.values()]
    found = peers.retrieval.FindSources(FindSourcesRequest(files=files)).found
    here = [
        source.file
        for source in found
        if source.library == library and (not folder or below(place(source.file.path), place(folder)) is not None)
    ]
    known = {file.path for file in here} | {file.digest for file in here}
    return 2 * sum((file.digest or file.path) in known for file in files) >= len(files)


def earlier_plot(earlier: Timeline, brief: Brief, request: MakeRequest, peers: Stubs) -> Plot | None:
    """The same brief, or subject and length, on the same footage is the same film, so its story stands."""
    origin = earlier.origin
    if request.HasField("about"):
        is_same = origin.about == request.about and origin.asked.length_seconds == request.settings.length_seconds
    else:
        is_same = origin.HasField("brief") and origin.brief == brief
    if not (is_same and is_of_same_footage(earlier, request, peers)):
        return None
    sentences = [chosen.script_text for chosen in origin.scenes]
    quotes = [at for at, chosen in enumerate(origin.scenes) if chosen.staging.quote]
    return Plot(genre=earlier.genre, title=origin.title, sentences=sentences, shots=origin.shots, quotes=quotes)
