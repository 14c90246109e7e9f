"""One contract for both adapters. PLOTREEL_TEST_QDRANT_URL points it at a real server."""

import os

import numpy as np
import pytest
from plotreel.services.retrieval.store.base import Point, Where
from plotreel.services.retrieval.store.embedded import EmbeddedStore
from plotreel.services.retrieval.store.remote import RemoteStore
from qdrant_client import QdrantClient

from plotreel.errors import Refused, Unavailable

C = "plotreel-contract-test"
X, Y = np.eye(2, dtype=np.float32)
BIG = 2**59


@pytest.fixture(params=["embedded", "client"])
def store(request, tmp_path):
    url = os.environ.get("PLOTREEL_TEST_QDRANT_URL", ":memory:")
    opened = EmbeddedStore(tmp_path) if request.param == "embedded" else RemoteStore(QdrantClient(url))
    opened.create(C, 2)
    opened.upsert(
        C,
        [
            Point(1, {"source": 1, "start": 0.0, "end": 2.0}, X, {7: 1.0, 8: 1.0}),
            Point(2, {"source": 1, "start": 2.0, "end": 4.0}, (X + Y) / 2, {7: 2.0}),
            Point(BIG, {"source": 2, "start": 0.0, "end": 9.0}, Y, {7: 0.5}),
        ],
    )
    yield opened
    opened.drop(C)


def ids(found):
    return [item.id if isinstance(item, Point) else item[0] for item in found]


def test_dense_search_and_filters(store):
    assert store.nearest(C, X, 2) == [(1, 1), (2, 0.5)]
    assert ids(store.nearest(C, X, 5, Where([2]))) == [BIG]
    assert store.nearest(C, X, 5, Where([])) == []
    assert ids(store.scroll(C, Where([1], (2, 3)))) == [2]


def test_rare_words_count_for_more(store):
    assert dict(store.nearest(C, {8: 1.0}, 5))[1] > 3 * dict(store.nearest(C, {7: 1.0}, 5))[1]
    assert store.nearest(C, {9: 1.0}, 5) == []


def test_get_update_delete(store):
    store.set_payload(C, 1, {"end": 3.0})
    [point] = store.get(C, [1, 99])
    assert (point.payload, list(point.vector), point.words) == (
        {"source": 1, "start": 0, "end": 3},
        [1, 0],
        {7: 1, 8: 1},
    )
    store.delete(C, Where([]))
    store.delete(C, Where([1]))
    assert ids(store.scroll(C)) == [BIG] and store.count(C) == 1


def test_points_without_vectors_and_many_pages(store):
    store.upsert(C, [Point(n, {"source": 3}) for n in range(10, 2510)])
    assert ids(store.scroll(C, Where([3]))) == list(range(10, 2510))
    assert store.get(C, [10])[0].vector is None
    assert len(store.nearest(C, X, 10)) == 3


def test_create_twice_and_drop(store):
    store.create(C, 2)
    assert store.count(C) == 3
    store.drop(C)
    assert C not in store.collections()


def test_one_server_owns_the_embedded_index(tmp_path):
    _first = EmbeddedStore(tmp_path)
    with pytest.raises(Refused, match="Another plotreel server"):
        EmbeddedStore(tmp_path)


def test_a_qdrant_server_that_is_down():
    with pytest.raises(Unavailable, match="PLOTREEL_QDRANT_URL"):
        RemoteStore(QdrantClient("http://127.0.0.1:1", check_compatibility=False)).collections()
