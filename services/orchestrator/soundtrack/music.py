"""A film's music: the track in a folder whose mood suits its story, and its beats."""

import re

from plotreel.errors import BadInput, within
from plotreel.media.probing import AUDIO_SUFFIXES
from plotreel.rpc import access
from plotreel.rpc.stubs import Stubs
from plotreel.runtime import tasks
from plotreel.storage.places import Place, files_under
from plotreel.v1.render_pb2 import FindBeatsRequest, FindBeatsResponse
from plotreel.v1.retrieval_pb2 import CompareRequest
from plotreel.v1.timeline_pb2 import Timeline

MAX_TRACKS = 10_000
# A story seldom names its mood, so a mood in a track's name is spelt out as the stories that it suits.
MOODS = {
    "calm peaceful ambient relaxing gentle": "quiet nature, water, trees, a still morning, sleep",
    "energetic epic action fast intense": "action, a chase, a fight, crime, sport, speed, rockets, robots",
    "happy upbeat fun cheerful playful": "comedy, laughter, a party, children and pets playing",
    "nostalgic sad melancholy wistful": "drama, memories, old age, loss, home long ago, a western",
    "tender romantic love warm": "romance, love, a kiss, a wedding, a mother and baby",
    "dark tense suspense scary mysterious": "horror, crime, murder, a detective, ghosts, fear at night",
}


def tracks_in(music: str) -> list[Place]:
    """Nothing, unless `music` is a folder."""
    if not music or access.readable(music).is_file():
        return []
    folder = access.readable(music)
    tracks = [file for file in files_under(folder) if file.suffix.lower() in AUDIO_SUFFIXES and file.name[0] != "."]
    tracks.sort(key=str)
    if not tracks:
        raise BadInput(f"There is no music in {music}. Give a file or folder of MP3, WAV, FLAC or the like.", "SETTING")
    within("The number of music files", len(tracks), 1, MAX_TRACKS)
    return tracks


def _described(track: Place) -> str:
    words = re.findall(r"[^\W\d_]+", f"{track.parent.name} {track.stem}".casefold())
    return "; ".join(suits for moods, suits in MOODS.items() if set(moods.split()) & set(words)) or " ".join(words)


def by_mood(tracks: list[Place], timeline: Timeline, peers: Stubs) -> Place:
    story = " ".join([timeline.title, *(scene.text for scene in timeline.scenes)])[:2000]
    moods, fits = list(map(_described, tracks)), [0.0] * len(tracks)
    for text in filter(None, [timeline.genre, story]):
        compared = peers.retrieval.Compare(
            CompareRequest(firsts=[text] * len(moods), seconds=moods, library=timeline.library)
        )
        fits = [fit + comparison.similarity for fit, comparison in zip(fits, compared.comparisons, strict=True)]
    return tracks[fits.index(max(fits))]


def beats_in(music: str, peers: Stubs) -> FindBeatsResponse:
    tasks.report("Finding the music's beat")
    return peers.render.FindBeats(FindBeatsRequest(music_uri=music))
