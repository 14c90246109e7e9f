"""Taking footage out of a library, with all that was kept of it elsewhere."""

from plotreel.errors import NotFound, Refused
from plotreel.rpc.service import unless_alone
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.storage import cache
from plotreel.storage.places import Place, place
from plotreel.v1.orchestrator_pb2 import ForgetFootageRequest

from .index.folders import forget_folders
from .library import Library, collections_of, library_names
from .store.base import Store


def remove_library(store: Store, name: str, peers: Stubs) -> int:
    """Works on a library that cannot be opened too. Gives the number of its sources, where that is known."""
    if not set(collections_of(name)) & set(store.collections()):
        # An earlier call may have been cut off before this.
        _forget_in_jobs(ForgetFootageRequest(library=name, whole=True), peers)
        others = ", ".join(library_names(store)) or "none"
        raise NotFound(f"There is no library named {name}. The libraries are: {others}.", "NO_LIBRARY")
    try:
        paths = [source.path for source in Library(store, name).sources()]
        cache.purge(map(place, paths))
    except Refused, NotFound, OSError:
        paths = []
        cache.clear()
    for collection in collections_of(name):
        store.drop(collection)
    _forget_in_jobs(ForgetFootageRequest(library=name, whole=True, paths=paths), peers)
    return len(paths)


def remove_sources(library: Library, path: Place, peers: Stubs, keep_out: bool = False) -> int:
    """Those at or under a path."""
    library.require()
    sources = library.sources_under(path)
    if sources:
        _forget_in_jobs(ForgetFootageRequest(library=library.name, paths=[source.path for source in sources]), peers)
        if keep_out:
            library.set_kept_out(library.manifest.kept_out + [[source.path, source.digest] for source in sources])
        forget_folders(library, path.resolve())
        library.forget(sources)
        library.store.flush()
        library.compact()
    return len(sources)


def _forget_in_jobs(request: ForgetFootageRequest, peers: Stubs) -> None:
    # As this service, since the jobs may be any caller's.
    unless_alone(lambda: tasks.Task().run(peers.orchestrator.ForgetFootage, request))
