"""Sources and spans that no film may use."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from plotreel.errors import BadInput, NotFound, Refused
from plotreel.storage.places import place
from plotreel.timeline.clips import WHOLE
from plotreel.v1 import retrieval_pb2 as pb
from plotreel.v1.timeline_pb2 import SourceFile, Span

from .library import Ban, Library, Source, library_names
from .store.base import Store


def set_ban(library: Library, span: Span, banned: bool) -> int:
    """Gives the number of sources that it applies to."""
    start, end = span.start_seconds, span.end_seconds or WHOLE
    if not 0 <= start < end <= WHOLE:
        raise BadInput(f"A ban must start at 0 or later and end after that, not run from {start:g} to {end:g}.")
    if not span.path:
        raise BadInput("The path is empty. Name the file or folder.", "URI")
    library.require()
    sources = library.sources_under(place(span.path))
    if not sources:
        raise NotFound(f"The library {library.name} holds nothing at {span.path}. Check the path.", "NO_SOURCE")
    if library.manifest.has_twins:
        # A proxy stands in for an original that is not at hand.
        digests = {source.digest for source in sources}
        sources += [s for s in library.sources() if s.original in digests and s.kind != "sound" and s not in sources]
    names = {name for source in sources for name in (source.path, source.digest)}
    folder = f"{str(place(span.path).resolve()).rstrip('/')}/"
    bans = []
    for ban in library.bans:
        if not banned and ban.path.endswith("/") and folder.startswith(ban.path) and folder != ban.path:
            raise BadInput(f"All of {ban.path} is banned. Lift that ban, or move this out of the folder.", "BANNED")
        is_concerned = ban.path in names or ban.digest in names or ban.path.startswith(folder)
        bans += _without(ban, start, end) if is_concerned else [ban]
    if banned and sources[0].path.startswith(folder):
        # For what is put there later.
        bans.append(Ban(folder, "", start, end))
    if banned:
        # A photo has no spans.
        bans += [Ban(s.path, s.digest, *((0, WHOLE) if s.kind == "photo" else (start, end))) for s in sources]
    library.set_bans(bans)
    return len(sources)


def _without(ban: Ban, start: float, end: float) -> list[Ban]:
    parts = [ban._replace(end=min(ban.end, start)), ban._replace(start=max(ban.start, end))]
    return [part for part in parts if part.start < part.end]


def listed_bans(library: Library, sources: Iterable[Source]) -> list[Span]:
    return [
        Span(path=source.path, start_seconds=start, end_seconds=0 if end == WHOLE else end)
        for source in sources
        for start, end in library.banned_spans(source.path, source.digest)
    ]


def check_footage(store: Store, files: Sequence[SourceFile]) -> pb.CheckFootageResponse:
    response = pb.CheckFootageResponse()
    missing = {file.path for file in files}
    for name in library_names(store):
        concerned = [file for file in files if file.library in ("", name)]
        # One that is damaged says nothing of its sources.
        held = {file.path for file in concerned}
        with suppress(Refused):
            library = Library(store, name)
            held = library.holding(concerned)
            for file in concerned:
                for start, end in library.banned_spans(file.path, file.digest):
                    response.banned.add(path=file.path, start_seconds=start, end_seconds=end)
        missing -= held
    response.removed.extend(sorted(missing))
    return response
