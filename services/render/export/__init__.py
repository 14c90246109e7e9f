"""Writing a timeline for an editor, or as a storyboard."""

from collections.abc import Callable

from plotreel.errors import BadInput, Refused
from plotreel.runtime.extras import needing
from plotreel.storage.files import write_keeping
from plotreel.storage.places import Place
from plotreel.timeline.checks import check
from plotreel.v1.timeline_pb2 import Timeline

from ..layout import Layout
from ..workspace import open_workspace
from .fcpxml import to_fcpxml
from .storyboard import to_storyboard
from .tracks import Tracks

FORMATS = (".otio", ".xml", ".fcpxml", ".edl")


def _writer(suffix: str) -> Callable[[Tracks], str]:
    if suffix == ".fcpxml":
        return to_fcpxml
    with needing("otio", f"Exporting {suffix}, unlike .fcpxml,"):
        from .interchange import to_edl, to_otio, to_xml
    return {".otio": to_otio, ".xml": to_xml, ".edl": to_edl}[suffix]


def export(timeline: Timeline, output: Place) -> None:
    suffix = output.suffix.lower()
    if suffix not in (*FORMATS, ".html"):
        raise BadInput(
            f"An export's name must end in {', '.join(FORMATS)} or .html, unlike {output.name!r}.", "OUTPUT_NAME"
        )
    if suffix == ".xml" and output.exists() and b"<xmeml" not in output.read_bytes():
        raise Refused(f"{output} is not an editor's timeline, and is left alone. Choose another name.", "OUTPUT_TAKEN")
    with open_workspace() as workspace:
        if suffix == ".html":
            check(timeline, offline_allowed=True)
            text = to_storyboard(timeline, workspace)
        else:
            narration = None if suffix == ".edl" else output.with_name(f"{output.stem}_narration")
            text = _writer(suffix)(
                Tracks(Layout(timeline, workspace, lettered=False), narration, timeline.title or output.stem)
            )
    write_keeping(output, text)
