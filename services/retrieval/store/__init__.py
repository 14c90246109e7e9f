"""Where libraries are kept."""

from plotreel.runtime.extras import needing
from plotreel.runtime.loading import load_once
from plotreel.runtime.settings import settings

from .base import Store


@load_once
def open_store() -> Store:
    if not settings().qdrant_url:
        from .embedded import EmbeddedStore

        return EmbeddedStore(settings().home / "libraries")
    with needing("qdrant", "PLOTREEL_QDRANT_URL"):
        from qdrant_client import QdrantClient

    from .remote import RemoteStore

    key = settings().qdrant_api_key
    return RemoteStore(
        QdrantClient(
            settings().qdrant_url,
            api_key=key.get_secret_value() if key else None,
            timeout=60,
        )
    )
