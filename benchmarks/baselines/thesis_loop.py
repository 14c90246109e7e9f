"""The thesis's loop as written: one sentence at a time, 8 iterations, BART through `generate`. FOLDER SCRIPT

Loading the models and embedding the descriptions are not timed, which is generous to it.
"""

import json
import sys
import time
from pathlib import Path

from plotreel.services.retrieval.captions import read_clips
from plotreel.services.retrieval.search.names import to_genders
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from plotreel.text.reading import read_text

embedder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
bart, tokenizer = (kind.from_pretrained("facebook/bart-large-cnn") for kind in (AutoModelForSeq2SeqLM, AutoTokenizer))
videos = []
for file in sorted(Path(sys.argv[1]).glob("*.ttml")):
    info = json.loads(read_text(file.with_name(file.name.partition(".")[0] + ".info.json")))
    if subtitles := [clip for clip in read_clips(read_text(file)) if 7 <= clip.end - clip.start <= 25]:
        videos.append((info.get("description") or info["title"], subtitles, file))
descriptions = embedder.encode([to_genders(description) for description, *_ in videos])

began, clips = time.monotonic(), []
for sentence in Path(sys.argv[2]).read_text().splitlines():
    for iteration in range(8):
        query = embedder.encode(to_genders(sentence))
        _, subtitles, file = videos[(descriptions @ query).argmax()]
        subtitle = subtitles[(embedder.encode([to_genders(clip.text) for clip in subtitles]) @ query).argmax()]
        if iteration < 7:
            merged = bart.generate(
                **tokenizer(f"{sentence} {subtitle.text.lower()}", return_tensors="pt"),
                num_beams=4,
                min_length=5,
                max_length=40,
            )
            sentence = tokenizer.decode(merged[0], skip_special_tokens=True)
    clips.append({"text": sentence, "captions": str(file), "start": subtitle.start})
print(json.dumps({"seconds": time.monotonic() - began, "clips": clips}))
