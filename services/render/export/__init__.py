"""Writing a timeline for an editor, or as a storyboard."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote
from zipfile import ZipFile

from plotreel.errors import BadInput, Refused
from plotreel.rpc import access
from plotreel.runtime.extras import needing
from plotreel.storage.files import atomic, copy, write_keeping
from plotreel.storage.places import Place
from plotreel.text.sentences import plain
from plotreel.timeline.checks import check
from plotreel.timeline.clips import seen_and_heard
from plotreel.timeline.relink import require_unchanged_sources
from plotreel.v1.timeline_pb2 import Span, Timeline

from ..layout import Layout
from ..workspace import Workspace, open_workspace
from .collecting import collect
from .edl import to_edl
from .fcpxml import to_fcpxml
from .laying import lay
from .storyboard import to_storyboard
from .tracks import Tracks
from .xmeml import to_xml

FORMATS = (".otio", ".xml", ".fcpxml", ".edl")


def _writer(suffix: str) -> Callable[[Tracks], str]:
    if suffix != ".otio":
        return {".fcpxml": to_fcpxml, ".xml": to_xml, ".edl": to_edl}[suffix]
    with needing("otio", "Exporting .otio, unlike the other formats,"):
        from .otio import to_otio
    return to_otio


def _is_in_s3(timeline: Timeline) -> bool:
    paths = [timeline.settings.music, *(clip.path for scene in timeline.scenes for clip in seen_and_heard(scene))]
    return any(path.startswith("s3://") for path in paths)


class Export:
    def __init__(self, output: Place, links_uri: str = "") -> None:
        """`links_uri` is the folder that the export will be opened from, if it is to be moved."""
        self.output, self.suffix, self.links_uri = output, output.suffix.lower(), links_uri.rstrip("/")
        # What is written beside it, and the rest of each one's path from there.
        self.files: dict[Place, str] = {}

    def write(self, timeline: Timeline, with_media: bool = False, bans: Callable[[], Sequence[Span]] = list) -> None:
        output = self.output
        if self.suffix not in (*FORMATS, ".html"):
            endings = ", ".join(FORMATS)
            raise BadInput(f"An export's name must end in {endings} or .html, unlike {output.name!r}.", "OUTPUT_NAME")
        if self.suffix == ".xml" and output.exists() and b"<xmeml" not in output.read_bytes():
            raise Refused(
                f"{output} is not an editor's timeline, and is left alone. Choose another name.", "OUTPUT_TAKEN"
            )
        check(timeline, offline_allowed=self.suffix == ".html")
        with open_workspace() as workspace:
            if self.suffix == ".html":
                text = to_storyboard(timeline, workspace)
            else:
                writer = _writer(self.suffix)
                if with_media or _is_in_s3(timeline):
                    require_unchanged_sources(timeline)
                    collect(timeline, bans(), lambda name: self._beside("media", name))
                text = writer(self._tracks(timeline, workspace))
        write_keeping(output, text)

    def pack(self) -> Place:
        """Moves all that was written into a .zip."""
        target, names = self.output.with_name(f"{self.output.name}.zip"), {self.output: self.output.name} | self.files
        with atomic(access.checked(target, write=True)) as draft, ZipFile(draft, "w") as archive:
            for file, name in names.items():
                with file.open("rb") as source, archive.open(name, "w", force_zip64=True) as packed:
                    shutil.copyfileobj(source, packed)
        for file in names:
            file.unlink(missing_ok=True)
        return target

    def _tracks(self, timeline: Timeline, workspace: Workspace) -> Tracks:
        layout, name = Layout(timeline, workspace, lettered=False), plain(timeline.title or self.output.stem)
        tracks = Tracks(name, layout.rate, layout.frames, layout.look.width, layout.look.height, self._link)
        lay(tracks, layout, workspace, self._keep_line, is_flat=self.suffix == ".edl")
        return tracks

    def _beside(self, kind: str, name: str) -> Place:
        folder = f"{self.output.stem}_{kind}"
        file = access.checked(self.output.with_name(folder) / name, write=True)
        self.files[file] = f"{folder}/{name}"
        return file

    def _keep_line(self, line: Place) -> Place:
        # Named by its words and voice, so an older export keeps its own lines.
        kept = self._beside("narration", line.name)
        if not kept.exists():
            copy(line, kept)
        return kept

    def _link(self, file: Place) -> str:
        """No editor opens an s3:// link, so there it is from the export's own folder."""
        if file not in self.files or (isinstance(file, Path) and not self.links_uri):
            return file.as_uri()
        return f"{self.links_uri}/{quote(self.files[file])}" if self.links_uri else quote(self.files[file])
