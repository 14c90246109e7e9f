"""The usual way to index transcripts: stock sentence-transformers. FOLDER QUERIES

It gets plotreel's sentence clips, keeps its vectors in memory, and prints its own indexing time.
"""

import json
import sys
import time
from pathlib import Path

began = time.monotonic()

from plotreel.services.evaluate.retrieval import read_labels  # noqa: E402
from plotreel.services.retrieval.captions import read_clips  # noqa: E402
from sentence_transformers import SentenceTransformer  # noqa: E402

from plotreel.text.reading import read_text  # noqa: E402
from plotreel.v1.timeline_pb2 import Clip  # noqa: E402

model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
clips = [
    Clip(path=str(file), start_seconds=start, end_seconds=end, text=text)
    for file in sorted(Path(sys.argv[1]).glob("*.vtt"))
    for start, end, text in read_clips(read_text(file))
]
vectors = model.encode([clip.text for clip in clips], normalize_embeddings=True)
seconds = time.monotonic() - began
labels = read_labels(Path(sys.argv[2]))
best = (model.encode([label.text for label in labels]) @ vectors.T).argmax(1)
right = sum(label.accepts(clips[at]) for label, at in zip(labels, best, strict=True))
print(json.dumps({"seconds": seconds, "r_at_1": right / len(labels)}))
