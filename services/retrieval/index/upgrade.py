"""Moving a library to another picture model. It goes on working with the old one until the last step."""

from dataclasses import replace

from plotreel.errors import Refused
from plotreel.media.probing import probe
from plotreel.models.hub import pinned, split_revision
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.storage.digests import digest_of
from plotreel.storage.places import place
from plotreel.v1.retrieval_pb2 import IndexReport

from ..library import SHOT_PARTS, Library, Source, source_of
from .metadata import read_tags
from .stages import store_pictures


def upgrade(library: Library) -> IndexReport:
    store, old, sources = library.store, library.manifest, library.sources()
    model, revision = split_revision(pinned(settings().picture_model))
    if (old.picture_model, old.picture_model_revision or revision) == (model, revision):
        return IndexReport(library=library.name, unchanged=len(sources))
    with_shots = {source_of(shot.id) for shot in store.scroll(library.shots)} if library.has_shots else set()
    pictured = [source for source in sources if source.source in with_shots]
    _require_as_indexed(library, pictured)

    spare_part = next(part for part in SHOT_PARTS if part != old.shots_part)
    new = replace(old, picture_model=model, picture_model_revision=revision, shots_part=spare_part)
    upgraded, old_shots = library.with_manifest(new), library.shots
    store.drop(upgraded.shots)
    done: list[Source] = []

    def one(source: Source) -> None:
        tasks.report("Indexing shots", len(done), len(pictured))
        media = probe(place(source.path))
        store_pictures(upgraded, source, media, rough=False, advance=lambda _: None)
        told = read_tags(media.tags)
        source.date, source.credit = source.date or told.date, source.credit or told.credit
        library.update(source)
        done.append(source)

    tasks.parallel(one, sorted(pictured, key=lambda source: -source.duration))
    store.flush()
    library.save(new)
    store.flush()
    store.drop(old_shots)
    return IndexReport(library=library.name, updated=len(pictured), unchanged=len(sources) - len(pictured))


def _require_as_indexed(library: Library, sources: list[Source]) -> None:
    """One that cannot be read would lose its pictures."""
    lacking = [s.path for s in sources if not s.at_hand or digest_of([place(s.path)]) != s.digest]
    if lacking:
        raise Refused(
            f"{len(lacking)} sources of {library.name} are missing or have changed, such as {lacking[0]}. "
            "Plug them in, index their folder again, or remove them with `plotreel library remove`.",
            "NO_FOOTAGE",
        )
