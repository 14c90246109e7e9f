"""Taking footage out of a library, with all that was kept of it elsewhere."""

from plotreel import cache, tasks
from plotreel.errors import NotFound, Refused, Unavailable
from plotreel.settings import settings
from plotreel.storage import Place, place
from plotreel.stubs import Stubs
from plotreel.v1.orchestrator_pb2 import ForgetFootageRequest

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


def remove_sources(library: Library, path: Place, peers: Stubs) -> int:
    """Those at or under a path."""
    library.require()
    sources = library.sources(under=path.resolve()) or library.sources(under=path.parent.resolve() / path.name)
    if sources:
        _forget_in_jobs(ForgetFootageRequest(library=library.name, paths=[source.path for source in sources]), peers)
        library.forget(sources)
        library.store.flush()
        library.compact()
    return len(sources)


def _forget_in_jobs(request: ForgetFootageRequest, peers: Stubs) -> None:
    try:
        # As this service, since the jobs may be any caller's.
        tasks.Task().run(peers.orchestrator.ForgetFootage, request)
    except Unavailable:
        # Retrieval may be run with no orchestrator, and then there are no jobs.
        if settings().orchestrator_server:
            raise
