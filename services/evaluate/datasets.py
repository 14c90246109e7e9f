"""The thesis's tables about its data: Tables 1, 2 and 5."""

from collections.abc import Sequence
from pathlib import Path

from plotreel.client import Client
from plotreel.text.corpus import GENRES, read_corpus

from .measures import Tables, mean, similarities, tokens


def corpus_table(client: Client, csv: Path) -> Tables:
    films = [(film.genres, len(tokens(film.plot))) for film in read_corpus(csv)]
    groups = {genre: [length for genres, length in films if genre in genres] for genre in (*GENRES, "other")}
    groups["total"] = [length for _, length in films]
    return {
        "Table 1": [
            {"genre": genre, "plots": len(lengths), "tokens": mean(lengths, 1)} for genre, lengths in groups.items()
        ]
    }


def library_tables(client: Client, library: str, embedders: Sequence[str] = ()) -> Tables:
    found = client.library(library)
    videos, clips = found.sources, max(1, found.clip_count)
    statistics = {
        "library": found.name,
        "videos": len(videos),
        "seconds": mean((video.duration_seconds for video in videos), 1),
        "clips_a_video": mean((video.clip_count for video in videos), 1),
        "clip_seconds": round(sum(video.speech_seconds for video in videos) / clips, 1),
        "title_words": mean((len(video.title.split()) for video in videos), 1),
        "description_words": mean((len(video.description.split()) for video in videos), 1),
        "clip_words": round(sum(video.word_count for video in videos) / clips, 1),
    }
    pairs = [(video.title, video.description) for video in videos if video.title and video.description]
    matches = [
        {
            "embedder": name,
            "videos": len(pairs),
            "title_to_description": mean(similarities(client, pairs, library, name)),
        }
        for name in dict.fromkeys([found.embedder, *embedders])
    ]
    return {"Table 2": [statistics], "Table 5": matches}
