"""Where libraries are kept."""

from plotreel.loading import load_once
from plotreel.settings import settings

from .base import Store


@load_once
def open_store() -> Store:
    if not settings().qdrant_url:
        from .embedded import EmbeddedStore

        return EmbeddedStore(settings().home / "libraries")
    from qdrant_client import QdrantClient

    from .remote import RemoteStore

    key = settings().qdrant_api_key
    return RemoteStore(
        QdrantClient(
            settings().qdrant_url,
            api_key=key.get_secret_value() if key else None,
            timeout=60,
            check_compatibility=False,
        )
    )
