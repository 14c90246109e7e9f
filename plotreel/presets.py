"""The thesis's system, as values of the ordinary settings."""

from plotreel.v1.common_pb2 import PRESET_THESIS
from plotreel.v1.orchestrator_pb2 import MakeRequest, Matching
from plotreel.v1.plotgen_pb2 import Brief, Steering
from plotreel.v1.retrieval_pb2 import NAMES_GENDERS, IndexRequest, SearchRequest
from plotreel.v1.timeline_pb2 import RenderSettings

THESIS = (
    IndexRequest(transcribe=False, pictures=False),
    Brief(start="The film", top_k=10, temperature=1.0, steering=Steering()),
    SearchRequest(top_k=1, min_seconds=7, max_seconds=25, names=NAMES_GENDERS),
    MakeRequest(
        rewrite=True,
        matching=Matching(
            drafts=0, iterations=8, unguarded=True, precision="float32", best_clips=True, names=NAMES_GENDERS
        ),
        settings=RenderSettings(audio="original", caption_text="sentence"),
    ),
)


def with_preset[R: (Brief, IndexRequest, MakeRequest, SearchRequest)](request: R) -> R:
    """The request, with its preset's values in the fields that it leaves unset."""
    filled = type(request)()
    if request.preset == PRESET_THESIS:
        filled.CopyFrom(next(values for values in THESIS if isinstance(values, type(request))))
    filled.MergeFrom(request)
    return filled
